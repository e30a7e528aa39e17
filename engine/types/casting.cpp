#include "engine/types/casting.h"

#include <algorithm>

#include "engine/base/error.h"

namespace ndc {
namespace {

constexpr std::array<std::string_view, 5> rule_names{"no", "equiv", "safe", "same_kind", "unsafe"};

bool is_safe(DType from, DType to) {
  if (kind_of(to) < kind_of(from)) return false;
  // NumPy calls 64-bit integers safe in float64, though they round.
  if (is_integer(from) && real_part_of(to) == DType::float64) return true;
  return info_of(to).digits >= info_of(from).digits &&
         info_of(to).max_exponent >= info_of(from).max_exponent;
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
    case Casting::same_kind: return kind_of(to) >= kind_of(from);
    case Casting::unsafe: return true;
    default: return from == to;
  }
}

void require_cast(DType from, DType to, Casting rule) {
  if (can_cast(from, to, rule)) return;
  throw Error("cannot cast {} to {} under the rule '{}'", from, to,
              rule_names[static_cast<std::size_t>(rule)]);
}

DType promote(DType left, DType right) {
  return std::find_if(dtype_table.begin(), dtype_table.end(),
                      [&](const DTypeInfo& info) {
                        return is_safe(left, info.dtype) && is_safe(right, info.dtype);
                      })
      ->dtype;
}

}  // namespace ndc
