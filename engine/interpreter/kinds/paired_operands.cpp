#include "engine/interpreter/kinds/paired_operands.h"

#include <algorithm>

#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"

namespace ndc {
namespace {

/// The axes of an operand, counted among those that are paired, which meet no other operand's.
using FreeAxes = Axes (*)(const Arguments& given, std::size_t operand, int ndim);

Axes all_but(int ndim, const std::vector<Index>& paired) {
  Axes axes = c_order(ndim);
  for (const Index axis : paired) std::erase(axes, axis < 0 ? axis + ndim : axis);
  return axes;
}

Axes none_free(const Arguments& /*given*/, std::size_t /*operand*/, int /*ndim*/) { return {}; }

Axes free_in_matmul(const Arguments& /*given*/, std::size_t operand, int ndim) {
  return ndim < 2 ? Axes() : Axes{operand == 0 ? ndim - 2 : ndim - 1};
}

Axes free_in_inner(const Arguments& /*given*/, std::size_t /*operand*/, int ndim) {
  return all_but(ndim, {-1});
}

Axes free_in_solve(const Arguments& /*given*/, std::size_t /*operand*/, int ndim) {
  return ndim < 2 ? Axes() : Axes{ndim - 1};
}

Axes free_in_covariance(const Arguments& given, std::size_t /*operand*/, int ndim) {
  return ndim < 2 ? Axes() : Axes{given.flag("rowvar") ? 0 : 1};
}

Axes free_in_tensordot(const Arguments& given, std::size_t operand, int ndim) {
  if (has_items(given["axes"]))
    return all_but(ndim, operand < 2 && length_of(given["axes"]) == 2
                             ? to_indices(items_of(given["axes"])[operand])
                             : Shape());
  Shape summed;
  for (Index axis = 0; axis < std::min<Index>(given.index("axes"), ndim); ++axis)
    summed.push_back(operand == 0 ? -1 - axis : axis);
  return all_but(ndim, summed);
}

/// Those whose letter no other operand has.
Axes free_in_einsum(const Arguments& given, std::size_t operand, int ndim) {
  std::string inputs = given[{}].is<std::string>() ? to_string(given[{}]) : "";
  std::erase(inputs, ' ');
  inputs = inputs.substr(0, inputs.find("->"));
  const std::vector<std::string_view> terms = split_text(inputs, ",");
  const std::string_view own = operand < terms.size() ? terms[operand] : "";
  Axes axes;
  for (std::size_t at = 0; at < own.size(); ++at) {
    if (own[at] == '.' || std::ranges::count(inputs, own[at]) > std::ranges::count(own, own[at]))
      continue;
    axes.push_back(static_cast<int>(at < own.find('.') ? at : at + ndim - own.size()));
  }
  return axes;
}

struct Pairing {
  std::string_view functions;
  std::string_view parameters = {};  ///< Those that are paired, if not all.
  FreeAxes free_axes = none_free;
};

constexpr std::array pairings = std::to_array<Pairing>({
    {"array_equal bincount c_ choose cross extract lexsort linalg.cross linalg.multi_dot "
     "linalg.vecdot matvec piecewise place plot polyfit ravel_multi_index select vdot vecdot "
     "vecmat"},
    {"dot linalg.matmul matmul", "", free_in_matmul},
    {"inner", "", free_in_inner},
    {"linalg.lstsq linalg.solve", "", free_in_solve},
    {"corrcoef cov", "", free_in_covariance},
    {"linalg.tensordot tensordot", "", free_in_tensordot},
    {"einsum", "", free_in_einsum},
    {"histogram histogram2d histogramdd", "a x y sample weights"},
    {"interp", "xp fp"},
    {"put ufunc.at", "ind v indices b"},
});

bool is_reordered(const Value& before, const Value& after) {
  if (!before.is<Sequence>()) return before.kind() != after.kind();
  return !std::ranges::equal(before.as<Sequence>()->items(), after.as<Sequence>()->items(),
                             std::not_fn(is_reordered));
}

}  // namespace

std::optional<Value> with_paired_operands_matched(const Request& request) {
  const Method method = request.method();
  if (method == Method::call || gives_view(method)) return std::nullopt;
  const std::string_view name = split_text(request.function().name)[0];
  const auto* const pairing = std::ranges::find_if(
      pairings, [&](const Pairing& row) { return is_among(name, row.functions); });
  if (pairing == pairings.end()) return std::nullopt;
  const auto is_paired = [&](const Argument& argument) {
    return pairing->parameters.empty()
               ? is_numeric(argument.value)
               : std::ranges::any_of(split_text(pairing->parameters),
                                     [&](std::string_view parameter) {
                                       return request.given().find(parameter) == &argument;
                                     });
  };
  LabelMatcher matcher;
  std::map<const Argument*, Value> reordered;
  std::size_t operand = 0;
  for (const Argument& argument : request.arguments()) {
    if (!is_paired(argument)) continue;
    const auto* array = argument.value.as<NodePtr>();
    const Value matched = matcher.matched(
        argument.value,
        array != nullptr ? pairing->free_axes(request.given(), operand, (*array)->ndim()) : Axes());
    if (has_kind(argument.value) && is_reordered(argument.value, matched))
      reordered[&argument] = matched;
    ++operand;
  }
  if (reordered.empty()) return std::nullopt;
  return request.with([&](const Argument& argument) {
    return reordered.contains(&argument) ? reordered[&argument] : argument.value;
  });
}

}  // namespace ndc
