#include "engine/types/casting.h"

#include <algorithm>

#include "engine/base/error.h"

namespace ndc {
namespace {

constexpr std::array<std::string_view, 5> rule_names{"no", "equiv", "safe", "same_kind", "unsafe"};

bool is_safe(DType from, DType to) {
  if (from == DType::boolean) return true;
  if (kind_of(to) < kind_of(from)) return false;
  const Index from_size = itemsize(real_part_of(from));
  const Index to_size = itemsize(real_part_of(to));
  if (is_inexact(from) || kind_of(from) == kind_of(to)) return to_size >= from_size;
  // NumPy calls 64-bit integers safe in float64, though they round.
  return to_size > from_size || real_part_of(to) == DType::float64;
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
