#include "io/append_queue.h"

#include <condition_variable>
#include <filesystem>
#include <system_error>

#include "engine/base/signal_mask.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

/// A shorter file takes no longer to copy than to sync.
constexpr Index smallest_file_to_wait_for = 256 * kibibyte;
/// Rows wait for up to so many times as long as the last write took.
constexpr int waits_for_each_write = 20;

}  // namespace

AppendQueue::AppendQueue(const Replacement& committed, Appender appender, Clock::time_point began)
    : path_(committed.draft()->name()),
      folder_(std::filesystem::path(committed.draft_path()).parent_path()),
      appender_(std::move(appender)),
      deadline_(Clock::now()) {
  if (committed.current()->size() >= smallest_file_to_wait_for)
    deadline_ += waits_for_each_write * (deadline_ - began);
}

bool AppendQueue::try_add(const Item& item) {
  if (is_due() || !appender_.fits(item)) return false;
  if (!timer_.joinable()) {
    scratch_ = File::create_unnamed(folder_, "the rows to append");
    const SignalsDeferred for_the_timer;
    try {
      timer_ = std::jthread([this](const std::stop_token& stop) { write_at_deadline(stop); });
    } catch (const std::system_error&) {
      return false;
    }
  }
  // Computing the rows may take long, so the timer stays free to write the earlier ones.
  Index end = queued_bytes_;
  appender_.encode(item, [&](std::string_view bytes) {
    scratch_->write_at(std::exchange(end, end + std::ssize(bytes)),
                       std::as_bytes(std::span(bytes)));
  });
  const std::lock_guard lock(mutex_);
  queued_bytes_ = end;
  if (!graceful_shutdown_) graceful_shutdown_ = std::make_unique<GracefulShutdown>();
  return true;
}

void AppendQueue::finish(const std::string& file, ReadLog& log) {
  timer_ = {};
  run_then([this] { write_rows(); },
           [&] {
             for (const ReadLog::Change& change : changes_) log.note_own_change(file, change);
           });
}

void AppendQueue::write_at_deadline(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any().wait_until(lock, stop, deadline_, [] { return false; });
  try {
    if (!stop.stop_requested()) write_rows();
  } catch (const std::exception&) {
    // The rows stay, for finish() to try again and report.
  }
}

void AppendQueue::write_rows() {
  if (written_bytes_ < queued_bytes_) {
    // These saves have finished, as far as the program knows.
    const Uninterruptible uninterruptible;
    Replacement replacement(path_);
    const Index bytes = queued_bytes_ - written_bytes_;
    if (!replacement.replaces_content() || !appender_.copy_original(replacement, bytes))
      throw Error("cannot append to {}: another program has removed or rewritten it", path_);
    replacement.draft()->copy_from(*scratch_, written_bytes_, replacement.draft()->size(), bytes);
    replacement.commit();
    changes_.push_back(ReadLog::Change::made_by(replacement));
    written_bytes_ = queued_bytes_;
  }
  graceful_shutdown_ = nullptr;
}

}  // namespace ndc::io
