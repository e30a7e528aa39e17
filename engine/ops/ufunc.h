#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "engine/ops/instruction_sets.h"
#include "engine/ops/kernel.h"

namespace ndc::ops {

/// How operands choose a loop. In every case the first loop that they cast to safely wins.
enum class Promotion : std::uint8_t {
  common,
  true_division,  ///< Integers alone count as float64.
  comparison,     ///< A plain integer may be out of the other operand's range.
  truth,          ///< Every operand counts as bool.
  selection,      ///< The first operand counts as bool.
  scaling,        ///< A float and an integer, which are not promoted together.
};

/// What reducing no elements gives. An operation that has any of these but `ordered` may have its
/// operands regrouped and reordered.
enum class Identity : std::uint8_t { ordered, none, zero, one, all_bits, minus_infinity };

struct UfuncInfo {
  std::string_view name;
  std::string_view alias = {};  ///< Other names, with spaces between them.
  std::string_view help;
  std::string_view example =
      {};  ///< An operation without one is internal: programs cannot call it.
  Promotion promotion = Promotion::common;
  Identity identity = Identity::ordered;

  /// If set, bool operands are refused rather than taken as int8, and this says what to write.
  std::string_view instead_for_bools = {};

  /// Whether an integer beside a time is a count, and never stands for a duration.
  bool divides = false;
};

/// A ufunc for one combination of dtypes. Its kernel is the reference for every back end, and takes
/// and gives their kernel_dtype().
struct Loop {
  std::array<DType, max_operands> inputs;
  DType output;
  Kernel kernel;
  /// The same, overflow-checked: it reports values that are lost. Null if none can be.
  Kernel checked_kernel = nullptr;
  /// If not null, it gives the same results as a call of the kernel for each element, but sooner.
  RunningKernel running_kernel = nullptr;
  /// The kernel takes and gives float16 and other small floats as they are.
  bool keeps_small_floats = false;
  /// Whether some values are an error. Among numbers, only those of the last operand can be.
  bool can_fail = false;

  /// The dtype in which the kernel sees one of the loop's.
  constexpr DType kernel_dtype(DType dtype) const {
    return keeps_small_floats ? dtype : computed_as(dtype);
  }
};

/// An element-wise operation. Its name identifies it, and with dtypes identifies a kernel.
struct Ufunc {
  UfuncInfo info;
  int arity;
  std::span<const Loop> loops;
  /// Computes the second output, if there is one, from the same operands.
  const Ufunc* second = nullptr;
};

/// The rows of the table that programs can call, with the kernels of the instruction set in use.
const std::vector<const Ufunc*>& all_ufuncs();

/// There must be one of that name. It may be internal.
const Ufunc& ufunc_named(std::string_view name);

/// The operation with a loop from each dtype of numbers to each.
const Ufunc& cast_ufunc();
const Loop& cast_loop(DType from, DType to);

/// The loop whose kernel takes and gives just these dtypes, in any units. There must be one.
const Loop& loop_with(const Ufunc& ufunc, std::span<const DType> inputs, DType output);

/// Every row of the table, with the kernels of those instruction sets.
std::vector<const Ufunc*> ufuncs_for(const InstructionSetChoice& sets);

}  // namespace ndc::ops
