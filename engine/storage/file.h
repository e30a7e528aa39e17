#pragma once

#include <sys/stat.h>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "engine/types/shape.h"

namespace ndc {

/// An open file. Every failure is an Error that names it. A subclass has no descriptor, and can
/// only be read.
class File {
 public:
  /// Takes over `descriptor`.
  File(int descriptor, std::string name, std::string path = {});
  virtual ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  static std::shared_ptr<File> open_for_reading(const std::string& path);

  /// Another descriptor for reading a file that someone else will close.
  static std::shared_ptr<File> duplicate(int descriptor, std::string name);

  /// A file in the scratch folder without a name, so that it vanishes however the process ends.
  static std::shared_ptr<File> create_spill();

  /// The same in any folder. `name` is what errors call it.
  static std::shared_ptr<File> create_unnamed(const std::string& folder, std::string name);

  /// How many there are now.
  static Index open_count();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  /// Where it can be opened again. Empty if there is no such place.
  const std::string& path() const { return path_; }
  virtual Index size() const;

  /// Whether its bytes come over the network.
  virtual bool is_remote() const { return false; }

  /// False for a pipe or a device, which only read_next() can read.
  virtual bool is_regular() const;

  /// Its device and inode.
  using Identity = std::pair<std::uint64_t, std::uint64_t>;
  virtual Identity identity() const;

  /// Its size and time of modification.
  using Stamp = std::array<Index, 3>;
  virtual Stamp stamp() const;

  /// Takes, or changes to, the kind of lock that HDF5 programs use, until the file is closed. False
  /// if another program's is in the way. A file system without locks grants it. On NFS, an
  /// exclusive one needs a file that is open for writing.
  bool try_lock(bool exclusive) const;

  /// Takes the shared lock, or throws. HDF5_USE_FILE_LOCKING=FALSE turns this off.
  void lock_for_reading() const;
  void unlock() const;

  /// Throws if a file that was opened for reading has since been written to. What was read before
  /// a call that returns belongs to the content that was opened.
  virtual void require_unchanged() const;
  bool has_changed() const { return opened_as_ && stamp() != *opened_as_; }

  /// Disables that check while ndc itself writes the file, or enables it for the current content.
  void detect_changes(bool is_on) const;

  /// Fills `out`, and throws if the file ends first. Thread-safe.
  virtual void read_at(Index offset, std::span<std::byte> out) const;

  /// As many of `count` bytes as the file has from `offset` on.
  std::string bytes_at(Index offset, Index count) const;

  /// Whether these very bytes lie at `offset`.
  bool has_at(Index offset, std::string_view bytes) const;

  /// Thread-safe.
  void write_at(Index offset, std::span<const std::byte> data) const;

  /// Copies bytes of another file to `offset`.
  void copy_from(const File& other, Index other_offset, Index offset, Index bytes) const;

  /// Reads on from the last call. Returns less than `out.size()` only at the end of the file.
  Index read_next(std::span<std::byte> out) const;

  /// Waits until what was written is on the disk.
  void sync() const;

  /// Throws what closing the file would report. NFS and quotas may tell of a failed write only
  /// then.
  void flush() const;

  void truncate(Index size) const;

  /// Allocates disk space now: a full disk shows before any work is done, and parallel writes go
  /// 1.7 times as fast.
  void reserve(Index offset, Index bytes) const;

 private:
  static std::shared_ptr<File> for_reading(int descriptor, std::string name, std::string path);

  int descriptor_;
  std::string name_;
  std::string path_;
  bool is_spill_ = false;
  mutable std::optional<Stamp> opened_as_;
};
using FilePtr = std::shared_ptr<const File>;

/// A pointer that does not own the file, which must outlive it.
inline FilePtr borrowed(const File& file) { return {FilePtr(), &file}; }

/// fstat, which throws if it fails.
struct stat status_of(const File& file);

}  // namespace ndc
