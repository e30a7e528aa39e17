#pragma once

#include "engine/backends/jit/program.h"

// From the loop IR to the programs that the code generator takes.

namespace ndc::jit {

/// Nothing if only the block kernel can compute that instruction of the nest.
std::optional<Opcode> opcode_for(const Instruction& instruction, const LoopNest& nest);

/// Consecutive ufuncs of a nest, on dense blocks.
struct LoweredRun {
  Program program;
  std::vector<int> inputs;   ///< The nest's register for each.
  std::vector<int> outputs;  ///< Those that are used afterwards.
};

/// Each of the `registers`, which ascend, must have an opcode.
LoweredRun lower_run(const LoopNest& nest, std::span<const int> registers);

/// An inner loop with all those inside it. They are loops over one `shape`: that of the results,
/// followed by each axis that is reduced.
struct LoweredFold {
  struct Access {
    int read;                                      ///< Its place in `reads`.
    std::vector<std::pair<int, Index>> positions;  ///< Along each axis that was unrolled.
  };

  Program program;
  Shape shape;
  /// Loads, constants and loop indices, whose maps are from that shape.
  std::vector<Instruction> reads;
  std::vector<Access> inputs;
  Axes loop_axes;   ///< That of each of the program's inner loops.
  double work = 0;  ///< How often the bodies run in all.
};

/// The program takes in each output's elements one after another, as the reducers do with a fold of
/// up to longest_short_fold rows. Nothing if some part has no opcode.
std::optional<LoweredFold> lower_fold(const InnerLoop& loop);

}  // namespace ndc::jit
