#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/storage/buffer.h"

namespace ndc::library {
namespace {

/// The width of bins by a rule of thumb, for values that are all in range.
double estimated_width(const std::string& rule, const NodePtr& values) {
  const auto count = static_cast<double>(values->size());
  const auto [low, high] = extremes_of(values);
  const double extent = real_value(high) - real_value(low);
  const double sturges = extent / (std::log2(count) + 1);
  const auto deviation = [&] { return to_real(reduce_std(in_double_precision(values), {})); };
  const auto freedman_diaconis = [&] {
    const NodePtr quartiles =
        to_array(call(*find_function("percentile"),
                      {{{}, in_double_precision(values)}, {{}, tuple_of_indices({25, 75})}}));
    return 2 * real_value(exec::read_number(differences(quartiles, 0))) * std::pow(count, -1.0 / 3);
  };
  if (rule == "auto")
    return std::min(std::max(freedman_diaconis(), extent / std::sqrt(count) / 2), sturges);
  if (rule == "fd") return freedman_diaconis();
  if (rule == "sturges") return sturges;
  if (rule == "sqrt") return extent / std::sqrt(count);
  if (rule == "rice") return extent / (2 * std::pow(count, 1.0 / 3));
  if (rule == "scott")
    return std::pow(24 * std::sqrt(std::numbers::pi) / count, 1.0 / 3) * deviation();
  if (count <= 2 || extent == 0) return 0;
  const NodePtr wide = in_double_precision(values);
  const double skewness =
      to_real(reduce_mean(each("power", (wide - reduce_mean(wide, {})) / deviation(), 3), {}));
  return extent / (1 + std::log2(count) +
                   std::log2(1 + std::fabs(skewness) /
                                     std::sqrt(6 * (count - 2) / ((count + 1) * (count + 3)))));
}

std::pair<double, double> outer_edges(const NodePtr& values, const Value& range) {
  std::pair<double, double> ends{0, 1};
  if (!range.is<None>()) {
    const std::vector<Value> given = items_of(range);
    if (given.size() != 2) throw Error("a range is two numbers, but this has {}", given.size());
    ends = {to_real(given[0]), to_real(given[1])};
  } else if (values->size() > 0) {
    const auto [low, high] = extremes_of(values);
    ends = {real_value(low), real_value(high)};
  }
  if (!std::isfinite(ends.first) || !std::isfinite(ends.second))
    throw Error("bins cannot span from {} to {}", ends.first, ends.second)
        .hint("give a finite range=, or leave such values out: x[isfinite(x)]");
  if (ends.first > ends.second)
    throw Error("the range from {} to {} runs backward", ends.first, ends.second);
  return ends.first == ends.second ? std::pair(ends.first - 0.5, ends.second + 0.5) : ends;
}

NodePtr bin_edges(const NodePtr& values, const Value& bins, const Value& range) {
  if (is_complex(values->dtype())) throw Error("complex numbers cannot be put in bins");
  if (has_items(bins)) {
    NodePtr edges = to_array(bins);
    if (edges->ndim() != 1 || edges->size() == 0 || ever_falls(edges))
      throw Error("the edges of bins must be a 1-D array that does not decrease");
    return edges;
  }
  const auto [low, high] = outer_edges(values, range);
  Index count = 1;
  if (const auto* rule = bins.as<std::string>()) {
    const NodePtr inside = selected(values, less_equal(low, values) & less_equal(values, high));
    const double width = inside->size() > 0 ? estimated_width(*rule, inside) : 0;
    if (width > 0)
      count = read_index(each(
          "ceil", (high - low) / (is_inexact(values->dtype()) ? width : std::max(width, 1.0))));
  } else if (count = to_index(bins); count < 1 || count == std::numeric_limits<Index>::max()) {
    throw Error("there cannot be {} bins", count);
  }
  // bfloat16 has too few digits for the edges of a hundred bins.
  const DType dtype =
      is_ml_float(values->dtype()) ? DType::float32 : inexact_dtype(values->dtype());
  const ArrayType type{dtype, {count + 1}};
  type.validate();
  require_memory_for(formatted("a histogram with {} bins", count), type.nbytes());
  // As in NumPy, a range that is given is divided in float64, and that of the values in their
  // dtype.
  const DType working = range.is<None>() ? dtype : DType::float64;
  NodePtr edges =
      cast(spaced_evenly(constant(low, working), constant(high, working), count + 1), dtype);
  if (exec::holds_anywhere(~less(0, differences(edges, 0))))
    throw Error("{} cannot tell {} apart between {} and {}", dtype, counted(count, "bin"), low,
                high);
  return edges;
}

NodePtr edges_argument(const Arguments& given, const NodePtr& values) {
  if (given["bins"].is<std::string>()) {
    given.choice("bins", "auto fd sturges sqrt rice scott doane");
    if (given.has("weights"))
      throw given.error("bins", "the number of bins cannot be estimated for weighted data");
  }
  return bin_edges(values, given["bins"], given["range"]);
}

/// Each value's weight, or 1.
NodePtr weights_argument(const Arguments& given, const Shape& shape) {
  if (!given.has("weights")) return constant(true, DType::int64);
  const NodePtr weights = given.array("weights");
  if (weights->shape() != shape)
    throw given.error("weights", "weights of shape {} do not fit values of shape {}",
                      weights->shape(), shape);
  return flattened(weights);
}

/// A column of coordinates and its edges for each axis.
NodePtr binned(const std::vector<NodePtr>& columns, const std::vector<NodePtr>& edges,
               const NodePtr& weights, bool as_density) {
  ArrayType type{DType::int64, {}};
  for (const NodePtr& along : edges) type.shape.push_back(along->size() - 1);
  type.validate();
  NodePtr flat;
  NodePtr is_inside;
  for (int axis = 0; axis < type.ndim(); ++axis) {
    const CurrentSpan outside_may_wrap({});
    const Index count = type.shape[axis];
    const NodePtr is_on_last_edge = equal(columns[axis], subscript(edges[axis], {Index{-1}}));
    const NodePtr bin =
        where(is_on_last_edge, count, insertion_points(edges[axis], columns[axis], Side::right)) -
        1;
    const NodePtr has_bin = less(cast(bin, DType::uint64), count);
    flat = flat ? flat * count + bin : bin;
    is_inside = is_inside ? is_inside & has_bin : has_bin;
  }
  // One more bin takes what is out of range or NaN.
  const NodePtr all =
      scatter_summed({type.size() + 1}, {{0}, {where(is_inside, flat, type.size())}}, weights);
  NodePtr totals = reshape(slice_along(all, 0, 0, type.size()), type.shape);
  if (!as_density) return totals;
  const NodePtr everything = reduce_sum(totals, {});
  for (int axis = 0; axis < type.ndim(); ++axis)
    totals =
        totals / along_axis(differences(in_double_precision(edges[axis]), 0), axis, totals->ndim());
  return totals / everything;
}

Value histogram(const Arguments& given) {
  const NodePtr values = (given.has("weights") ? flattened : flattened_as_stored)(given.array());
  const NodePtr edges = edges_argument(given, values);
  const NodePtr weights = weights_argument(given, given.array()->shape());
  const NodePtr totals = binned({values}, {edges}, weights, given.flag("density"));
  return tuple_of({given.flag("density") ? totals : cast(totals, weights->dtype()), edges});
}

/// The counts, and then the edges for each axis.
std::vector<NodePtr> histogram_of_columns(const Arguments& given,
                                          const std::vector<NodePtr>& columns, const Value& bins) {
  const auto for_each_axis = [&](std::string_view name, const Value& value) {
    std::vector<Value> items =
        has_items(value) ? items_of(value) : std::vector(columns.size(), value);
    if (items.size() != columns.size())
      throw given.error(name, "{} must have an item for each of {}", name,
                        counted(std::ssize(columns), "dimension"));
    return items;
  };
  const std::vector<Value> all_bins = for_each_axis("bins", bins);
  const std::vector<Value> ranges = for_each_axis("range", given["range"]);
  std::vector<NodePtr> results;
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    if (all_bins[axis].is<std::string>())
      throw given.error("bins", "only histogram can estimate the number of bins");
    const bool has_range = !ranges[axis].is<None>();
    results.push_back(bin_edges(has_range ? in_double_precision(columns[axis]) : columns[axis],
                                all_bins[axis], ranges[axis]));
  }
  results.insert(
      results.begin(),
      in_double_precision(binned(columns, results, weights_argument(given, columns[0]->shape()),
                                 given.flag("density"))));
  return results;
}

Value histogram2d(const Arguments& given) {
  const Value& bins = given["bins"];
  const NodePtr x = given.array_of_ndim("x", 1, 1);
  const NodePtr y = given.array_of_ndim("y", 1, 1);
  if (x->size() != y->size())
    throw Error("x has {}, but y has {}", counted(x->size(), "value"), y->size());
  const NodePtr columns = stack({x, y}, 0);
  return tuple_of_arrays(
      histogram_of_columns(given, to_arrays(columns),
                           has_items(bins) && length_of(bins) > 2 ? tuple_of({bins, bins}) : bins));
}

Value histogramdd(const Arguments& given) {
  const NodePtr sample = given.array_of_ndim({}, 1, 2);
  const NodePtr columns =
      given[{}].is<Sequence>() || sample->ndim() == 1 ? with_ndim(sample, 2) : transpose(sample);
  if (columns->length(0) < 1 || columns->length(0) > max_dimensions)
    throw given.error({}, "a histogram can have from 1 to {} dimensions, not {}", max_dimensions,
                      columns->length(0));
  const std::vector<NodePtr> results =
      histogram_of_columns(given, to_arrays(columns), given["bins"]);
  return tuple_of({results[0], list_of({results.begin() + 1, results.end()})});
}

Value bincount(const Arguments& given) {
  given.array_of_ndim({}, 1, 1);
  const NodePtr values = given.get({}, to_index_array);
  if (is_inexact(values->dtype()))
    throw given.error({}, "bincount needs integers, but this is of {}", values->dtype());
  Index length = given.count("minlength");
  if (values->size() > 0) {
    const auto [low, high] = extremes_of(values);
    if (integer_value(low) < 0)
      throw given.error({}, "bincount cannot count {}, which is negative",
                        integer_text(integer_value(low)));
    length = std::max(length, to_index(integer(integer_value(high) + 1)));
  }
  const NodePtr weights = weights_argument(given, values->shape());
  require_cast(weights->dtype(), DType::float64, Casting::safe);
  return scatter_summed({length}, {{0}, {cast(values, DType::int64)}},
                        given.has("weights") ? in_double_precision(weights) : weights);
}

Value digitize(const Arguments& given) {
  const NodePtr edges = given.array_of_ndim("bins", 1, 1);
  const NodePtr values = given.array();
  if (is_complex(promote(edges->dtype(), values->dtype())))
    throw Error("complex numbers cannot be put in bins");
  const Side side = given.flag("right") ? Side::left : Side::right;
  if (!ever_falls(edges)) return insertion_points(edges, values, side);
  if (ever_falls(reversed_along(edges, 0)))
    throw given.error("bins", "the edges of bins must only rise or only fall");
  return edges->size() - insertion_points(reversed_along(edges, 0), values, side);
}

}  // namespace

Builtins histogram_functions() {
  return {
      {"histogram", "a:paired, bins:array=10, range=None, density=False, weights:paired=None",
       "Counts and edges. `bins` is a number, the edges, or one of auto, fd, sturges, sqrt, rice, "
       "scott and doane.",
       "histogram([1, 2, 2, 5], 2)", histogram},
      {"histogram_bin_edges", "a, bins:array=10, range=None, weights:array=None",
       "The edges that `histogram` would use.", "histogram_bin_edges([1, 5], 4)",
       [](const Arguments& given) { return edges_argument(given, flattened(given.array())); }},
      {"histogram2d",
       "x:paired, y:paired, bins:array=10, range=None, density=False, weights:paired=None",
       "Counts of points, with x down and y across, and the edges for x and y.",
       "histogram2d([0, 1, 1], [0, 0, 2], 2)", histogram2d},
      {"histogramdd",
       "sample:paired, bins:array=10, range=None, density=False, weights:paired=None",
       "Counts of points, which are the rows of an array, and a list of edges.",
       "histogramdd(eye(2), 2)[0]", histogramdd},
      {"bincount", "x:paired, weights:paired=None, minlength=0",
       "How often each of 0, 1, 2, .. appears, or the sum of its weights.",
       "bincount([0, 2, 2, 3])", bincount},
      {"digitize", "x, bins:array, right=False",
       "The bin of each value: 0 before the first edge, 1 after it, and so on.",
       "digitize([0.2, 6.4, 3], [1, 3, 5])", digitize, Method::call_on_first},
  };
}

}  // namespace ndc::library
