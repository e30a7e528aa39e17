#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/base/error.h"
#include "engine/storage/file.h"

// Zip archives through libzip, which reads and writes them through Files.

struct zip;
struct zip_file;

namespace ndc::io::zip {

struct Entry {
  std::string name;
  std::uint64_t index = 0;
  Index size = 0;
  Index packed_size = 0;
  std::uint32_t checksum = 0;
  int method = 0;
  bool is_encrypted = false;

  bool is_stored() const { return method == 0; }
};

class Stream;

/// Reading is thread-safe.
class Archive {
 public:
  /// `content` is null for a new archive. One that is to be changed needs an empty `output`.
  explicit Archive(const FilePtr& content, const FilePtr& output = nullptr);
  ~Archive();
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  std::vector<Entry> entries();

  /// Where the entry's packed bytes lie in the file.
  Index offset_of(const Entry& entry);

  /// Adds `size` bytes of another file, deflated unless `level` is 0, in place of any `old` entry.
  void put(const std::string& name, const Entry* old, const FilePtr& from, Index offset, Index size,
           int level);
  void remove(const Entry& entry);

  /// Writes the output. Entries that have not changed are copied without being unpacked.
  void finish();

 private:
  friend class EntryReader;

  /// Throws the failure of a File, if there was one, and otherwise the library's unless `is_fine`.
  void check(bool is_fine);

  std::string name_;
  std::exception_ptr failure_;
  std::vector<std::unique_ptr<Stream>> streams_;  ///< The archive's own comes first.
  ::zip* archive_ = nullptr;
  Index removed_ = 0;
  std::recursive_mutex mutex_;
};

/// Unpacks one entry from its start, and checks it against its checksum at its end.
class EntryReader {
 public:
  EntryReader(Archive& archive, const Entry& entry, bool unpacks = true);
  ~EntryReader();
  EntryReader(const EntryReader&) = delete;
  EntryReader& operator=(const EntryReader&) = delete;

  /// The next `count` bytes, or all that are left.
  std::string read(Index count);

 private:
  Archive& archive_;
  std::string address_;
  zip_file* file_;
};

/// The error for an entry that does not match its checksum.
Error bad_checksum(const std::string& address);

}  // namespace ndc::io::zip
