#include "engine/core/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/interrupt.h"

namespace ndc {
namespace {

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) throw os_error("inspect", file.name());
  return status;
}

/// Repeats `call(done)` until it has moved `size` bytes or moves none. Returns how many it moved.
template <class Call>
Index transfer(const File& file, const char* action, std::size_t size, Call call) {
  Index done = 0;
  while (done < static_cast<Index>(size)) {
    const ssize_t moved = call(done);
    if (moved == 0) break;
    if (moved > 0) {
      done += moved;
    } else if (errno == EINTR) {
      throw_if_interrupted();
    } else {
      throw os_error(action, file.name());
    }
  }
  return done;
}

}  // namespace

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

File::~File() { close(descriptor_); }

std::shared_ptr<File> File::for_reading(int descriptor, std::string name) {
  if (descriptor < 0) throw os_error("open", name);
  auto file = std::make_shared<File>(descriptor, std::move(name));
  file->opened_as_ = file->stamp();
  return file;
}

std::shared_ptr<File> File::open_for_reading(const std::string& path) {
  return for_reading(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
}

std::shared_ptr<File> File::duplicate(int descriptor, std::string name) {
  return for_reading(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), std::move(name));
}

std::shared_ptr<File> File::create_spill() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = "a spill file in " + folder;
  std::string path = folder + "/ndc-spill-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw os_error("create", name).hint("set TMPDIR, or raise --memory");
  unlink(path.c_str());
  return std::make_shared<File>(descriptor, std::move(name));
}

Index File::size() const { return status_of(*this).st_size; }

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

bool File::is_same_file_as(int other_descriptor) const {
  const struct stat own = status_of(*this);
  struct stat other {};
  return fstat(other_descriptor, &other) == 0 && own.st_dev == other.st_dev &&
         own.st_ino == other.st_ino;
}

File::Stamp File::stamp() const {
  const struct stat status = status_of(*this);
  return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void File::require_unchanged() const {
  if (!opened_as_ || stamp() == *opened_as_) return;
  throw Error("{} was changed by another program after ndc opened it", name_).hint("load it again");
}

// Unlike a mapping, pread keeps resident memory flat and turns a file truncated meanwhile into an
// error rather than SIGBUS or zeros.
void File::read_at(Index offset, std::span<std::byte> out) const {
  const Index got = transfer(*this, "read", out.size(), [&](Index done) {
    return pread(descriptor_, out.data() + done, out.size() - done, offset + done);
  });
  if (got == std::ssize(out)) return;
  require_unchanged();
  throw Error("{} is truncated: it ends at byte {}", name_, size());
}

bool File::has_at(Index offset, std::string_view bytes) const {
  if (offset + std::ssize(bytes) > size()) return false;
  std::string found(bytes.size(), '\0');
  read_at(offset, std::as_writable_bytes(std::span(found)));
  return found == bytes;
}

void File::write_at(Index offset, std::span<const std::byte> data) const {
  const Index written = transfer(*this, "write", data.size(), [&](Index done) {
    return pwrite(descriptor_, data.data() + done, data.size() - done, offset + done);
  });
  if (written < std::ssize(data)) throw Error("cannot write {}: it takes no more bytes", name_);
}

Index File::read_next(std::span<std::byte> out) const {
  return transfer(*this, "read", out.size(), [&](Index done) {
    return read(descriptor_, out.data() + done, out.size() - done);
  });
}

void File::reserve(Index offset, Index bytes) const {
  if (bytes == 0) return;
  errno = posix_fallocate(descriptor_, offset, bytes);
  if (errno != 0) throw os_error(formatted("write {} to", byte_size_text(bytes)), name_);
}

}  // namespace ndc
