#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/plan/loop_nest.h"

namespace ndc::jit {

/// Up to `cast`, the ufunc of that name on operands of the dtypes that lowering.h accepts.
enum class Opcode : std::uint8_t {
  identity,
  add,
  subtract,
  multiply,
  divide,
  square,
  reciprocal,
  sqrt,
  negative,
  absolute,
  copysign,
  floor,
  ceil,
  trunc,
  rint,
  minimum,
  maximum,
  fmin,
  fmax,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  isnan,
  isinf,
  isfinite,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  invert,
  left_shift,
  right_shift,
  where,
  cast,

  /// The same as `add` and `subtract` on float64, with 1 as the third operand. Some processors have
  /// units for multiplying that can take these, beside those for adding.
  add_as_product,
  subtract_as_product,

  input,     ///< Loads input `number`.
  literal,   ///< Has the bits of `number`.
  variable,  ///< Starts as its operand.
  read,      ///< What its operand, a variable, is now.
  assign,    ///< Sets a variable to the second operand.
  loop,      ///< Runs loop `number`.
};

struct Step {
  Opcode opcode;
  DType dtype;
  std::array<int, max_operands> operands{-1, -1, -1};
  bool is_checked = false;  ///< If so, a value that is lost makes the code give up.
  Index number = 0;
  int loop = 0;  ///< The outermost one in which it has all its operands.
};

struct Input {
  /// The inner loops that move it, outermost first.
  std::vector<int> loops = {};
  /// It is a constant that is neither zero nor NaN, so that `minimum` needs no special case.
  bool is_ordinary_constant = false;
  /// Another input reads the same array a little further on, and so brings it into the cache.
  bool trails_another = false;
};

/// What the code generator takes: steps in SSA form, in a tree of loops. Loop 0 is over the
/// elements of the outputs, several to a vector, and the others are sequential. Lengths, strides
/// and constants are arguments, so they are not part of it.
class Program {
 public:
  int add_input(DType dtype, Input input);
  int add_literal(DType dtype, const Number& value);
  /// A step that varies in no inner loop is hoisted out of it.
  int apply(Opcode opcode, DType result, std::initializer_list<int> operands,
            bool is_checked = false);
  int add(Step step);

  /// These three go into the innermost open loop.
  int add_variable(int initial);
  int read(int variable);
  void assign(int variable, int value);

  /// Gives the new loop's number.
  int open_loop();
  void close_loop();

  void add_output(int step) { outputs_.push_back(step); }

  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<int>& outputs() const { return outputs_; }
  /// The steps of each loop, in order.
  const std::vector<std::vector<int>>& loops() const { return loops_; }
  int inner_loop_count() const { return static_cast<int>(loops_.size()) - 1; }

  /// Equal for programs that compile to the same code.
  std::string key() const;

 private:
  int add_in(int loop, Step step);

  std::vector<Step> steps_;
  std::vector<Input> inputs_;
  std::vector<int> literals_;
  std::vector<int> outputs_;
  std::vector<std::vector<int>> loops_{1};
  std::vector<int> open_loops_{0};
};

}  // namespace ndc::jit
