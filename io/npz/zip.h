#pragma once

#include <exception>
#include <limits>
#include <memory>
#include <vector>

#include "io/item.h"

// Zip archives through minizip, which reads and writes them through a File.

namespace ndc::zip {

struct Entry {
  std::string name;
  Index size = 0;
  Index packed_size = 0;
  std::uint32_t checksum = 0;
  int method = 0;
  bool is_encrypted = false;
  std::uint64_t place_in_directory = 0;
  std::uint64_t number = 0;

  bool is_stored() const { return method == 0; }
};

/// A position in a File, and what went wrong there, which cannot be thrown through the library.
struct Cursor {
  FilePtr file;
  Index position = 0;
  std::exception_ptr failure = nullptr;

  /// The library reads its headers a byte at a time, so it gets them from here.
  std::string window = {};
  Index window_start = 0;
  Index end = std::numeric_limits<Index>::max();  ///< Of the file, once a read has met it.
};

/// Reads one entry at a time. It is not thread-safe.
class Reader {
 public:
  explicit Reader(FilePtr file);

  std::vector<Entry> entries();

  /// Starts on an entry, and returns where its bytes lie in the file.
  Index open(const Entry& entry);

  /// The next `count` bytes of the entry, unpacked, or all that are left.
  std::string read(Index count);

  /// Throws unless the entry, which must have been read to its end, matched its checksum.
  void verify();

 private:
  void check(int status) const;

  Cursor cursor_;
  std::string subject_;
  std::unique_ptr<void, int (*)(void*)> archive_;
};

class Writer {
 public:
  explicit Writer(FilePtr file);

  /// Adds `size` bytes of another file, deflated if there is a level.
  void add(const std::string& name, const File& from, Index offset, Index size,
           std::optional<int> level);

  /// Adds an entry of another archive, whose bytes lie at `offset`, without unpacking it.
  void copy(const Entry& entry, const File& from, Index offset);

  void finish();

 private:
  void start(const std::string& name, int method, int level, bool is_packed, Index size);
  void write(const File& from, Index offset, Index size);
  void check(int status) const;

  Cursor cursor_;
  std::unique_ptr<void, int (*)(void*)> archive_;
};

/// The error for an entry that does not match its checksum.
Error bad_checksum(const std::string& address);

}  // namespace ndc::zip
