#include "engine/graph/rewrites.h"

#include <array>
#include <cmath>

#include "engine/graph/formula.h"
#include "engine/graph/scalars.h"
#include "engine/graph/windows.h"

namespace ndc::graph {
namespace {

NodePtr as_part_of_power(std::string_view ufunc, std::vector<Operand> operands) {
  return apply_ufunc(ufunc_named(ufunc), std::move(operands), {.part_of = "power"});
}

bool has_exponent(const Node& power, double value) {
  return power.as<op::Map>()->plain_operand == value;
}

NodePtr power_to_square(const Node& power) {
  return has_exponent(power, 2) ? as_part_of_power("square", {power.operands()[0]}) : nullptr;
}

NodePtr power_to_root(const Node& power) {
  // An integer loop, which `dtype=` can choose, has truncated the exponent.
  if (!is_inexact(power.dtype()) || !has_exponent(power, 0.5)) return nullptr;
  return each("sqrt", power.operands()[0]);
}

NodePtr power_to_reciprocal(const Node& power) {
  return has_exponent(power, -1) ? Number(true) / power.operands()[0] : nullptr;
}

NodePtr repeated_squaring(const NodePtr& base, int exponent) {
  if (exponent == 1) return base;
  const NodePtr even = as_part_of_power("square", {repeated_squaring(base, exponent / 2)});
  return exponent % 2 == 0 ? even : as_part_of_power("multiply", {even, base});
}

/// Products vectorise, and the kernel's loop over the exponent's bits does not.
NodePtr integer_power_to_products(const Node& power) {
  const double exponent = power.as<op::Map>()->plain_operand.value_or(0);
  if (!is_integer(power.dtype()) || exponent < 1 || exponent > 64) return nullptr;
  return repeated_squaring(power.operands()[0], static_cast<int>(exponent));
}

/// Nothing unless it is a real scalar in memory.
std::optional<double> known_real(const Node& node) {
  const std::byte* element = node.ndim() == 0 ? resident_elements(node) : nullptr;
  if (element == nullptr || !is_number(node.dtype()) || is_complex(node.dtype()))
    return std::nullopt;
  return real_value(load_number(node.dtype(), element));
}

/// A GPU takes a third fewer steps for it.
NodePtr division_to_reciprocal(const Node& division) {
  return known_real(*division.operands()[0]) == 1 ? each("reciprocal", division.operands()[1])
                                                  : nullptr;
}

/// Multiplying gives the same bits as dividing by a power of two, several times as fast.
NodePtr division_to_product(const Node& division) {
  const double value = known_real(*division.operands()[1]).value_or(0);
  int exponent = 0;
  if (!is_inexact(division.dtype()) || std::frexp(value, &exponent) != 0.5 ||
      std::abs(exponent) >= 100)
    return nullptr;
  return division.operands()[0] * (1 / value);
}

/// A correctly rounded root keeps the order, and if any element is negative then so is the least.
NodePtr least_root_to_root_of_least(const Node& least) {
  const Node& root = *least.operands()[0];
  const auto* map = root.as<op::Map>();
  if (map == nullptr || map->ufunc->info.name != "sqrt" || is_complex(root.dtype())) return nullptr;
  return each("sqrt", make_node(least.type(), *least.as<op::Reduce>(), root.operands()));
}

struct Rule {
  std::string_view name;   ///< As --explain shows it.
  std::string_view ufunc;  ///< That of the node at the top of the pattern, or empty for any.
  NodePtr (*apply)(const Node&);
  /// NumPy takes such a shortcut too, and its result differs from the kernel's at the edges.
  bool is_inexact = false;
  bool is_of_reduction = false;  ///< The top of the pattern folds with the ufunc.
};

constexpr std::array rules = std::to_array<Rule>({
    {"x ** 2 -> square(x)", "power", power_to_square, true},
    {"x ** 0.5 -> sqrt(x)", "power", power_to_root, true},
    {"x ** -1 -> 1 / x", "power", power_to_reciprocal, true},
    {"integer x ** n -> products", "power", integer_power_to_products},
    {"x / 2 ** n -> x * 2 ** -n", "divide", division_to_product},
    {"1 / x -> reciprocal(x)", "divide", division_to_reciprocal},
    {.name = "min(sqrt(x)) -> sqrt(min(x))",
     .ufunc = "minimum",
     .apply = least_root_to_root_of_least,
     .is_of_reduction = true},
    {.name = "reduction of windows -> sliding fold",
     .ufunc = {},
     .apply = as_sliding_reduction,
     .is_of_reduction = true},
});

void rewrite_node(const NodePtr& node) {
  if (node->mark_as_rewritten()) return;
  for (const NodePtr& operand : node->operands()) rewrite_node(operand);
  if (const Rewritten found = rewritten(*node); found.equivalent)
    node->become(found.equivalent, found.rule);
}

}  // namespace

Rewritten rewritten(const Node& node) {
  const auto* map = node.as<op::Map>();
  const auto* reduce = node.as<op::Reduce>();
  if (map == nullptr && reduce == nullptr) return {};
  const std::string_view top = map != nullptr ? map->ufunc->info.name : reduce->reduction.name();
  for (const Rule& rule : rules) {
    if ((rule.ufunc != top && !rule.ufunc.empty()) || rule.is_of_reduction != (reduce != nullptr))
      continue;
    const CurrentSpan current(map != nullptr ? map->span : reduce->span);
    if (NodePtr equivalent = rule.apply(node)) return {std::move(equivalent), rule.name};
  }
  return {};
}

bool has_inexact_rewrite(const Ufunc& ufunc) {
  return std::ranges::any_of(
      rules, [&](const Rule& rule) { return rule.is_inexact && rule.ufunc == ufunc.info.name; });
}

void rewrite_graph(std::span<const NodePtr> roots) {
  for (const NodePtr& root : roots) rewrite_node(root);
}

std::vector<std::string_view> rewrites_in(const NodePtr& root) {
  std::vector<std::string_view> names;
  for_each_node({&root, 1}, [&](const NodePtr& node) {
    const std::string_view name = node->rewritten_by();
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
    return true;
  });
  return names;
}

}  // namespace ndc::graph
