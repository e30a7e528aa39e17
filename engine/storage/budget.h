#pragma once

#include <string>

#include "engine/base/interrupt.h"
#include "engine/base/settings.h"

namespace ndc {

/// What the whole process may use. Buffers, spill files and threads count against it wherever they
/// are made.
struct Budget {
  Index memory;
  int threads;
  int remote_threads;
  /// How much of an array code that streams it without a plan takes at a time.
  Index run_bytes;
  std::string scratch_folder;
};

/// Each open input that comes over the network holds one.
using RemoteInput = CountedScope<struct RemoteInputTag>;

/// Until it is set, it follows default_settings().
const Budget& budget();

/// No task may be running.
void set_budget(const Settings& settings);

}  // namespace ndc
