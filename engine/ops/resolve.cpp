#include "engine/ops/resolve.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/types/casting.h"

namespace ndc::ops {
namespace {

/// Signed and unsigned integers are one category to a plain number.
NumberKind category(DType dtype) {
  return is_integer(dtype) ? NumberKind::signed_integer : kind_of(dtype);
}

Error no_loop(const Ufunc& ufunc, std::span<const OperandType> operands) {
  std::vector<std::string> names;
  for (const OperandType& operand : operands) names.push_back(formatted("{}", operand.dtype));
  Error error("{} is not defined for {}", ufunc.info.name, joined(names, " and "));
  return ufunc.info.name == "bitwise_xor" ? error.hint("for a power, write **") : std::move(error);
}

/// Whether a loop that takes `dtype` may be given the operand.
bool may_pass(const OperandType& operand, DType dtype, Casting rule) {
  return (operand.weak && category(operand.dtype) <= category(dtype)) ||
         can_cast(operand.dtype, dtype, rule);
}

const Loop& resolve_scaling(const Ufunc& ufunc, std::span<const OperandType> operands) {
  OperandType scaled = operands[0];
  scaled.weak = scaled.weak && !operands[1].weak && is_integral(scaled.dtype);
  for (const Loop& loop : ufunc.loops) {
    if (may_pass(scaled, loop.inputs[0], Casting::safe) &&
        may_pass(operands[1], loop.inputs[1], Casting::safe))
      return loop;
  }
  throw no_loop(ufunc, operands);
}

const Loop& search_loops(const Ufunc& ufunc, std::span<const OperandType> operands) {
  const Promotion promotion = ufunc.info.promotion;
  if (promotion == Promotion::scaling) return resolve_scaling(ufunc, operands);
  const std::size_t conditions = promotion == Promotion::truth       ? operands.size()
                                 : promotion == Promotion::selection ? 1
                                                                     : 0;
  DType common = result_type(operands.subspan(conditions));
  if (common == DType::boolean && !ufunc.info.instead_for_bools.empty()) {
    throw no_loop(ufunc, operands).hint("{}", ufunc.info.instead_for_bools);
  }
  const bool forced = promotion == Promotion::true_division && is_integral(common);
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
  // A loop over scalars asks the same few questions millions of times.
  thread_local std::unordered_map<std::uint64_t, const Loop*> known;
  // Addresses leave the top 16 bits free, and each operand takes 5.
  static_assert(max_operands <= 3 && dtype_table.size() <= 16);
  std::uint64_t types = 0;
  for (const OperandType& operand : operands)
    types = 32 * types + 2 * operand.dtype.row() + (operand.weak ? 1 : 0);
  const Loop*& loop = known[types << 48 | reinterpret_cast<std::uintptr_t>(&ufunc)];
  if (loop == nullptr) loop = &search_loops(ufunc, operands);
  return *loop;
}

const Loop& resolve_loop(const Ufunc& ufunc, std::span<const OperandType> operands,
                         std::optional<DType> result, Casting rule) {
  const auto of_result = std::find_if(
      ufunc.loops.begin(), ufunc.loops.end(),
      [&](const Loop& loop) { return loop.output == result && loop.inputs[0] == result; });
  // A test gives bool, and abs gives a float, from operands that are neither.
  const bool changes_kind = ufunc.loops.back().output != ufunc.loops.back().inputs[0];
  const bool follows_operands =
      of_result == ufunc.loops.end() ||
      (changes_kind && (result == DType::boolean || is_complex(operands[0].dtype)));
  const Loop& loop = follows_operands ? resolve_loop(ufunc, operands) : *of_result;
  if (result && loop.output != result)
    throw Error("{} cannot give {} for these operands", ufunc.info.name, *result)
        .hint("convert its result with astype");
  for (std::size_t index = 0; index < operands.size() && ufunc.info.promotion != Promotion::truth;
       ++index) {
    if (!may_pass(operands[index], loop.inputs[index], rule))
      require_cast(operands[index].dtype, loop.inputs[index], rule);
  }
  return loop;
}

}  // namespace ndc::ops
