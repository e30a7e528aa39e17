#include "io/store/permissions.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "engine/base/error.h"

namespace ndc::io {
namespace {

/// An ACL is one of these.
void copy_extended_attributes(const File& original, const File& copy) {
  // The folder may have given the copy an ACL that the original lacks.
  fremovexattr(copy.descriptor(), "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(flistxattr(original.descriptor(), names.data(), names.size()), 0));
  std::string value(names.empty() ? 0 : XATTR_SIZE_MAX, '\0');
  for (const std::string_view part : split_text(names, {"\0", 1})) {
    const std::string name(part);
    if (name.empty()) continue;
    const ssize_t size = fgetxattr(original.descriptor(), name.c_str(), value.data(), value.size());
    if (size >= 0 && fsetxattr(copy.descriptor(), name.c_str(), value.data(), size, 0) == 0)
      continue;
    // The system keeps its security labels to itself, and sets them on a new file.
    if (!name.starts_with("security."))
      throw os_error("keep the extended attribute " + name + " of", original.name());
  }
}

}  // namespace

void copy_permissions(const File& original, const File& copy) {
  const struct stat wanted = status_of(original);
  // Only root can give a file away. Others can keep its group, if they belong to it.
  [[maybe_unused]] const int owner_kept =
      fchown(copy.descriptor(), geteuid() == 0 ? wanted.st_uid : -1, wanted.st_gid);
  copy_extended_attributes(original, copy);
  const struct stat got = status_of(copy);
  mode_t mode = wanted.st_mode & ALLPERMS;
  // Another group gets no more than everyone had.
  if (got.st_gid != wanted.st_gid) mode &= ~(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;
  // Setting a mode that is there already could still rewrite an NFSv4 ACL.
  if ((got.st_mode & ALLPERMS) != mode && fchmod(copy.descriptor(), mode) != 0 && errno != EPERM)
    throw os_error("keep the permissions of", original.name());
}

}  // namespace ndc::io
