#include "engine/ops/resolve.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/types/casting.h"
#include "engine/types/time.h"

namespace ndc::ops {
namespace {

/// Signed and unsigned integers are one category to a plain number.
DTypeKind category(DType dtype) {
  return is_integer(dtype) ? DTypeKind::signed_integer : kind_of(dtype);
}

Error no_loop(const Ufunc& ufunc, std::span<const OperandType> operands) {
  std::vector<std::string> names;
  for (const OperandType& operand : operands) names.push_back(formatted("{}", operand.dtype));
  Error error = type_error("{} is not defined for {}", ufunc.info.name, joined(names, " and "));
  if (!std::ranges::all_of(operands, is_number, &OperandType::dtype))
    return error.because(Error::Cause::wrong_dtype);
  return ufunc.info.name == "bitwise_xor" ? error.hint("for a power, write **") : std::move(error);
}

/// Whether a loop that takes `dtype` may be given the operand.
bool may_pass(const OperandType& operand, DType dtype, Casting rule) {
  return (operand.weak && is_number(dtype) && category(operand.dtype) <= category(dtype)) ||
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

/// How many of the first operands count as bool.
std::size_t condition_count(const Ufunc& ufunc) {
  const Promotion promotion = ufunc.info.promotion;
  return promotion == Promotion::truth ? ufunc.arity : promotion == Promotion::selection ? 1 : 0;
}

bool takes_numbers(const Loop& loop) { return std::ranges::all_of(loop.inputs, is_number); }

const Loop& search_loops(const Ufunc& ufunc, std::span<const OperandType> operands) {
  const Promotion promotion = ufunc.info.promotion;
  if (promotion == Promotion::scaling) return resolve_scaling(ufunc, operands);
  const std::size_t conditions = condition_count(ufunc);
  DType common = result_type(operands.subspan(conditions));
  if (common == DType::boolean && !ufunc.info.instead_for_bools.empty()) {
    throw no_loop(ufunc, operands).hint("{}", ufunc.info.instead_for_bools);
  }
  const bool forced = promotion == Promotion::true_division && is_integral(common);
  if (forced) common = DType::float64;

  for (const Loop& loop : ufunc.loops) {
    bool suits = takes_numbers(loop);
    for (std::size_t index = conditions; index < operands.size(); ++index) {
      const DType dtype = operands[index].weak || forced ? common : operands[index].dtype;
      suits = suits && can_cast(dtype, loop.inputs[index]);
    }
    if (suits) return loop;
  }
  throw no_loop(ufunc, operands);
}

/// A loop of the ufunc's own, or else that of float32.
Loop loop_for_ml_float(const Ufunc& ufunc, std::span<const OperandType> operands, DType dtype) {
  for (const Loop& loop : ufunc.loops) {
    if (loop.inputs[0] == dtype) return loop;
  }
  std::vector<OperandType> widened(operands.begin(), operands.end());
  for (OperandType& operand : widened) operand.dtype = computed_as(operand.dtype);
  try {
    Loop loop = search_loops(ufunc, widened);
    std::ranges::replace(loop.inputs, DType::float32, dtype);
    if (loop.output == DType::float32) loop.output = dtype;
    return loop;
  } catch (const Error&) {
    throw no_loop(ufunc, operands);
  }
}

/// The first loop that takes the operands, with all its times in the step that they share.
Loop loop_for_times_or_text(const Ufunc& ufunc, std::span<const OperandType> operands) {
  const std::size_t conditions = condition_count(ufunc);
  const std::span values = operands.subspan(conditions);
  const bool has_dates = std::ranges::any_of(values, is_datetime, &OperandType::dtype);
  const auto takes = [&](const OperandType& operand, DType input) {
    if (!is_number(operand.dtype))
      return operand.dtype.id() == input.id() ||
             (is_text(operand.dtype) && is_datetime(input) && has_dates);
    return !is_text(input) && !(ufunc.info.divides && is_time(input)) &&
           can_cast(operand.dtype, input);
  };
  for (Loop loop : ufunc.loops) {
    if (!std::equal(values.begin(), values.end(), loop.inputs.begin() + conditions, takes))
      continue;
    DType step = DType::datetime64;
    DType dates = DType::datetime64;
    for (const OperandType& operand : values) {
      if (!is_time(operand.dtype)) continue;
      if (is_datetime(operand.dtype)) dates = promote(dates, operand.dtype);
      step = step.unit() == TimeUnit::generic ? operand.dtype : common_step(step, operand.dtype);
    }
    const auto resolved = [&](DType dtype) {
      return is_time(dtype) ? (is_datetime(dtype) ? dates : dtype).with_step_of(step) : dtype;
    };
    std::ranges::transform(loop.inputs, loop.inputs.begin(), resolved);
    loop.output = resolved(loop.output);
    return loop;
  }
  throw no_loop(ufunc, operands);
}

/// For operands of which some are not among NumPy's numbers.
const Loop& derived_loop(const Ufunc& ufunc, std::span<const OperandType> operands) {
  using Question = std::pair<const Ufunc*, std::array<std::pair<DType, bool>, max_operands>>;
  thread_local std::map<Question, Loop> known;
  Question question{&ufunc, {}};
  for (std::size_t index = 0; index < operands.size(); ++index)
    question.second[index] = {operands[index].dtype, operands[index].weak};
  if (const auto found = known.find(question); found != known.end()) return found->second;

  const std::span values = operands.subspan(condition_count(ufunc));
  if (!std::ranges::all_of(values, is_number, &OperandType::dtype))
    return known.emplace(question, loop_for_times_or_text(ufunc, operands)).first->second;
  const DType common =
      ufunc.info.promotion == Promotion::scaling ? operands[0].dtype : result_type(values);
  return known
      .emplace(question, is_ml_float(common) ? loop_for_ml_float(ufunc, operands, common)
                                             : search_loops(ufunc, operands))
      .first->second;
}

}  // namespace

DType result_type(std::span<const OperandType> operands) {
  if (!std::ranges::all_of(operands, is_number, &OperandType::dtype)) {
    DType common = operands[0].dtype;
    for (const OperandType& operand : operands) common = promote(common, operand.dtype);
    return common;
  }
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
  if (!std::ranges::all_of(operands, is_numpy_number, &OperandType::dtype))
    return derived_loop(ufunc, operands);
  // A loop over scalars asks the same few questions millions of times.
  thread_local std::unordered_map<std::uint64_t, const Loop*> known;
  // Addresses leave the top 16 bits free, and each operand takes 5.
  static_assert(max_operands <= 3 && numpy_number_dtypes.size() <= 16);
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
  const auto last = std::find_if(ufunc.loops.rbegin(), ufunc.loops.rend(), takes_numbers);
  const bool changes_kind = last != ufunc.loops.rend() && last->output != last->inputs[0];
  const bool follows_operands =
      of_result == ufunc.loops.end() ||
      (changes_kind && (result == DType::boolean || is_complex(operands[0].dtype)));
  std::vector<OperandType> as_result(operands.begin(), operands.end());
  for (OperandType& operand : as_result) {
    if (result && is_ml_float(*result) &&
        (is_inexact(operand.dtype) || ufunc.info.promotion != Promotion::scaling))
      operand = {*result};
  }
  const bool has_own_loop = !follows_operands && is_numpy_number(result.value());
  const Loop& loop = has_own_loop ? *of_result : resolve_loop(ufunc, as_result);
  if (result && loop.output != result)
    throw type_error("{} cannot give {} for these operands", ufunc.info.name, *result)
        .hint("convert its result with astype");
  for (std::size_t index = 0; index < operands.size() && ufunc.info.promotion != Promotion::truth;
       ++index) {
    if (!may_pass(operands[index], loop.inputs[index], rule) && !is_text(operands[index].dtype))
      require_cast(operands[index].dtype, loop.inputs[index], rule);
  }
  return loop;
}

}  // namespace ndc::ops
