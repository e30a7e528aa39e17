#pragma once

#include "engine/backends/device/device.h"
#include "engine/plan/loop_nest.h"

namespace ndc::device {

/// Some outputs of a nest, over a region of its loops.
struct Pass {
  const LoopNest& nest;
  Region region;
  std::span<const int> registers;
  /// Empty, or one for each register, all along the same axes. The region has those whole.
  std::span<const op::Reduce> reductions = {};
  /// The nest multiplies two loads, and sums along its last axis. The target lacks that axis.
  bool is_matrix_product = false;
  bool is_for_float16 = false;  ///< See MatrixProducts.
};

/// Where an output goes, with the shape of the region: to a sink on the host, or else to the box.
struct Target {
  Sink* sink = nullptr;
  DeviceBox box = {};
};

/// Empty if the device can run the nest, whose last outputs go into `reductions`.
std::string why_unsupported(const Device& device, const LoopNest& nest,
                            std::span<const op::Reduce> reductions);

/// Runs it in batches, each as large as is worth while, or smaller if memory runs out. One batch's
/// kernel runs while the last one's results and the next one's inputs are copied.
void run_pass(Device& device, const Pass& pass, std::span<const Target> targets,
              const Settings& settings);

}  // namespace ndc::device
