#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/plan/loop_nest.h"

namespace ndc::device {

/// Each check has this many bytes of the kernel's `faults`, and sets the one of the Fault it meets.
inline constexpr Index bytes_per_check = 8;

/// A reduction, as C. In the patterns, {0} is its state and {1} an element or another state.
struct ReducerCode {
  std::string state_type;
  std::string start;
  std::string add;  ///< {2} is the element's position.
  std::string merge;
  std::string flush;  ///< Empty if there is nothing to do after a run of elements.
  std::string finish;
  std::string check;  ///< A statement, or nothing.
};

/// The largest state of any reducer.
inline constexpr Index largest_state = 32;

/// What some outputs of a LoopNest need at one position, as C statements. They read input N as
/// `INPUT_N`, and the words of the constants as `cN`.
struct LoopBody {
  struct Input {
    SourcePtr source;  ///< Null for a loop's index.
    IndexMap map;      ///< From the axes of `shape`.
  };

  struct Output {
    std::string value;
    DType dtype;  ///< After any reduction.
    std::optional<ReducerCode> reducer = {};
  };

  /// Those of the region, and then one for each axis that an inner loop reduces. The index of such
  /// an axis N is `jN`.
  Shape shape;
  int ndim = 0;  ///< Of the region.
  std::vector<Input> inputs = {};
  std::vector<std::uint64_t> constants = {};
  std::string statements = {};
  std::vector<Output> outputs = {};
  /// The operations for one position, with those of all steps of inner loops.
  Index work = 1;
  /// What reports each check's Fault.
  std::vector<std::function<void(Fault)>> checks = {};

  /// `reductions` is empty, or has one for each of `registers`.
  LoopBody(const LoopNest& nest, const Region& region, std::span<const int> registers,
           std::span<const op::Reduce> reductions);

  /// One that gives its only input.
  explicit LoopBody(DType dtype);
};

/// The name of an operation for which there is no device code, or nothing. `reductions` are those
/// of the last outputs.
std::string_view unsupported_operation(const LoopNest& nest,
                                       std::span<const op::Reduce> reductions);

}  // namespace ndc::device
