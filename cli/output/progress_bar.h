#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "engine/base/progress.h"

namespace ndc::cli {

/// While it lives, work that lasts over a second shows on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

 private:
  void redraw_until_stopped();

  std::mutex mutex_;
  std::condition_variable ending_;
  bool has_ended_ = false;
  std::thread thread_;
};

/// One line of at most `width` characters.
std::string progress_text(const Progress::Report& report, std::int64_t width);

}  // namespace ndc::cli
