#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "engine/base/interrupt.h"
#include "io/formats/format.h"
#include "io/read_log.h"

namespace ndc::io {

/// Appends to one file that wait to be written together. Each write copies the whole file, so a
/// loop that appended row by row would take quadratic time.
///
/// Rows wait as bytes in a scratch file, with no lock on their file. At the deadline a thread of
/// the queue's own writes them, whatever the program is doing by then.
class AppendQueue {
 public:
  using Clock = std::chrono::steady_clock;

  /// Follows an append that began at `began`, and has just been committed.
  AppendQueue(const Replacement& committed, Appender appender, Clock::time_point began);

  /// False, with nothing queued, if the item should be written now. That goes for any that may not
  /// fit the file, so that its error still comes at its save.
  bool try_add(const Item& item);

  /// Whether the deadline has passed. Rows that came late are then left to finish().
  bool is_due() const { return Clock::now() >= deadline_; }

  /// Writes the rows that still wait, and tells the log how the queue has changed the file.
  void finish(ReadLog& log);

 private:
  void write_at_deadline(const std::stop_token& stop);
  void write_rows();
  /// Rows that the file cannot take go into a new one beside it, which the error names.
  void write_or_set_aside();

  std::string file_;  ///< Resolved, as a link may point elsewhere by the deadline.
  std::string name_;
  Appender appender_;
  Clock::time_point deadline_;
  FilePtr scratch_;

  std::mutex mutex_;  ///< Guards the next four.
  Index written_bytes_ = 0;
  Index queued_bytes_ = 0;  ///< With those that are written.
  std::vector<ReadLog::Change> changes_;
  std::unique_ptr<GracefulShutdown> graceful_shutdown_;

  std::jthread timer_;  ///< It comes last, so that it ends before the rest is destroyed.
};

}  // namespace ndc::io
