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
    : file_(committed.target()),
      name_(committed.draft()->name()),
      appender_(std::move(appender)),
      deadline_(Clock::now()) {
  if (committed.current()->size() >= smallest_file_to_wait_for)
    deadline_ += waits_for_each_write * (deadline_ - began);
}

bool AppendQueue::try_add(const Item& item) {
  if (is_due() || !appender_.fits(item)) return false;
  if (!timer_.joinable()) {
    scratch_ =
        File::create_unnamed(std::filesystem::path(file_).parent_path(), "the rows to append");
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

void AppendQueue::finish(ReadLog& log) {
  // These saves have finished, as far as the program knows.
  const Uninterruptible uninterruptible;
  timer_ = {};
  run_then([this] { write_or_set_aside(); },
           [&] {
             for (const ReadLog::Change& change : changes_) log.note_own_change(file_, change);
           });
}

void AppendQueue::write_or_set_aside() {
  try {
    write_rows();
  } catch (Error& error) {
    std::string suffix = ".unsaved";
    std::error_code ignored;
    for (int number = 2; std::filesystem::exists(file_ + suffix, ignored); ++number)
      suffix = formatted(".unsaved{}", number);
    try {
      Replacement aside(file_ + suffix);
      aside.draft()->copy_from(*scratch_, written_bytes_, 0, queued_bytes_ - written_bytes_);
      aside.commit();
      error.hint("the rows that it lacks are in {}{}, without a header",
                 std::filesystem::path(file_).filename().string(), suffix);
    } catch (const Error&) {
      error.hint("the last rows that were appended are not in it");
    }
    throw;
  }
}

void AppendQueue::write_at_deadline(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any stopped;
  Clock::time_point next = deadline_;
  for (std::chrono::milliseconds backoff(50);; backoff += backoff / 2) {
    if (stopped.wait_until(lock, stop, next, [&] { return stop.stop_requested(); })) return;
    try {
      return write_rows();
    } catch (...) {
      // A lock or a full disk may pass. If it does not, finish() fails too, and reports it.
      next = Clock::now() + backoff;
    }
  }
}

void AppendQueue::write_rows() {
  if (written_bytes_ < queued_bytes_) {
    Replacement replacement(file_);
    const Index bytes = queued_bytes_ - written_bytes_;
    if (!replacement.replaces_content() || !appender_.copy_original(replacement, bytes))
      throw Error("cannot append to {}: another program has removed or rewritten it", name_);
    replacement.draft()->copy_from(*scratch_, written_bytes_, replacement.draft()->size(), bytes);
    replacement.commit();
    changes_.push_back(ReadLog::Change::made_by(replacement));
    written_bytes_ = queued_bytes_;
  }
  graceful_shutdown_ = nullptr;
}

}  // namespace ndc::io
