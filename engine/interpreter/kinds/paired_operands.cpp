#include "engine/interpreter/kinds/paired_operands.h"

#include <algorithm>

#include "engine/interpreter/kinds/label_matching.h"

namespace ndc::interpreter {
namespace {

bool is_reordered(const Value& before, const Value& after) {
  if (!before.is<Sequence>()) return before.kind() != after.kind();
  return !std::ranges::equal(before.as<Sequence>()->items(), after.as<Sequence>()->items(),
                             std::not_fn(is_reordered));
}

}  // namespace

std::optional<Value> with_paired_operands_matched(const Request& request) {
  if (is_indexing(request.method())) return std::nullopt;
  const Arguments& given = request.given();
  std::vector<const Argument*> paired = given.with_role(Role::paired);

  std::erase_if(paired, [](const Argument* argument) { return !is_numeric(argument->value); });
  const auto free_axes = request.function().traits.free_axes;

  LabelMatcher matcher;
  std::map<const Argument*, Value> reordered;
  for (const Argument& argument : request.arguments()) {
    const Role role = given.role_of(argument);
    if ((role != Role::paired && role != Role::indices) || !has_kind(argument.value)) continue;
    const auto* array = argument.value.as<NodePtr>();
    const std::size_t operand = std::ranges::find(paired, &argument) - paired.begin();
    const Value matched =
        matcher.matched(argument.value, array != nullptr && free_axes != nullptr
                                            ? free_axes(given, operand, (*array)->ndim())
                                            : Axes());
    if (is_reordered(argument.value, matched)) reordered[&argument] = matched;
  }
  if (reordered.empty()) return std::nullopt;
  return request.with([&](const Argument& argument) {
    return reordered.contains(&argument) ? reordered[&argument] : argument.value;
  });
}

}  // namespace ndc::interpreter
