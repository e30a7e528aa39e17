#include "engine/interpreter/kinds/label_matching.h"

#include <set>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/reading.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/base/warnings.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::interpreter {
namespace {

/// Two lists of labels as numbers that are equal where the labels are.
struct LabelPair {
  NodePtr first;
  NodePtr second;
  bool are_text = false;

  LabelPair(const Value& one, const Value& other)
      : first(to_array(one)), second(to_array(other)), are_text(is_text(first->dtype())) {
    if (are_text) {
      const NodePtr ranks = algorithms::RankedText(concatenate({first, second}, 0)).ranks;
      second = slice_along(ranks, 0, first->size());
      first = slice_along(ranks, 0, 0, first->size());
    }
    // A float32 stands for every float64 that rounds to it.
    if (kind_of(first->dtype()) != DTypeKind::real || kind_of(second->dtype()) != DTypeKind::real)
      return;
    const CurrentSpan no_overflow_warnings({});
    const DType narrower =
        itemsize(first->dtype()) < itemsize(second->dtype()) ? first->dtype() : second->dtype();
    first = cast(first, narrower);
    second = cast(second, narrower);
  }

  static bool are_equal(const NodePtr& left, const NodePtr& right) {
    return !exec::holds_anywhere(~equal_or_both_nan(left, right));
  }

  /// Null unless the second has each of the first's once.
  NodePtr reordering() const {
    if (are_equal(first, reversed_along(second, 0)))
      return reversed_along(counting(first->size()), 0);
    if (!are_equal(reduce_min(first, {}), reduce_min(second, {})) ||
        !are_equal(reduce_max(first, {}), reduce_max(second, {})))
      return nullptr;
    const auto order_of = [](const NodePtr& labels) {
      return materialized(to_array(call("argsort", {labels})));
    };
    const NodePtr first_order = order_of(first);
    const NodePtr second_order = order_of(second);
    const NodePtr sorted = algorithms::gather_nearby(first, 0, first_order);
    if (!are_equal(sorted, algorithms::gather_nearby(second, 0, second_order)) ||
        exec::holds_anywhere(equal(slice_along(sorted, 0, 1), slice_along(sorted, 0, 0, -1))))
      return nullptr;
    return materialized(algorithms::gather_nearby(second_order, 0, order_of(first_order)));
  }

  bool are_disjoint() const {
    if (are_text) return !exec::holds_anywhere(to_array(call("isin", {first, second})));
    return exec::holds_anywhere(less(reduce_max(first, {}), reduce_min(second, {})) |
                                less(reduce_max(second, {}), reduce_min(first, {})));
  }
};

/// The inputs of a command line are paired outside any program, so there may be no source span.
void warn_of_pairing(const Error& warning) {
  if (CurrentSpan::get().script == nullptr) return warn(warning);
  warn(CurrentSpan::get(), [&] { return warning; });
}

Error unmatched(const std::string& name, const std::string& how) {
  return Error("the operands' coordinates along '{}' {}", name, how)
      .hint("select or convert them so that they agree, or pair by position with asarray(x)")
      .uncatchable();
}

}  // namespace

NodePtr LabelMatcher::positions_in(Reference& reference, const Coordinates& others,
                                   const std::string& name) const {
  const Coordinates& own = reference.coordinates;
  const bool share_origin = own.share_origin_with(others);
  const std::array values{own.values().value(), others.values().value()};
  const bool is_ignored = ignores_single_positions_ && shape_in(values[0])[0] == 1;
  if (!share_origin) {
    const std::array metadata{own.metadata()(), others.metadata()()};
    require_one_calendar(metadata[0], metadata[1], name);
    const bool has_other_units = units_differ(metadata[0], metadata[1]);
    const std::array kinds{label_kind(to_array(values[0])->dtype()),
                           label_kind(to_array(values[1])->dtype())};
    if (has_other_units || kinds[0] != kinds[1]) {
      reference.is_shared = false;
      if (is_ignored) return nullptr;
      throw unmatched(
          name, has_other_units
                    ? formatted("are in {} and in {}", units_in(metadata[0]), units_in(metadata[1]))
                    : formatted("are {} and {}", kinds[0], kinds[1]));
    }
  }
  const LabelPair labels(values[0], values[1]);
  if (LabelPair::are_equal(labels.first, labels.second)) {
    others.note_equal_to(own);
    return nullptr;
  }
  if (NodePtr positions = labels.reordering()) {
    if (share_origin) {
      warn_of_pairing(Error("these parts of one array are matched by their coordinates along '{}', "
                            "which undoes their order",
                            name)
                          .hint("to pair them by position, use asarray(x)"));
    }
    return positions;
  }
  reference.is_shared = false;
  if (in_python() && !is_ignored) {
    throw Error("xarray would keep only the labels along '{}' that both operands have", name)
        .hint("for that, call xr.align first; to pair them by position, use .values")
        .uncatchable();
  }
  if (share_origin || is_ignored) return nullptr;
  if (!labels.are_disjoint()) throw unmatched(name, "overlap, but are not the same");
  warn_of_pairing(Error("the operands' coordinates along '{}' do not overlap, so they pair by "
                        "position, and the result has none",
                        name)
                      .hint("to say that this is meant, use asarray(x)"));
  return nullptr;
}

Value LabelMatcher::matched(const Value& operand, const Axes& unpaired) {
  if (operand.is<Sequence>() && has_kind(operand))
    return with_each(operand, [&](const Value& item) { return matched(item, unpaired); });
  const auto* named = kind_as<Named>(operand);
  if (named == nullptr) return operand;
  NodePtr array = to_array(operand);
  std::optional<NamedAxes> reordered;
  for (int axis = 0; axis < array->ndim(); ++axis) {
    const auto& [name, coordinates] = named->axes()[axis];
    if (!coordinates.may_exist() || coordinates.are_repeated_group_labels() ||
        contains(unpaired, axis))
      continue;
    Reference& reference =
        references_.try_emplace({name, array->length(axis)}, Reference{coordinates}).first->second;
    if (coordinates.are_identical_to(reference.coordinates) || !coordinates.exist()) continue;
    if (!reference.coordinates.exist()) {
      reference.coordinates = coordinates;
      continue;
    }
    const NodePtr positions =
        exec::settings().headers_only ? nullptr : positions_in(reference, coordinates, name);
    if (!positions) continue;
    // The usual case needs only a view.
    array = LabelPair::are_equal(positions, reversed_along(counting(positions->size()), 0))
                ? reversed_along(array, axis)
                : algorithms::gather(array, {{axis}, {positions}, axis});
    if (!reordered) reordered = named->axes();
    (*reordered)[axis].coordinates = reference.coordinates;
  }
  return reordered ? with_metadata_of(with_axes(array, std::move(*reordered)), operand,
                                      Derivation::subset)
                   : operand;
}

Coordinates LabelMatcher::common(const std::string& name, Index length) const {
  const auto found = references_.find({name, length});
  return found != references_.end() && found->second.is_shared ? found->second.coordinates
                                                               : Coordinates();
}

Value matched_to(const Value& first, const Value& second, const Axes& unpaired) {
  LabelMatcher matcher;
  matcher.matched(first);
  return matcher.matched(second, unpaired);
}

}  // namespace ndc::interpreter
