#pragma once

#include <span>

#include "engine/ops/ufunc.h"
#include "engine/types/casting.h"

namespace ndc::ops {

/// An operand, as promotion sees it.
struct OperandType {
  DType dtype = DType::float64;
  bool weak = false;  ///< A plain number, of which only the kind counts.
};

/// NumPy 2's `result_type`.
DType result_type(std::span<const OperandType> operands);

/// The loop that NumPy would run. Throws, naming the dtypes, if there is none.
const Loop& resolve_loop(const Ufunc& ufunc, std::span<const OperandType> operands);

/// The same for a call with `dtype=` and `casting=`.
const Loop& resolve_loop(const Ufunc& ufunc, std::span<const OperandType> operands,
                         std::optional<DType> result, Casting rule);

}  // namespace ndc::ops
