#include "engine/ufunc/resolve.h"

#include <algorithm>
#include <optional>

#include "engine/core/error.h"
#include "engine/ufunc/casting.h"

namespace ndc {
namespace {

/// Signed and unsigned integers are one category to a plain number.
NumberKind category(DType dtype) {
  return is_integer(dtype) ? NumberKind::signed_integer : kind_of(dtype);
}

Error no_loop(const Ufunc& ufunc, std::span<const OperandType> operands) {
  std::vector<std::string> names;
  for (const OperandType& operand : operands) names.push_back(formatted("{}", operand.dtype));
  return Error("{} is not defined for {}", ufunc.info.name, joined(names, " and "));
}

}  // namespace

DType result_type(std::span<const OperandType> operands) {
  DType strong = DType::boolean;
  DType weak = DType::boolean;
  for (const OperandType& operand : operands) {
    DType& common = operand.weak ? weak : strong;
    const bool lone_or_strong = operands.size() == 1 || !operand.weak;
    common = promote(common,
                     lone_or_strong || !is_integer(operand.dtype) ? operand.dtype : DType::int64);
  }
  if (category(weak) <= category(strong)) return strong;
  return is_inexact(strong) ? promote(strong, DType::complex64) : weak;
}

const Loop& resolve_loop(const Ufunc& ufunc, std::span<const OperandType> operands) {
  const Promotion promotion = ufunc.info.promotion;
  const std::size_t conditions = promotion == Promotion::truth       ? operands.size()
                                 : promotion == Promotion::selection ? 1
                                                                     : 0;
  DType common = result_type(operands.subspan(conditions));
  if (common == DType::boolean && !ufunc.info.instead_for_bools.empty()) {
    throw no_loop(ufunc, operands).hint("{}", ufunc.info.instead_for_bools);
  }
  const bool forced = promotion == Promotion::true_division && !is_inexact(common);
  if (forced) common = DType::float64;

  for (const Loop& loop : ufunc.loops) {
    bool suits = true;
    for (std::size_t index = conditions; index < operands.size(); ++index) {
      const DType dtype = operands[index].weak || forced ? common : operands[index].dtype;
      suits = suits && can_cast(dtype, loop.inputs[index]);
    }
    if (suits) return loop;
  }
  throw no_loop(ufunc, operands);
}

}  // namespace ndc
