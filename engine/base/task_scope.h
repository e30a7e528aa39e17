#pragma once

namespace ndc {

/// Marks the calling thread as one that runs tasks. Work that a task starts stays on its thread,
/// and reports no progress of its own.
class TaskScope {
 public:
  TaskScope() { is_active_ = true; }
  ~TaskScope() { is_active_ = false; }
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;

  static bool is_active() { return is_active_; }

 private:
  static inline thread_local bool is_active_ = false;
};

}  // namespace ndc
