#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/base/warnings.h"
#include "engine/graph/creation.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/alignment.h"
#include "engine/interpreter/kinds/named_call.h"
#include "engine/interpreter/kinds/named_indexing.h"
#include "engine/interpreter/kinds/paired_operands.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/metadata.h"

// What becomes of names under each Method.

namespace ndc::interpreter {
namespace {

Value with_axes_each(const Value& result, const std::function<NamedAxes(const Shape&)>& axes_for) {
  return with_each(result, [&](const Value& item) {
    return item.is<NodePtr>() ? with_axes(item, axes_for(shape_in(item))) : item;
  });
}

Value element_by_element(const Request& request) {
  // What is written into keeps the order of its axes.
  std::vector<Value> operands;
  if (request.given().has("out")) operands.push_back(request.given()["out"]);
  for (const Argument& argument : request.arguments()) {
    if (is_numeric(argument.value) && &argument != request.given().find("out"))
      operands.push_back(argument.value);
  }
  const Alignment alignment(operands);
  Value result =
      request.with([&](const Argument& argument) { return alignment.aligned(argument.value); });
  alignment.warn_of_other_pairing();
  const auto gives_positions = request.function().traits.gives_positions;
  if (gives_positions != nullptr && gives_positions(request.given())) return result;
  return with_axes_each(result, [&](const Shape& shape) { return alignment.axes_for(shape); });
}

Value reduced(const Request& request, const NamedCall& call) {
  const Value result = call.run();
  const Axes gone = call.chosen_axes();
  NamedAxes left;
  for (int axis = 0; axis < call.ndim(); ++axis) {
    if (!contains(gone, axis)) {
      left.push_back(call.axes()[axis]);
    } else if (request.given().flag("keepdims")) {
      left.push_back({call.axes()[axis].name});
    }
  }
  return with_axes_each(result, [&](const Shape& shape) {
    NamedAxes axes = left;
    if (shape.size() > axes.size()) axes.insert(axes.begin(), shape.size() - axes.size(), {});
    return axes;
  });
}

/// As `groupby` orders them.
Coordinates distinct_labels(const Value& labels) {
  const Value plain = without_kind<Named>(labels);
  const Value distinct = call("unique", {plain});
  return Coordinates::of_groups(with_metadata_of(distinct, labels, Derivation::modified));
}

Value with_same_names(const Request& request, const NamedCall& call) {
  const Value result = call.run();
  const Shape before = shape_in(request.subject().value);
  const Axes transformed = request.method() == Method::transform ? call.chosen_axes() : Axes();
  return with_axes_each(result, [&](const Shape& shape) {
    NamedAxes axes = call.axes();
    if (request.method() == Method::broadcast)
      axes.insert(axes.begin(), shape.size() - axes.size(), {});
    if (shape.size() != axes.size()) return NamedAxes();
    for (int back = 1; back <= call.ndim(); ++back) {
      if (shape.end()[-back] != before.end()[-back] || contains(transformed, call.ndim() - back))
        axes.end()[-back].coordinates = {};
    }
    for (const Argument* labels : request.given().with_role(Role::labels))
      axes[transformed.at(0)].coordinates = distinct_labels(labels->value);
    return axes;
  });
}

Value taken(const Request& request, const NamedCall& call) {
  const Axes chosen = call.chosen_axes();
  if (chosen.size() != 1) return call.run();
  const Value indices = call.run_on_vector(counting(shape_in(request.subject().value)[chosen[0]]));
  const std::vector<Value> all_indices =
      indices.is<Sequence>() ? items_of(indices) : std::vector{indices};
  auto next = all_indices.begin();
  return with_axes_each(call.run(), [&](const Shape& /*shape*/) {
    const NodePtr positions = to_array(*next++);
    NamedAxes axes = call.axes();
    const auto own = axes.begin() + chosen[0];
    if (positions->ndim() == 1) {
      own->coordinates = own->coordinates.taken(positions);
    } else {
      axes.insert(axes.erase(own), positions->ndim(), {});
    }
    return axes;
  });
}

Value rearranged(const Request& request, const NamedCall& call) {
  const Value result = call.run();
  const std::optional<Selection> selection = request.rearrangement(call.preparing());
  return selection ? with_axes(result, selected_axes(call.axes(), *selection)) : result;
}

Value joined_named(const Request& request) {
  const std::vector<Value> parts = request.parts_to_join();
  const auto first = std::find_if(parts.begin(), parts.end(), kind_as<Named>);
  const NamedCall call(request, first != parts.end() ? *first : Value());
  const auto has_other_ndim = [&](const Value& part) {
    return std::ssize(shape_in(part)) != call.ndim();
  };
  const std::optional<Joining> how =
      first == parts.end() || std::any_of(parts.begin(), parts.end(), has_other_ndim)
          ? std::nullopt
          : request.joining(call.ndim(), call.preparing());
  if (!how) return call.run();

  NamedAxes axes;
  std::vector<Value> lined_up;
  std::vector<Coordinates> along_join;
  LabelMatcher matcher;
  for (const Value& part : parts) {
    const NamedAxes own = axes_in(part);
    Axes unpaired;
    const bool is_transposed = std::all_of(own.begin(), own.end(), [&](const NamedAxis& axis) {
      return find_axis(call.axes(), axis.name).has_value();
    });
    for (int axis = 0; axis < call.ndim(); ++axis) {
      const std::string& name = call.axes()[axis].name;
      const int own_axis = is_transposed ? axis_named(own, name) : axis;
      const NamedAxis& paired = own[own_axis];
      if (paired.name != name && !paired.name.empty() &&
          (!name.empty() || find_axis(call.axes(), paired.name))) {
        throw Error("dimensions {} and {} cannot be joined", names_text(call.axes()),
                    names_text(own))
            .hint(
                "give them the same names with named(x, NAMES), or join by position with "
                "asarray(x)");
      }
      if (axis != how->sources[how->axis]) continue;
      along_join.push_back(paired.coordinates);
      unpaired.push_back(own_axis);
    }
    lined_up.push_back(call.in_subjects_order(matcher.matched(part, unpaired)));
  }
  const Value result = request.with_parts(lined_up, call.preparing());
  for (const int source : how->sources) {
    const std::string name = source < 0 ? "" : call.axes()[source].name;
    axes.push_back({name, name.empty() ? Coordinates()
                          : std::ssize(axes) == how->axis
                              ? Coordinates::joined(along_join, name)
                              : matcher.common(name, shape_in(*first)[source])});
  }
  return with_axes(result, std::move(axes));
}

Value outer_product(const Request& request, const NamedCall& call) {
  const Value result = call.run();
  NamedAxes axes;
  for (const Argument* operand : request.given().with_role(Role::array)) {
    for (const NamedAxis& axis : axes_in(operand->value)) axes.push_back(axis);
  }
  return with_axes(result, std::move(axes));
}

/// It sums over the axes that NumPy does, whatever their names.
Value matrix_product(const Request& request, const NamedCall& call) {
  const Value result = call.run();
  const std::vector<const Argument*> operands = request.given().with_role(Role::paired);
  NamedAxes left = axes_in(operands[0]->value);
  NamedAxes right = axes_in(operands[1]->value);
  if (left.empty() || right.empty()) return with_axes(result, left.empty() ? right : left);
  const auto summed = right.end() - std::min<Index>(std::ssize(right), 2);
  if (left.back().name != summed->name &&
      (find_axis(right, left.back().name) || find_axis(left, summed->name))) {
    if (in_python()) {
      throw Error("xarray's @ would sum over the shared names, and NumPy's over others")
          .hint("write (a * b).sum(DIM), or a.values @ b.values")
          .uncatchable();
    }
    warn(CurrentSpan::get(), [&] {
      return Error("this sums over '{}' of {} and '{}' of {}, as NumPy would", left.back().name,
                   names_text(left), summed->name, names_text(right))
          .hint(
              "to sum over one name, transpose an operand; to say that this is meant, use "
              "asarray(x)");
    });
  }
  left.pop_back();
  if (right.size() > 1) left.push_back(right.back());
  return with_axes(result, std::move(left));
}

/// Adds the axes of each named array in the value.
void collect_axes(const Value& value, std::vector<NamedAxes>& all) {
  if (!has_kind(value)) return;
  with_each(value, [&](const Value& item) {
    if (const auto* named = kind_as<Named>(item)) all.push_back(named->axes());
    return item;
  });
}

/// Throws if an argument without a role shares a dimension with another. The function has then not
/// said how the two line up, and going by position could pair the wrong elements.
void require_declared_operands(const Request& request) {
  const Method method = request.method();
  if (method == Method::call || method == Method::compare_each || method == Method::inspect) return;
  for (const Argument& argument : request.arguments()) {
    if (request.given().role_of(argument) != Role::option || &argument == &request.subject() ||
        &argument == request.given().find("out") || !has_kind(argument.value))
      continue;
    std::vector<NamedAxes> own;
    std::vector<NamedAxes> others;
    for (const Argument& other : request.arguments())
      collect_axes(other.value, &other == &argument ? own : others);
    for (const NamedAxes& axes : own) {
      for (const NamedAxis& axis : axes) {
        const auto shares_it = [&](const NamedAxes& other) {
          return find_axis(other, axis.name).has_value();
        };
        if (std::ranges::none_of(others, shares_it)) continue;
        throw Error("{} cannot match this argument with the others along '{}'", request.name(),
                    axis.name)
            .at(argument.span)
            .hint("to go by position, use asarray(x)");
      }
    }
  }
}

void warn_if_misaligned(const Request& request) {
  std::vector<NamedAxes> all;
  for (const Argument& argument : request.arguments()) {
    if (request.given().role_of(argument) != Role::aligned) collect_axes(argument.value, all);
  }
  for (const NamedAxes& other : all) {
    const Strings names = names_of(other);
    const Strings first = names_of(all[0]);
    if (names == first ||
        !std::is_permutation(names.begin(), names.end(), first.begin(), first.end()))
      continue;
    warn(CurrentSpan::get(), [&] {
      return Error("{} pairs dimensions {} with {} by position", request.name(), names_text(all[0]),
                   names_text(other))
          .hint("transpose one to match, or use asarray(x) to say that this is meant");
    });
  }
}

/// As in `mean([a, b], axis=0)`.
bool is_list_of_named(const Argument& argument) {
  const auto* list = argument.value.as<Sequence>();
  return list != nullptr && !list->is_tuple() && !list->items().empty() &&
         std::all_of(list->items().begin(), list->items().end(), kind_as<Named>);
}

Value result_of(const Request& request) {
  const Arguments& given = request.given();
  const Value& subject = request.subject().value;
  switch (request.method()) {
    case Method::call:
    case Method::compare_each: return element_by_element(request);
    case Method::join: return joined_named(request);
    case Method::subscript: return named_part(subject, given["index"]);
    case Method::assign: return with_named_part(subject, given["index"], given["value"]);
    default: break;
  }
  const NamedCall call(request, subject);
  if (request.method() == Method::outer) return outer_product(request, call);
  if (request.method() == Method::product) return matrix_product(request, call);
  if (request.method() == Method::opaque || request.method() == Method::at)
    warn_if_misaligned(request);
  if (kind_as<Named>(subject) == nullptr) return call.run();
  switch (request.method()) {
    case Method::reduce: return reduced(request, call);
    case Method::call_on_first:
    case Method::accumulate:
    case Method::transform:
    case Method::broadcast: return with_same_names(request, call);
    case Method::take:
    case Method::split: return taken(request, call);
    case Method::rearrange: return rearranged(request, call);
    case Method::reshape: {
      const Value result = call.run();
      return shape_in(result) == shape_in(subject) ? with_axes(result, call.axes()) : result;
    }
    default: return call.run();
  }
}

/// An argument that was written into keeps its names, or takes those of `result` if it is that.
void restore_names_of_changed(const Request& request, const Value& result) {
  for (const Argument& argument : request.arguments()) {
    if (!argument.changed || !argument.changed->is<NodePtr>()) continue;
    if (result.is<NodePtr>() && to_array(result) == to_array(*argument.changed)) {
      argument.changed = result;
    } else if (kind_as<Named>(argument.value) != nullptr) {
      argument.changed = with_axes(*argument.changed, axes_in(argument.value));
    }
  }
}

}  // namespace

std::optional<Value> Named::answer(const Request& request) const {
  const Method method = request.method();
  if (request.function().ignores_names ||
      (is_indexing(method) && kind_as<Named>(request.subject().value) == nullptr)) {
    Value result =
        request.with([](const Argument& argument) { return without_kind<Named>(argument.value); });
    restore_names_of_changed(request, None{});
    return result;
  }
  const std::vector<Argument>& all = request.arguments();
  const bool takes_lists =
      method == Method::join || method == Method::opaque || is_indexing(method);
  if (!takes_lists && std::any_of(all.begin(), all.end(), is_list_of_named))
    return request.with([](const Argument& argument) {
      return is_list_of_named(argument) ? call("stack", {argument.value}) : argument.value;
    });

  if (std::optional<Value> result = with_paired_operands_matched(request)) return result;
  Value result = result_of(request);
  // This comes second, since an argument of the wrong type gets a better error from the function.
  require_declared_operands(request);
  restore_names_of_changed(request, result);
  return result;
}

}  // namespace ndc::interpreter
