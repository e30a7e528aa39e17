#include "engine/types/casting.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/time.h"

namespace ndc {
namespace {

constexpr std::array<std::string_view, 5> rule_names{"no", "equiv", "safe", "same_kind", "unsafe"};

bool is_safe(DType from, DType to) {
  if (is_text(to)) return !is_time(from);
  if (is_timedelta(to) && is_integral(from)) return from != DType::uint64;
  if (is_time(from) || is_time(to)) return from.id() == to.id() && is_whole_steps(from, to);
  if (kind_of(to) < kind_of(from)) return false;
  // These are ml_dtypes' rules, though a float8 rounds most bytes and fits in a float16.
  if (is_ml_float(to)) return from == to || (is_integral(from) && itemsize(from) == 1);
  if (is_ml_float(from)) return is_safe(DType::float32, to);
  // NumPy calls 64-bit integers safe in float64, though they round.
  if (is_integer(from) && real_part_of(to) == DType::float64) return true;
  return info_of(to).digits >= info_of(from).digits &&
         info_of(to).max_exponent >= info_of(from).max_exponent;
}

bool is_same_kind(DType from, DType to) {
  if (is_number(from) && is_number(to)) return kind_of(to) >= kind_of(from);
  if (is_timedelta(to) && is_integral(from)) return true;
  if (is_time(from) && from.id() == to.id())
    return is_datetime(from) ? to.unit() != TimeUnit::generic || from == to
                             : is_safe(from, to) || (to.unit() != TimeUnit::generic &&
                                                     is_in_months(from) == is_in_months(to));
  return is_safe(from, to);
}

DType promote_other_than_numbers(DType left, DType right) {
  if (is_time(left) && left.id() == right.id())
    return left.with_step_of(common_step(left, right)).with_calendar(common_calendar(left, right));
  if (kind_of(left) > kind_of(right)) std::swap(left, right);
  if (is_timedelta(right) && is_safe(left, right)) return right;
  if (is_text(right) && !is_number(left) && !is_timedelta(left))
    return is_text(left) ? DType::text : left;
  throw Error("{} and {} have no common dtype", left, right)
      .hint("convert one of them with astype")
      .because(Error::Cause::wrong_dtype);
}

}  // namespace

Casting parse_casting(std::string_view name) {
  const auto* found = std::find(rule_names.begin(), rule_names.end(), name);
  if (found != rule_names.end()) return static_cast<Casting>(found - rule_names.begin());
  const std::vector<std::string> names(rule_names.begin(), rule_names.end());
  throw Error("unknown casting rule '{}'", name)
      .hint("the rules are {}", joined(names))
      .suggest(name, names);
}

bool can_cast(DType from, DType to, Casting rule) {
  switch (rule) {
    case Casting::safe: return is_safe(from, to);
    case Casting::same_kind: return is_same_kind(from, to);
    case Casting::unsafe: return true;
    default: return from == to;
  }
}

void require_cast(DType from, DType to, Casting rule) {
  if (can_cast(from, to, rule)) return;
  throw type_error("cannot cast {} to {} under the rule '{}'", from, to,
                   rule_names[static_cast<std::size_t>(rule)]);
}

DType promote(DType left, DType right) {
  if (left == right) return left;
  if (!is_number(left) || !is_number(right)) return promote_other_than_numbers(left, right);
  if (is_ml_float(left) && is_safe(right, left)) return left;
  if (is_ml_float(right) && is_safe(left, right)) return right;
  return std::find_if(numpy_number_dtypes.begin(), numpy_number_dtypes.end(),
                      [&](const DTypeInfo& info) {
                        return is_safe(left, info.dtype) && is_safe(right, info.dtype);
                      })
      ->dtype;
}

}  // namespace ndc
