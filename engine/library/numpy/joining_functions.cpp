#include <algorithm>

#include "engine/graph/views.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

/// The arrays to join, as `dtype` if that is given.
std::vector<NodePtr> parts_of(const Arguments& given) {
  std::vector<NodePtr> parts = given.get({}, to_arrays);
  if (parts.empty()) throw given.error({}, "there are no arrays to join");
  const DType dtype = given.dtype().value_or(common_dtype({parts.begin(), parts.end()}));
  for (NodePtr& part : parts) {
    if (given.has("casting")) require_cast(part->dtype(), dtype, given.casting());
    part = cast(part, dtype);
  }
  return parts;
}

NodePtr joined_along(const Arguments& given, std::vector<NodePtr> parts) {
  if (given.has("axis")) return concatenate(std::move(parts), given.index("axis"));
  for (NodePtr& part : parts) part = flattened(part);
  return concatenate(std::move(parts), 0);
}

Value concatenate_values(const Arguments& given) {
  const auto has_rows = [](const Value& part) {
    return table_value(part) && table_value(part)->rows().value().size() == 1;
  };
  const auto* parts = given[{}].as<Sequence>();
  if (parts != nullptr && !parts->items().empty() &&
      std::ranges::all_of(parts->items(), has_rows) && given.has("axis") &&
      given.index("axis") == 0 && !given.has("dtype") && !given.has("out") &&
      given.find("casting") == nullptr)
    return call("xr.concat", {given[{}], std::string(Dataset::rows)});
  return joined_along(given, parts_of(given));
}

std::optional<Joining> along_existing_axis(const Arguments& given, int ndim) {
  if (!given.has("axis") && ndim != 1) return std::nullopt;
  return Joining{c_order(ndim), given.has("axis") ? normalize_axis(given.index("axis"), ndim) : 0};
}

std::optional<Joining> along_new_axis(const Arguments& given, int ndim) {
  Joining how{c_order(ndim), normalize_axis(given.index("axis"), ndim + 1)};
  how.sources.insert(how.sources.begin() + how.axis, AxisOrder::new_axis);
  return how;
}

/// Along `Axis`, or the last if there are fewer, once each part has at least `Least` axes.
template <int Least, int Axis>
std::optional<Joining> along_fixed_axis(const Arguments& /*given*/, int ndim) {
  return Joining{axes_for_at_least(Least, ndim), std::min(Axis, std::max(Least, ndim) - 1)};
}

std::optional<Joining> as_columns(const Arguments& /*given*/, int ndim) {
  Joining how{c_order(ndim), 1};
  how.sources.resize(std::max(ndim, 2), AxisOrder::new_axis);
  return how;
}

/// For a function whose Joining never flattens. The parts may differ in their number of axes.
Value join_as_declared(const Arguments& given) {
  const auto how = [&](const NodePtr& part) {
    return given.function().traits.joining(given, part->ndim()).value();
  };
  std::vector<NodePtr> parts = parts_of(given);
  const int axis = how(parts[0]).axis;
  for (NodePtr& part : parts) part = with_axis_order(part, {how(part).sources});
  return concatenate(std::move(parts), axis);
}

int list_depth(const Value& value) {
  return is_list(value)
             ? 1 + (length_of(value) > 0 ? list_depth(value.as<Sequence>()->items()[0]) : 0)
             : 0;
}

NodePtr assembled(const Value& blocks, int depth, int ndim) {
  if (is_list(blocks) != (depth > 0)) throw Error("the blocks are not all nested equally deep");
  if (depth == 0) return with_ndim(to_array(blocks), ndim);
  std::vector<NodePtr> parts;
  for (const Value& item : blocks.as<Sequence>()->items()) {
    parts.push_back(assembled(item, depth - 1, ndim));
    ndim = std::max(ndim, parts.back()->ndim());
  }
  for (NodePtr& part : parts) part = with_ndim(part, ndim);
  return concatenate(std::move(parts), -depth);
}

Value split_along(const Arguments& given, const NodePtr& array, int axis, bool must_be_equal) {
  constexpr std::string_view how = "indices_or_sections";
  const Index length = array->length(axis);
  std::vector<Index> ends;
  if (has_items(given[how])) {
    ends = given.get(how, to_many_indices);
    ends.push_back(length);
  } else {
    const Index count = given.index(how);
    if (count < 1 || (must_be_equal && length % count != 0)) {
      throw given.error(how, "a length of {} does not split into {} equal parts", length, count)
          .hint("array_split allows parts that differ by one");
    }
    require_sequence_length(count);
    for (Index part = 1; part <= count; ++part)
      ends.push_back(part * (length / count) + std::min(part, length % count));
  }
  std::vector<Value> parts;
  parts.reserve(ends.size());
  Index start = 0;
  for (const Index end : ends)
    parts.emplace_back(slice_along(array, axis, std::exchange(start, end), end));
  return list_of(std::move(parts));
}

Value split_fixed(const Arguments& given, int ndim, int axis) {
  const NodePtr array = given.array_of_ndim({}, ndim);
  return split_along(given, array, std::min(axis, array->ndim() - 1), true);
}

}  // namespace

Builtins joining_functions() {
  constexpr std::string_view along_any =
      "arrays, axis=0, out=None, *, dtype=None, casting='same_kind'";
  constexpr std::string_view along_fixed = "tup, *, dtype=None, casting='same_kind'";
  return {
      {"concatenate concat", along_any,
       "Joins arrays along an axis, or flattened if that is None. The rows of tables are stacked, "
       "with their columns matched by name.",
       "concatenate([[1, 2], [3]])", concatenate_values, Method::join,
       Traits{.joining = along_existing_axis, .is_xarray_call = names_dimension_first}},
      {"stack", along_any, "Joins arrays of one shape along a new axis.",
       "stack([[1, 2], [3, 4]], axis=1)",
       [](const Arguments& given) { return stack(parts_of(given), given.index("axis")); },
       Method::join, Traits{.joining = along_new_axis}},
      {"hstack", along_fixed, "Joins along the second axis, or the only one.",
       "hstack([[1, 2], 3])", join_as_declared, Method::join,
       Traits{.joining = along_fixed_axis<1, 1>}},
      {"vstack", along_fixed, "Joins along the first axis; a vector is a row.",
       "vstack([[1, 2], [3, 4]])", join_as_declared, Method::join,
       Traits{.joining = along_fixed_axis<2, 0>}},
      {"dstack", along_fixed, "Joins along the third axis.", "dstack([[1, 2], [3, 4]])",
       join_as_declared, Method::join, Traits{.joining = along_fixed_axis<3, 2>}},
      {"column_stack", "tup", "Joins along the second axis; a vector is a column.",
       "column_stack([[1, 2], [3, 4]])", join_as_declared, Method::join,
       Traits{.joining = as_columns}},
      {"block", "arrays", "Assembles an array from nested lists of blocks.",
       "block([[eye(1), 2], [3, 4]])",
       [](const Arguments& given) {
         return assembled(given[{}], list_depth(given[{}]), list_depth(given[{}]));
       }},
      {"append", "arr, values:part, axis=None",
       "Joins two arrays, flattened unless an axis is given.", "append([1, 2], 3)",
       [](const Arguments& given) {
         return joined_along(given, {given.array(), given.array("values")});
       },
       Method::join, Traits{.joining = along_existing_axis}},
      {"unstack", "x, *, axis=0", "The slices along an axis.", "unstack(eye(2, dtype=int))",
       [](const Arguments& given) {
         return tuple_of(items_of(call("moveaxis", {given[{}], given["axis"], integer(0)})));
       },
       Method::passthrough},
      {"split", "ary, indices_or_sections:array, axis=0",
       "Cuts into that many equal parts, or at the given positions.", "split(arange(5), [2])",
       [](const Arguments& given) {
         return split_along(given, given.array(), given.axis(given.array()), true);
       },
       Method::split, Traits{.keeps_names_in_python = true}},
      {"array_split", "ary, indices_or_sections:array, axis=0",
       "As `split`, but the first parts may be longer by one.", "array_split(arange(5), 2)",
       [](const Arguments& given) {
         return split_along(given, given.array(), given.axis(given.array()), false);
       },
       Method::split, Traits{.keeps_names_in_python = true}},
      {"hsplit", "ary, indices_or_sections:array",
       "`split` along the second axis, or the only one.", "hsplit(eye(2), 2)[0]",
       [](const Arguments& given) { return split_fixed(given, 1, 1); }, Method::accumulate,
       Traits{.keeps_names_in_python = true}},
      {"vsplit", "ary, indices_or_sections:array", "`split` along the first axis.",
       "vsplit(eye(2), 2)[0]", [](const Arguments& given) { return split_fixed(given, 2, 0); },
       Method::accumulate, Traits{.keeps_names_in_python = true}},
      {"dsplit", "ary, indices_or_sections:array", "`split` along the third axis.",
       "dsplit(zeros((1, 1, 4)), 2)[0].shape",
       [](const Arguments& given) { return split_fixed(given, 3, 2); }, Method::accumulate},
  };
}

}  // namespace ndc::library
