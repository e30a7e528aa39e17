#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"
#include "engine/types/element_types.h"

namespace ndc::library {
namespace {

enum class Estimator : std::uint8_t {
  linear,
  midpoint,
  averaged_inverted_cdf,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
  lower,
  higher,
  nearest,
  inverted_cdf,
  closest_observation
};

constexpr std::string_view method_names =
    "linear midpoint averaged_inverted_cdf interpolated_inverted_cdf hazen weibull median_unbiased "
    "normal_unbiased lower higher nearest inverted_cdf closest_observation";

/// Where among `count` sorted values, from 0, the quantiles `q` lie. These are the definitions of
/// Hyndman and Fan.
NodePtr places_of(const NodePtr& q, const NodePtr& count, Estimator method) {
  const auto plotting_position = [&](double alpha, double beta) {
    return count * q + (alpha + q * (1 - alpha - beta)) - 1;
  };
  NodePtr linear = (count - 1) * q;
  const NodePtr steps = count * q - 1;
  switch (method) {
    case Estimator::linear: return linear;
    case Estimator::midpoint: return (each("floor", linear) + each("ceil", linear)) / 2;
    case Estimator::averaged_inverted_cdf:
      return (each("ceil", steps) + each("floor", steps) + 1) / 2;
    case Estimator::interpolated_inverted_cdf: return plotting_position(0, 1);
    case Estimator::hazen: return plotting_position(0.5, 0.5);
    case Estimator::weibull: return plotting_position(0, 0);
    case Estimator::median_unbiased: return plotting_position(1.0 / 3, 1.0 / 3);
    case Estimator::normal_unbiased: return plotting_position(0.375, 0.375);
    case Estimator::lower: return each("floor", linear);
    case Estimator::higher: return each("ceil", linear);
    case Estimator::nearest: return each("rint", linear);
    case Estimator::inverted_cdf: return each("ceil", steps);
    default: return each("rint", count * q) - 1;
  }
}

/// The rows whose quantiles are wanted.
class Sample {
 public:
  Sample(const Arguments& given, bool skips_nan) : skips_nan_(skips_nan) {
    const NodePtr array = given.array();
    if (is_text(array->dtype())) throw_undefined_for(array->dtype());
    const ReduceOptions options = reduce_options(given);
    const Axes reduced = reduced_axes(array->ndim(), options);
    Axes as_stored = stride_order(*array);
    std::erase_if(as_stored, [&](int axis) { return !contains(reduced, axis); });
    rows_ = merge_last(array, as_stored);
    result_shape_ = reduced_shape(array->shape(), options);
    const bool counts = skips_nan && has_nan(dtype());
    count_ = cast(counts ? reduce_sum(~each("isnan", rows_), along(-1, true))
                         : index_array({rows_->length(-1)}),
                  DType::float64);
  }

  DType dtype() const { return rows_->dtype(); }
  bool is_empty() const { return rows_->length(-1) == 0; }
  const NodePtr& count() const { return count_; }
  const Shape& result_shape() const { return result_shape_; }

  NodePtr within(const NodePtr& places) const {
    return each("maximum", each("minimum", places, count_ - 1), 0);
  }

  /// The values just below and above places that are within() the rows.
  std::array<NodePtr, 2> neighbours(const NodePtr& places) const {
    // A NaN sorts last.
    const NodePtr last =
        broadcast_to(within(count_), with_length(places->shape(), places->ndim() - 1, 1));
    const NodePtr found = at_ranks(
        rows_,
        cast(concatenate({each("floor", places), each("ceil", places), last}, -1), DType::int64));
    const Index width = places->length(-1);
    const NodePtr largest_value = slice_along(found, -1, -1);
    const auto part = [&](Index first) {
      const NodePtr values = slice_along(found, -1, first, first + width);
      return skips_nan_ ? values : where(each("isnan", largest_value), largest_value, values);
    };
    return {part(0), part(width)};
  }

 private:
  bool skips_nan_;
  NodePtr rows_;
  NodePtr count_;
  Shape result_shape_;
};

/// That of a value between two of that dtype.
DType dtype_of_middle(DType dtype) { return is_time(dtype) ? dtype : inexact_dtype(dtype); }

Value median(const Arguments& given, bool skips_nan) {
  const Sample sample(given, skips_nan);
  const DType dtype = dtype_of_middle(sample.dtype());
  if (sample.is_empty()) return full({dtype, sample.result_shape()}, not_a_number);
  const auto [low, high] = sample.neighbours(sample.within((sample.count() - 1) / 2));
  if (is_time(dtype)) return reshape(low + (high - low) / 2, sample.result_shape());
  return reshape(cast(where(equal(low, high), low, (in_double_precision(low) + high) / 2), dtype),
                 sample.result_shape());
}

Value quantile(const Arguments& given, double whole, bool skips_nan) {
  const Sample sample(given, skips_nan);
  const auto method = static_cast<Estimator>(given.choice("method", method_names));
  const NodePtr asked = given.array("q");
  if (is_complex(sample.dtype()) || is_complex(asked->dtype()))
    throw Error("complex numbers have no quantiles");
  if (exec::holds_anywhere(~(less_equal(0, asked) & less_equal(asked, whole))))
    throw given.error("q", "q must be from 0 to {}", whole);

  const Shape shape = followed_by(asked->shape(), sample.result_shape());
  const bool selects_element =
      method >= Estimator::lower ||
      (method == Estimator::linear && whole == 1 && is_integral(asked->dtype()));
  const DType dtype = selects_element || is_time(sample.dtype()) ? sample.dtype()
                      : given["q"].is<Number>()
                          ? inexact_dtype(sample.dtype())
                          : promote(sample.dtype(), inexact_dtype(asked->dtype()));
  if (sample.is_empty() && skips_nan) return full({dtype_of_middle(dtype), shape}, not_a_number);
  if (sample.is_empty())
    throw Error("{} of no elements: the array has shape {}", given.function_name(),
                given.array()->shape());

  const NodePtr places = sample.within(
      places_of(in_double_precision(flattened(asked)) / whole, sample.count(), method));
  auto [result, high] = sample.neighbours(places);
  if (!selects_element) {
    // From the nearer end, so that the result is monotonic in q. Equal infinities have no gap.
    const NodePtr share = places - each("floor", places);
    const NodePtr gap = (is_time(dtype) ? high : in_double_precision(high)) - result;
    result = where(equal(result, high), result,
                   where(less(share, 0.5), result + gap * share, high - gap * (1 - share)));
  }
  return reshape(move_axis(cast(result, dtype), -1, 0), shape);
}

}  // namespace

Builtins quantile_functions() {
  constexpr std::string_view middle =
      "a, axis=None, out=None, overwrite_input=False, keepdims=False";
  constexpr std::string_view any =
      "a, q:array, axis=None, out=None, overwrite_input=False, method='linear', keepdims=False";
  Builtins functions{
      {"median", middle, "The middle value, or the mean of the two.", "median([1, 9, 2, 3])",
       [](const Arguments& given) { return median(given, false); }, Method::reduce,
       Traits{.is_average = true, .is_xarray_call = names_dimensions_in_method}},
      {"quantile", any,
       "The values below which fractions `q` of the elements lie, by any of NumPy's 13 methods.",
       "quantile([1, 2, 3, 4], [0.25, 0.5])",
       [](const Arguments& given) { return quantile(given, 1, false); }, Method::reduce,
       Traits{.is_xarray_call = names_dimensions_in_method}},
      {"percentile", any, "`quantile`, with `q` from 0 to 100.",
       "percentile([1, 2, 3, 4], 40, method='nearest')",
       [](const Arguments& given) { return quantile(given, 100, false); }},
      {"nanmedian", middle, "`median`, without NaNs.", "nanmedian([1, nan, 2, 9])",
       [](const Arguments& given) { return median(given, true); }, Method::reduce,
       Traits{.is_average = true}},
      {"nanquantile", any, "`quantile`, without NaNs.", "nanquantile([1, nan, 3], 0.25)",
       [](const Arguments& given) { return quantile(given, 1, true); }},
      {"nanpercentile", any, "`percentile`, without NaNs.", "nanpercentile([1, nan, 3], 25)",
       [](const Arguments& given) { return quantile(given, 100, true); }},
  };
  for (Builtin& function : functions) function.traits.keeps_quantity = always;
  return all_with(Method::reduce, std::move(functions));
}

}  // namespace ndc::library
