#pragma once

#include <cstdint>

#include "engine/base/index.h"

// What a run has done, for --profile. Counts include those of processes that fork from this one.

namespace ndc {

enum class Event : std::uint8_t {
  pass,  ///< Over the elements of one or more arrays, other than scalars.
  byte_read,
  byte_written,
  byte_spilled,
  byte_read_back,
  chunk_decoded,
  loop_compiled,
  device_launch,
  device_byte,  ///< Copied to the device or from it.
  buffer,
  buffer_byte,
};

/// Starts from zero. Until then nothing is counted.
void start_counting_events();

/// Thread-safe.
void count_event(Event event, Index times = 1);

Index event_count(Event event);

}  // namespace ndc
