#include "engine/storage/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/base/machine.h"
#include "engine/base/profile.h"
#include "engine/storage/budget.h"

namespace ndc {
namespace {

std::atomic<Index> open_files = 0;

/// Read at the start, since the HDF5 format sets the variable for the library.
const bool readers_take_locks = [] {
  const std::string_view setting = environment_variable("HDF5_USE_FILE_LOCKING");
  return setting != "FALSE" && setting != "0";
}();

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

File::File(int descriptor, std::string name, std::string path)
    : descriptor_(descriptor), name_(std::move(name)), path_(std::move(path)) {
  if (descriptor_ >= 0) ++open_files;
}

File::~File() {
  if (descriptor_ < 0) return;
  --open_files;
  try {
    // Freeing gigabytes takes a second, for which the prompt should not wait.
    if (is_spill_ && interrupt_requested) {
      std::thread(close, descriptor_).detach();
      return;
    }
  } catch (const std::system_error&) {  // it is closed here instead
  }
  close(descriptor_);
}

Index File::open_count() { return open_files; }

std::shared_ptr<File> File::for_reading(int descriptor, std::string name, std::string path) {
  if (descriptor < 0) throw os_error("open", name);
  auto file = std::make_shared<File>(descriptor, std::move(name), std::move(path));
  file->detect_changes(true);
  return file;
}

std::shared_ptr<File> File::open_for_reading(const std::string& path) {
  return for_reading(open(path.c_str(), O_RDONLY | O_CLOEXEC), path, path);
}

std::shared_ptr<File> File::duplicate(int descriptor, std::string name) {
  return for_reading(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), std::move(name), {});
}

std::shared_ptr<File> File::create_spill() {
  const std::string& scratch = budget().scratch_folder;
  const std::string_view chosen = scratch.empty() ? environment_variable("TMPDIR") : scratch;
  const std::string folder(chosen.empty() ? "/tmp" : chosen);
  try {
    std::shared_ptr<File> file = create_unnamed(folder, "a spill file in " + folder);
    file->is_spill_ = true;
    return file;
  } catch (Error& error) {
    throw error.hint("set TMPDIR or --scratch, or raise --memory");
  }
}

std::shared_ptr<File> File::create_unnamed(const std::string& folder, std::string name) {
  std::string path = folder + "/.ndc-spill-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw os_error("create", name);
  unlink(path.c_str());
  return std::make_shared<File>(descriptor, std::move(name));
}

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) throw os_error("inspect", file.name());
  return status;
}

Index File::size() const { return status_of(*this).st_size; }

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

File::Identity File::identity() const {
  const struct stat status = status_of(*this);
  return {status.st_dev, status.st_ino};
}

bool File::try_lock(bool exclusive) const {
  return flock(descriptor_, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::lock_for_reading() const {
  if (readers_take_locks && !try_lock(false))
    throw Error("cannot read {}: another program has it locked for writing", name());
}

void File::unlock() const { flock(descriptor_, LOCK_UN); }

void File::detect_changes(bool is_on) const {
  opened_as_ = is_on ? std::optional(stamp()) : std::nullopt;
}

File::Stamp File::stamp() const {
  const struct stat status = status_of(*this);
  return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void File::require_unchanged() const {
  if (!has_changed()) return;
  throw Error("{} was {} by another program after ndc opened it", name_,
              size() < (*opened_as_)[0] ? "truncated" : "changed")
      .hint("load it again");
}

void File::read_at(Index offset, std::span<std::byte> out) const {
  const Index got = transfer(*this, "read", out.size(), [&](Index done) {
    return pread(descriptor_, out.data() + done, out.size() - done, offset + done);
  });
  count_event(is_spill_ ? Event::byte_read_back : Event::byte_read, got);
  if (got == std::ssize(out)) return;
  require_unchanged();
  throw Error("{} is truncated: it ends at byte {}", name_, size());
}

std::string File::bytes_at(Index offset, Index count) const {
  std::string found(std::clamp<Index>(size() - offset, 0, count), '\0');
  read_at(offset, std::as_writable_bytes(std::span(found)));
  return found;
}

bool File::has_at(Index offset, std::string_view bytes) const {
  return bytes_at(offset, std::ssize(bytes)) == bytes;
}

void File::write_at(Index offset, std::span<const std::byte> data) const {
  const Index written = transfer(*this, "write", data.size(), [&](Index done) {
    return pwrite(descriptor_, data.data() + done, data.size() - done, offset + done);
  });
  count_event(is_spill_ ? Event::byte_spilled : Event::byte_written, written);
  if (written < std::ssize(data)) throw Error("cannot write {}: it takes no more bytes", name_);
}

void File::copy_from(const File& other, Index other_offset, Index offset, Index bytes) const {
  constexpr Index step = Index{64} << 20;
  Index done = 0;
  while (done < bytes) {
    throw_if_interrupted();
    off_t from = other_offset + done;
    off_t to = offset + done;
    const ssize_t moved = copy_file_range(other.descriptor_, &from, descriptor_, &to,
                                          std::min(step, bytes - done), 0);
    if (moved <= 0) break;
    done += moved;
  }
  count_event(Event::byte_written, done);
  // Some file systems cannot copy by themselves. Any other failure shows here again.
  for (std::vector<std::byte> piece; done < bytes; done += std::ssize(piece)) {
    throw_if_interrupted();
    piece.resize(std::min(mebibyte, bytes - done));
    other.read_at(other_offset + done, piece);
    write_at(offset + done, piece);
  }
}

Index File::read_next(std::span<std::byte> out) const {
  const Index got = transfer(*this, "read", out.size(), [&](Index done) {
    return read(descriptor_, out.data() + done, out.size() - done);
  });
  count_event(Event::byte_read, got);
  return got;
}

void File::sync() const {
  if (fsync(descriptor_) != 0) throw os_error("write", name_);
}

void File::flush() const {
  const int other = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (other < 0) return sync();
  if (close(other) != 0) throw os_error("write", name_);
}

void File::truncate(Index size) const {
  if (ftruncate(descriptor_, size) != 0) throw os_error("write", name_);
}

void File::reserve(Index offset, Index bytes) const {
  if (bytes == 0) return;
  // A reservation that is too large takes all the free space, from every program, before it fails.
  if (struct statvfs disk{};
      bytes >= mebibyte && fstatvfs(descriptor_, &disk) == 0 && disk.f_blocks > 0) {
    const auto free = static_cast<Index>(disk.f_bavail * disk.f_frsize);
    if (bytes > free)
      throw Error("cannot write {} to {}: its disk has only {} of free space",
                  byte_size_text(bytes), name_, byte_size_text(free));
  }
  errno = posix_fallocate(descriptor_, offset, bytes);
  if (errno != 0) throw os_error(formatted("write {} to", byte_size_text(bytes)), name_);
}

}  // namespace ndc
