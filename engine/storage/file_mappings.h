#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <memory>
#include <mutex>

#include "engine/types/shape.h"

namespace ndc {

class File;

/// While one of these exists, tasks may use zero-copy views of files in the page cache. That is
/// faster than pread, as loads overlap with computing.
///
/// Pages are released periodically, so resident memory stays flat. A file that is truncated
/// meanwhile reads as zeros instead of raising SIGBUS, so nothing that was computed may be shown or
/// stored before require_intact() has passed.
class FileMappings {
 public:
  /// No view is given unless `spare_bytes` of the budget would cover the worst case.
  FileMappings(int threads, Index spare_bytes);
  ~FileMappings();
  FileMappings(const FileMappings&) = delete;
  FileMappings& operator=(const FileMappings&) = delete;

  /// How many zero-copy views one thread may have in use at once.
  static constexpr std::size_t most_views = 6;

  /// Null if the bytes are better read, as when they are few or on a disk.
  static const std::byte* try_view(const std::shared_ptr<const File>& file, Index offset,
                                   Index bytes);

  /// Throws if a file has changed, or could not be read, since it was mapped.
  static void require_intact();

 private:
  struct Mapping {
    std::shared_ptr<const File> file;
    std::byte* data = nullptr;
    Index size = 0;
    std::atomic<bool> has_failed = false;
    std::atomic<Index> tried_offset = 0;
    std::atomic<bool> was_cheap = false;
    std::atomic<Index> failed_probes = 0;  ///< In a row.
    std::atomic<Index> probes_to_skip = 0;

    /// Whether the file is in the page cache there, in pages that are quick to map.
    bool is_cheap(Index offset) const;
    /// The same, asking only now and then.
    bool seems_cheap(Index offset);
  };

  Mapping* mapping_of(const std::shared_ptr<const File>& file);
  static void replace_with_zeros(int signal, siginfo_t* info, void* context);

  Index bytes_between_releases_;
  std::atomic<Index> bytes_viewed_ = 0;
  std::mutex adding_;
  /// The signal handler reads these, so they never move.
  std::array<Mapping, 16> mappings_;
  std::atomic<std::size_t> count_ = 0;
  struct sigaction earlier_handler_ {};
};

}  // namespace ndc
