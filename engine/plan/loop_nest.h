#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "engine/graph/node.h"

// The loop IR. It is plain data, with no pointer to code, so that any back end can compile it.

namespace ndc::plan {

struct InnerLoop;

namespace ir {

/// The element of a source at the position that `map` gives.
struct Load {
  SourcePtr source;
  IndexMap map;
};

struct Constant {
  alignas(max_itemsize) std::array<std::byte, max_itemsize> bytes{};
};

/// The position that `map`, which has one entry, gives. It is an int64.
struct LoopIndex {
  IndexMap map;
};

/// A ufunc of earlier registers. With their dtypes and its own, that identifies its code.
struct Apply {
  op::Map operation;
  std::array<int, max_operands> registers{};

  std::span<const int> operands() const {
    return std::span(registers).first(operation.ufunc->arity);
  }
};

/// The result of an inner loop, at the position that `map` gives.
struct Reduce {
  std::shared_ptr<const InnerLoop> loop;
  IndexMap map;
};

}  // namespace ir

struct Instruction {
  DType dtype;
  std::variant<ir::Load, ir::Constant, ir::LoopIndex, ir::Apply, ir::Reduce> operation;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
};

/// Loops over `shape` around straight-line code in SSA form: instruction `n` writes register `n`.
struct LoopNest {
  Shape shape;
  std::vector<Instruction> instructions = {};
  std::vector<int> outputs = {};

  DType output_dtype(std::size_t output) const { return instructions[outputs[output]].dtype; }
};

/// The reduction of the one output of `body`, which takes in the elements one after another. It
/// runs for each tile of the nest that reads it. Unless it is folded in parts, it has at most
/// longest_short_fold of them.
struct InnerLoop {
  op::Reduce reduce;
  LoopNest body;
  /// Those of its results, as a Source would have them.
  Layout layout;
  ReadCost cost;
  /// Whether the block kernels take a few places of its one long axis at a time.
  bool is_folded_in_parts = false;
};

/// Calls `visit` for each instruction of that kind. It does not enter inner loops.
template <class Kind, class Nest, class Visit>
void for_each_instruction(Nest& nest, Visit visit) {
  for (auto& instruction : nest.instructions)
    if (auto* found = std::get_if<Kind>(&instruction.operation)) visit(*found);
}

/// The first dtype of an instruction that passes the test, also in the inner loops.
template <class Test>
std::optional<DType> find_dtype_in(const LoopNest& nest, Test test) {
  for (const Instruction& instruction : nest.instructions) {
    if (test(instruction.dtype)) return instruction.dtype;
    const auto* inner = instruction.as<ir::Reduce>();
    if (const auto found = inner ? find_dtype_in(inner->loop->body, test) : std::nullopt)
      return found;
  }
  return std::nullopt;
}

}  // namespace ndc::plan
