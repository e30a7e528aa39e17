#include "engine/base/progress.h"

#include <mutex>
#include <vector>
#include "engine/base/task_scope.h"

namespace ndc {
namespace {

std::mutex mutex;
std::vector<Progress*> under_way;  // The outermost comes first.

bool is_recording() { return Progress::is_enabled && !TaskScope::is_active(); }

}  // namespace

Progress::Progress(Unit unit, double total)
    : unit_(unit), total_(total), is_recorded_(is_recording()) {
  if (!is_recorded_) return;
  start_ = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex);
  under_way.push_back(this);
}

Progress::~Progress() {
  if (!is_recorded_) return;
  const std::lock_guard lock(mutex);
  under_way.pop_back();
}

void Progress::begin_part(double size) {
  part_start_ += part_size_;
  part_size_ = size;
  reach(part_start_);
}

void Progress::reach_share_of_part(double share) {
  if (const double done = part_start_ + share * part_size_; done > done_) reach(done);
}

Progress* Progress::innermost() {
  return is_recording() && !under_way.empty() ? under_way.back() : nullptr;
}

std::optional<Progress::Report> Progress::lasting(double seconds) {
  const std::lock_guard lock(mutex);
  std::optional<Report> found;
  for (const Progress* work : under_way) {
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - work->start_;
    if (age.count() < seconds) break;
    const Report report{work->unit_, work->done_, work->total_, age.count()};
    if (report.done > 0 && report.total > 0) return report;
    if (!found) found = report;
  }
  return found;
}

}  // namespace ndc
