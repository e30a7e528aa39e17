#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "engine/ops/kernel.h"

namespace ndc {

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
  std::string_view example;
  Promotion promotion = Promotion::common;
  Identity identity = Identity::ordered;

  /// If set, bool operands are refused rather than taken as int8, and this says what to write.
  std::string_view instead_for_bools = {};
};

/// A ufunc for one combination of dtypes. The kernel takes and gives their computed_as().
struct Loop {
  std::array<DType, max_operands> inputs;
  DType output;
  Kernel kernel;
  /// The same, watching for integers that wrap. Null if none can.
  Kernel checked_kernel = nullptr;
  /// If not null, it gives the same results as a call of the kernel for each element, but sooner.
  RunningKernel running_kernel = nullptr;
  /// The kernel takes and gives float16 as it is.
  bool keeps_half = false;
};

/// An element-wise operation. Nothing else records one.
struct Ufunc {
  UfuncInfo info;
  int arity;
  std::span<const Loop> loops;
  /// Computes the second output, if there is one, from the same operands.
  const Ufunc* second = nullptr;
};

/// The whole table, with the kernels of the instruction set in use.
const std::vector<const Ufunc*>& all_ufuncs();

/// There must be one of that name.
const Ufunc& ufunc_named(std::string_view name);

}  // namespace ndc
