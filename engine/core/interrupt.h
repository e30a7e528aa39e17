#pragma once

#include <atomic>

namespace ndc {

/// Thrown out of a computation that the user has cancelled.
struct Interrupted {};

/// A signal handler may set this.
inline std::atomic<bool> interrupt_requested{false};

inline void throw_if_interrupted() {
  if (interrupt_requested.load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace ndc
