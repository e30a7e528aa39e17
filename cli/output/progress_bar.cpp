#include "cli/output/progress_bar.h"

#include <algorithm>
#include <cmath>

#include "cli/output/streams.h"
#include "engine/base/text.h"

namespace ndc::cli {
namespace {

std::string duration_text(double seconds) {
  if (seconds < 100) return formatted("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return formatted("{:.0f} min", seconds / 60);
  return seconds < 2e5 ? formatted("{:.1f} h", seconds / 3600)
                       : formatted("{:.0f} days", seconds / 86400);
}

std::string rate_text(const Progress::Report& report) {
  const double rate = report.done / report.seconds;
  if (report.unit == Progress::Unit::bytes)
    return byte_size_text(static_cast<Index>(std::min(rate, 1e18))) + "/s";
  return formatted("{:.{}f} {}/s", rate, rate < 10 ? 1 : 0,
                   report.unit == Progress::Unit::files ? "files" : "steps");
}

}  // namespace

std::string progress_text(const Progress::Report& report, Index width) {
  std::string text = formatted("working for {}", duration_text(std::floor(report.seconds)));
  if (report.done > 0) text += ", " + rate_text(report);
  if (report.done > 0 && report.total > 0) {
    const double share = std::min(report.done / report.total, 1.0);
    const Index length = std::clamp<Index>(width - 44, 0, 40);
    std::vector<std::string> bar(length, "░");
    std::fill_n(bar.begin(), static_cast<Index>(share * static_cast<double>(length)), "█");
    text = formatted("{} {:3.0f}%  {}  {} left", joined(bar, ""), std::floor(100 * share),
                     rate_text(report), duration_text(report.seconds * (1 - share) / share));
  }
  return std::string(first_characters(text, width));
}

ProgressBar::ProgressBar() {
  if (!status_line_width()) return;
  Progress::is_enabled = true;
  thread_ = std::thread([this] { redraw_until_stopped(); });
}

ProgressBar::~ProgressBar() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  ending_.notify_one();
  thread_.join();
  Progress::is_enabled = false;
  set_status_line("");
}

void ProgressBar::redraw_until_stopped() {
  constexpr std::chrono::milliseconds interval(100);
  for (std::unique_lock lock(mutex_);
       !ending_.wait_for(lock, interval, [this] { return has_ended_; });) {
    const std::optional<Progress::Report> report = Progress::lasting(1);
    const std::optional<Index> width = status_line_width();
    if (width) set_status_line(report ? progress_text(*report, *width - 1) : "");
  }
}

}  // namespace ndc::cli
