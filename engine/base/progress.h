#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace ndc {

/// How far some work has come. The main thread makes these, nested like calls, and any other may
/// read them.
class Progress {
 public:
  enum class Unit : std::uint8_t { bytes, steps, files };

  struct Report {
    Unit unit;
    double done;
    double total;  ///< 0 if it is not known.
    double seconds;
  };

  /// Until this is set nothing is recorded, so that short steps cost nothing.
  static inline std::atomic<bool> is_enabled{false};

  Progress(Unit unit, double total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void reach(double done) { done_.store(done, std::memory_order_relaxed); }

  /// Ends the current part. The tasks that run next make up one of this size.
  void begin_part(double size);

  /// Thread-safe. It never goes back, though a part may run several sets of tasks.
  void reach_share_of_part(double share);

  /// Null if there is none, or the caller is a task.
  static Progress* innermost();

  /// The outermost work that has lasted so long and can tell how far it is, or else any that has
  /// lasted so long. Thread-safe.
  static std::optional<Report> lasting(double seconds);

 private:
  Unit unit_;
  double total_;
  std::atomic<double> done_{0};
  double part_start_ = 0;
  double part_size_ = 0;
  std::chrono::steady_clock::time_point start_;
  bool is_recorded_;
};

}  // namespace ndc
