#include <cmath>
#include <numbers>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

Overlapping mode_of(const Arguments& given) {
  return static_cast<Overlapping>(given.choice("mode", "full same valid"));
}

Value correlate(const Arguments& given) {
  const NodePtr a = given.array_of_ndim("a", 1, 1);
  const NodePtr v = conjugated(given.array_of_ndim("v", 1, 1));
  // NumPy centres the mode 'same' from the longer operand's side.
  if (v->size() > a->size())
    return reversed_along(convolved(v, reversed_along(a, 0), mode_of(given)), 0);
  return convolved(a, reversed_along(v, 0), mode_of(given));
}

Value interp(const Arguments& given) {
  NodePtr x = given.array("x", DType::float64);
  NodePtr points = cast(given.array_of_ndim("xp", 1, 1), DType::float64);
  NodePtr values = in_double_precision(given.array("fp"));
  if (points->size() == 0 || values->shape() != points->shape())
    throw Error("xp of shape {} and fp of shape {} are not the same number of points",
                points->shape(), values->shape());
  if (given.has("period")) {
    const double period = std::fabs(given.real("period"));
    if (period == 0) throw given.error("period", "the period cannot be zero");
    // One more point on either side closes the circle.
    const NodePtr turns = counting(points->size() + 2) - 1;
    const NodePtr order = indexed(sorting_positions(points % period), {turns % points->size()});
    x = x % period;
    values = indexed(values, {order});
    points =
        indexed(points % period, {order}) + each("floor_divide", turns, points->size()) * period;
  } else if (ever_falls(points)) {
    warn(given.find("xp")->span, [] {
      return Error("xp is not in ascending order, so the result means nothing")
          .hint("sort xp and fp by argsort(xp)");
    });
  }
  const auto beyond = [&](std::string_view side, Index end) {
    return given.has(side) && !given.has("period") ? given.array(side, values->dtype())
                                                   : subscript(values, {end});
  };
  const NodePtr slopes = zero_padded(differences(values, 0) / differences(points, 0), 0, 0, 1);
  const Indices before{
      {0}, {materialized(each("maximum", insertion_points(points, x, Side::right) - 1, 0))}};
  const NodePtr offset = x - gather(points, before);
  const NodePtr base = gather(values, before);
  // Beside an infinity the slope is of no use, and the line is that infinity all along.
  const NodePtr sums =
      zero_padded(slice_along(values, 0, 1) + slice_along(values, 0, 0, -1), 0, 0, 1);
  NodePtr between = gather(slopes, before) * offset + base;
  if (exec::holds_anywhere(each("isinf", values)))
    between = where(each("isinf", base), gather(sums, before), between);
  between = where(equal(offset, 0), base, where(each("isnan", x), x, between));
  return where(less(x, subscript(points, {Index{0}})), beyond("left", 0),
               where(less(subscript(points, {Index{-1}}), x), beyond("right", -1), between));
}

/// From -1 to 1, for each point of a window.
NodePtr window_positions(const Arguments& given) {
  const Index count = std::max<Index>(given.index("M"), 0);
  return (2.0 * counting(count) - (count - 1)) / std::max<Index>(count - 1, 1);
}

NodePtr window_cosine(const Arguments& given, int harmonic) {
  return each("cos", harmonic * std::numbers::pi * window_positions(given));
}

}  // namespace

Builtins signal_functions() {
  return {
      {"convolve", "a, v:array, mode='full'",
       "The convolution of two vectors. The modes are full, same and valid.",
       "convolve([1, 2, 3], [1, 1])",
       [](const Arguments& given) {
         return convolved(given.vector("a"), given.vector("v"), mode_of(given));
       }},
      {"correlate", "a, v:array, mode='valid'",
       "Sums of products with the conjugate of `v`, as it slides along `a`.",
       "correlate([1, 2, 3], [1, 10])", correlate},
      {"interp", "x, xp:paired, fp:paired, left=None, right=None, period=None",
       "Linear interpolation between points, whose `xp` ascend.",
       "interp([0, 1.5], [1, 2], [10, 20])", interp, Method::call_on_first,
       Traits{.is_xarray_call = has_dimension_keywords}},
      {"hanning", "M", "The Hann window.", "hanning(5)",
       [](const Arguments& given) { return 0.5 + 0.5 * window_cosine(given, 1); }},
      {"hamming", "M", "The Hamming window.", "hamming(3)",
       [](const Arguments& given) { return 0.54 + 0.46 * window_cosine(given, 1); }},
      {"blackman", "M", "The Blackman window.", "blackman(5)[1:4]",
       [](const Arguments& given) {
         return 0.42 + 0.5 * window_cosine(given, 1) + 0.08 * window_cosine(given, 2);
       }},
      {"bartlett", "M", "The triangular window.", "bartlett(5)",
       [](const Arguments& given) { return 1 - each("absolute", window_positions(given)); }},
      {"kaiser", "M, beta", "The Kaiser window.", "kaiser(3, 2)",
       [](const Arguments& given) {
         const NodePtr beta = given.array("beta", DType::float64);
         return each("i0", beta * each("sqrt", 1 - each("square", window_positions(given)))) /
                each("i0", beta);
       }},
  };
}

}  // namespace ndc::library
