#pragma once

#include <chrono>

#include "engine/base/interrupt.h"
#include "io/formats/format.h"
#include "io/store/replacement.h"

namespace ndc::io {

/// Appends to one file that wait to be written together. Each write copies the whole file, so a
/// loop that appended row by row would take quadratic time.
///
/// Only rows like those that the file last took can wait, so that an error still comes at its save.
/// The queue holds no lock.
class AppendQueue {
 public:
  using Clock = std::chrono::steady_clock;

  /// False, with nothing queued, if the item should be written now.
  bool try_add(const Item& item, const Format& format);

  /// The file has taken this item, in a save that began then.
  void note_written(const Item& item, const StoreOptions& options, const Replacement& replacement,
                    Clock::time_point began);

  std::vector<Item> take_items();
  const StoreOptions& options() const { return options_; }

 private:
  StoreOptions options_;
  std::string form_;  ///< Of the last item that was written, other than its first axis.
  Index length_ = 0;  ///< Along that axis.
  bool takes_any_length_ = false;
  Clock::time_point deadline_;
  std::string folder_;

  std::vector<Item> items_;
  FilePtr scratch_;  ///< Has their numbers.
  std::unique_ptr<GracefulShutdown> graceful_shutdown_;
};

}  // namespace ndc::io
