#include "io/store/replacement.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <thread>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/base/signal_mask.h"
#include "engine/base/temporary_files.h"
#include "io/store/paths.h"
#include "io/store/permissions.h"

namespace ndc::io {
namespace {

namespace fs = std::filesystem;

/// On a local disk, this kind of lock is independent of the flock that HDF5 readers take. Returns
/// false if another process holds it; a file system without locks grants it.
bool set_lock(const File& file, short type) {
  struct flock request {};
  request.l_type = type;
  return fcntl(file.descriptor(), F_OFD_SETLK, &request) == 0 ||
         (errno != EAGAIN && errno != EACCES);
}

bool is_still_at(const File& file, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(file.descriptor(), &held) == 0 && lstat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

std::string draft_path_for(const fs::path& target) {
  constexpr std::size_t longest_kept = 200;  // Names may have 255 bytes.
  std::string name = target.filename();
  if (name.size() > longest_kept) name = std::to_string(std::hash<std::string>{}(name));
  return target.parent_path() / ("." + name + ".ndc-draft");
}

}  // namespace

Replacement::Replacement(const std::string& path, bool is_for_folder)
    : target_(resolve_output_path(path)), draft_path_(draft_path_for(target_)) {
  if (is_for_folder && file_exists(target_))
    throw Error("cannot write {}: it is not a folder", path);
  if (std::error_code ignored;
      !is_for_folder && fs::exists(target_, ignored) && !fs::is_regular_file(target_)) {
    throw Error("cannot write {}: it is not a regular file", path)
        .hint("to write into a pipe, use -o -");
  }
  acquire_draft(path);
  try {
    open_original(path);
  } catch (...) {
    release();
    throw;
  }
}

Replacement::~Replacement() { release(); }

// Signals wait wherever a draft and the list of temporary files disagree.
void Replacement::release() {
  const SignalsDeferred deferred;
  if (!committed_) {
    unlink(draft_path_.c_str());
    unregister_temporary_file(draft_path_.c_str());
  }
  set_lock(*draft_, F_UNLCK);  // Arrays that were saved may keep the file open.
}

void Replacement::acquire_draft(const std::string& name) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (std::chrono::steady_clock::now() < deadline) {
    throw_if_interrupted();
    const SignalsDeferred deferred;
    constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
    // Nobody else may open it before it has the permissions of the original.
    const mode_t mode = access(target_.c_str(), F_OK) == 0 ? 0600 : 0666;
    int descriptor = open(draft_path_.c_str(), flags | O_CREAT | O_EXCL, mode);
    const bool created = descriptor >= 0;
    if (!created && errno != EEXIST) throw os_error("write", name);
    if (!created) descriptor = open(draft_path_.c_str(), flags);
    if (descriptor < 0 && errno == ENOENT) continue;
    if (descriptor < 0) throw os_error("open", draft_path_);

    auto file = std::make_shared<File>(descriptor, name, draft_path_);
    if (!set_lock(*file, F_WRLCK)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    } else if (is_still_at(*file, draft_path_)) {
      if (created) {
        draft_ = std::move(file);
        return register_temporary_file(draft_path_.c_str());
      }
      if (unlink(draft_path_.c_str()) != 0) throw os_error("remove", draft_path_);
    }
  }
  throw Error("cannot write {}: another ndc has been writing it for a minute", name);
}

void Replacement::open_original(const std::string& name) {
  const int descriptor = open(target_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) return;
  if (descriptor < 0) throw os_error("open", name);
  original_ = std::make_shared<File>(descriptor, name);
  if (access(target_.c_str(), W_OK) != 0) throw os_error("write", name);

  // Held until the swap, so that a program writing through HDF5 is refused rather than overwritten.
  if (!original_->try_lock(false)) {
    throw Error("cannot write {}: another program has it locked", name);
  }
  original_stamp_ = original_->stamp();
  copy_permissions(*original_, *draft_);
}

void Replacement::copy_original() const { draft_->copy_from(*original_, 0, 0, original_->size()); }

FilePtr Replacement::scratch_file() const {
  return File::create_unnamed(fs::path(target_).parent_path(), draft_->name());
}

void Replacement::commit() {
  // Otherwise a power cut could keep the new name and lose the new bytes. A new file has nothing to
  // lose, and syncing would double the time of most jobs.
  original_ ? draft_->sync() : draft_->flush();
  // On NFS this is one lock with the flock of readers, who may come as soon as it has its name.
  set_lock(*draft_, F_RDLCK);
  const SignalsDeferred deferred;
  if (rename(draft_path_.c_str(), target_.c_str()) != 0) throw os_error("replace", draft_->name());
  committed_ = true;
  unregister_temporary_file(draft_path_.c_str());
}

}  // namespace ndc::io
