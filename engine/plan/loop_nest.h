#pragma once

#include <array>
#include <vector>

#include "engine/graph/node.h"

namespace ndc {

/// `result = operation(operands)` on a block of elements. The name and the registers' dtypes say
/// all that another back end would need; the kernel is that, already looked up for this processor.
struct Instruction {
  op::Map operation;
  int arity = 0;
  std::array<int, max_operands> operands{};
  int result = 0;
};

/// Straight-line code over numbered registers, each written once. A register that no instruction
/// writes is an input.
struct Program {
  std::vector<DType> registers;
  std::vector<Instruction> instructions;
  std::vector<int> outputs;
};

/// A source, as a loop reads it into a register.
struct Input {
  SourcePtr source;
  IndexMap map;
  int reg = 0;
};

/// A loop over `shape` that computes all of a Program's outputs from its inputs at once.
struct Fusion {
  Shape shape;
  std::vector<Input> inputs;
  Program program;

  DType output_dtype(std::size_t output) const {
    return program.registers[program.outputs[output]];
  }

  /// What suits the inputs. The largest decides the order and the chunks.
  Layout layout() const;

  /// The outputs aside.
  ReadCost cost() const;
  /// For the inputs and all outputs.
  Index bytes_per_element() const;

  bool has_only_materialized_inputs() const;

  /// False for a few tiles in memory, which take less time than starting a thread.
  bool is_worth_threads() const;
};

/// A broadcast operand up to this size is computed once and then read from memory.
inline constexpr Index largest_small_operand = Index{16} << 20;

}  // namespace ndc
