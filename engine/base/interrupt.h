#pragma once

#include <atomic>

namespace ndc {

/// Thrown out of a computation that the user has cancelled.
struct Interrupted {};

/// A signal handler may set this.
inline std::atomic<bool> interrupt_requested{false};

/// Counts its instances, for signal handlers and other threads to see.
template <class Tag>
struct CountedScope {
  static inline std::atomic<int> count{0};

  CountedScope() { ++count; }
  ~CountedScope() { --count; }
  CountedScope(const CountedScope&) = delete;
  CountedScope& operator=(const CountedScope&) = delete;
};

/// While one lives, a signal that would end the process interrupts it instead, so that it can keep
/// the saves that have finished.
using GracefulShutdown = CountedScope<struct GracefulShutdownTag>;

/// Set where Ctrl-C never ends the process, as in the REPL.
inline std::atomic<bool> survives_interrupts{false};

/// While one lives, an interrupt waits.
using Uninterruptible = CountedScope<struct UninterruptibleTag>;

inline void throw_if_interrupted() {
  if (interrupt_requested.load(std::memory_order_relaxed) && Uninterruptible::count == 0)
    throw Interrupted();
}

}  // namespace ndc
