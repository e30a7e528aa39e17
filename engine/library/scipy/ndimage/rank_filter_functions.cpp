#include <cmath>
#include <numeric>

#include "engine/base/warnings.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/ndimage/arguments.h"
#include "engine/library/table.h"

namespace ndc::library::ndimage {
namespace {

Shape size_argument(const Arguments& given, const Axes& axes) {
  if (has_items(given["size"]) && given.array("size")->ndim() > 1)
    throw bad_argument(given, "size", "size takes lengths").hint("give a mask as footprint=");
  return per_axis(given, "size", axes.size(), to_index);
}

/// From `footprint`, or else all of `structure` or of `size`, with the array's axes.
NodePtr footprint_argument(const Arguments& given, const Axes& axes, int ndim) {
  if (given.has("size") && (given.has("footprint") || given.has("structure")))
    warn(given.find("size")->span,
         [] { return Error("size is not used, since a footprint or a structure is given"); });
  if (given.has("footprint"))
    return over_axes(given, "footprint", given.array("footprint"), axes, ndim);
  if (!given.has("structure") && !given.has("size"))
    throw bad_argument(given, "size", "{} needs a size or a footprint", given.function_name());
  const std::string_view parameter = given.has("structure") ? "structure" : "size";
  const Shape shape =
      given.has("structure") ? given.array("structure")->shape() : size_argument(given, axes);
  return over_axes(given, parameter, full({DType::boolean, shape}, true), axes, ndim);
}

/// With the lengths along each of `axes`.
NodePtr box_extremes(const Arguments& given, NodePtr array, const Axes& axes, const Shape& lengths,
                     Extreme extreme, DType result) {
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (lengths[index] < (given.has("axis") ? 1 : 0))
      throw bad_argument(given, "size", "size must be positive, but is {}", lengths[index]);
    if (lengths[index] <= 1) continue;
    const Window window = window_along(given, array->ndim(), axes, index, lengths[index]);
    Footprint all(lengths[index]);
    std::iota(all.begin(), all.end(), 0);
    array = window_extremes(array, extreme == Extreme::dilation ? reversed_window(window) : window,
                            all, extreme == Extreme::minimum ? "minimum" : "maximum", result);
  }
  return cast(array, result);
}

template <Extreme... Steps>
NodePtr after_extremes(const Arguments& given) {
  NodePtr array = real_input(given);
  std::size_t left = sizeof...(Steps);
  for (const Extreme extreme : {Steps...}) {
    array = extreme_filter(given, array, extreme,
                           --left == 0 ? output_dtype(given, array->dtype()) : array->dtype());
  }
  return array;
}

template <Extreme... Steps>
Value extremes(const Arguments& given) {
  return written_to_output(given, after_extremes<Steps...>(given));
}

Value difference(const Arguments& given, const NodePtr& larger, const NodePtr& smaller) {
  const bool are_bools = larger->dtype() == DType::boolean && smaller->dtype() == DType::boolean;
  return written_to_output(given, cast(are_bools ? not_equal(larger, smaller) : larger - smaller,
                                       output_dtype(given, given.array()->dtype())));
}

Value ranked(const Arguments& given) {
  const NodePtr input = real_input(given);
  const Axes axes = chosen_axes(given, input);
  const NodePtr mask = footprint_argument(given, axes, input->ndim());
  const Window window = window_of(given, mask->shape(), axes);
  const Footprint footprint = footprint_of(mask);
  const Index count = std::ssize(footprint);
  Index rank = given.has("rank") ? given.index("rank") : count / 2;
  if (given.has("percentile")) {
    double percent = given.real("percentile");
    if (!(std::abs(percent) <= 100))
      throw bad_argument(given, "percentile", "percentile must be from -100 to 100");
    if (percent < 0) percent += 100;
    rank = std::min(static_cast<Index>(static_cast<double>(count) * percent / 100), count - 1);
  }
  if (rank < -count || rank >= count)
    throw bad_argument(given, "rank", "a footprint of {} has no rank {}", counted(count, "element"),
                       rank);
  return written_to_output(given,
                           window_ranks(input, window, footprint, rank < 0 ? rank + count : rank,
                                        output_dtype(given, input->dtype())));
}

}  // namespace

NodePtr extreme_filter(const Arguments& given, NodePtr array, Extreme extreme, DType result) {
  const int ndim = array->ndim();
  const Axes axes = chosen_axes(given, array);
  if (given.has("size") && !given.has("footprint") && !given.has("structure"))
    return box_extremes(given, std::move(array), axes, size_argument(given, axes), extreme, result);
  const NodePtr mask = footprint_argument(given, axes, ndim);
  Footprint footprint = footprint_of(mask);
  if (footprint.empty()) throw given.error("footprint", "the footprint is all zeros");
  if (std::ssize(footprint) == mask->size() && !given.has("structure"))
    return box_extremes(given, std::move(array), axes, given.array("footprint")->shape(), extreme,
                        result);

  Window window = window_of(given, mask->shape(), axes);
  std::vector<double> heights;
  if (given.has("structure")) {
    const NodePtr structure = over_axes(given, "structure", given.array("structure"), axes, ndim);
    if (structure->shape() != mask->shape())
      throw bad_argument(given, "structure", "the structure and the footprint differ in shape");
    const std::vector<double> all = read_window(structure);
    for (const Index position : footprint)
      heights.push_back(extreme == Extreme::minimum ? -all[position] : all[position]);
  }
  if (extreme == Extreme::dilation) {
    window = reversed_window(window);
    for (Index& position : footprint) position = mask->size() - 1 - position;
  }
  return window_extremes(array, window, footprint,
                         extreme == Extreme::minimum ? "minimum" : "maximum", result, heights);
}

Builtins rank_filter_functions() {
  static constexpr Extreme erosion = Extreme::minimum;
  static constexpr Extreme dilation = Extreme::dilation;
  constexpr std::string_view over_footprint =
      "input, size=None, footprint:array=None, output:array=None, mode='reflect', cval=0.0, "
      "origin=0, *, axes:axis=None";
  constexpr std::string_view along_axis =
      "input, size, axis=-1, output:array=None, mode='reflect', cval=0.0, origin=0";
  constexpr std::string_view grey =
      "input, size=None, footprint:array=None, structure:array=None, output:array=None, "
      "mode='reflect', cval=0.0, origin=0, *, axes:axis=None";
  Builtins functions{
      {"ndimage.median_filter", over_footprint,
       "The median of a box, or of a footprint, around each element.",
       "ndimage.median_filter([1, 9, 2, 3], 3)", ranked},
      {"ndimage.percentile_filter",
       "input, percentile, size=None, footprint:array=None, output:array=None, mode='reflect', "
       "cval=0.0, origin=0, *, axes:axis=None",
       "The same for any percentile.", "ndimage.percentile_filter([1, 9, 2, 3], 20, 3)", ranked},
      {"ndimage.rank_filter",
       "input, rank, size=None, footprint:array=None, output:array=None, mode='reflect', cval=0.0, "
       "origin=0, *, axes:axis=None",
       "The same for the value at any place in sorted order.",
       "ndimage.rank_filter([1, 9, 2, 3], -1, 3)", ranked},
      {"ndimage.minimum_filter", over_footprint, "The least value around each element.",
       "ndimage.minimum_filter([1, 9, 2, 3], 3)", extremes<Extreme::minimum>},
      {"ndimage.maximum_filter", over_footprint, "The greatest value around each element.",
       "ndimage.maximum_filter([1, 9, 2, 3], 3)", extremes<Extreme::maximum>},
      {"ndimage.minimum_filter1d", along_axis, "`ndimage.minimum_filter` along one axis.",
       "ndimage.minimum_filter1d([1, 9, 2, 3], 2)", extremes<Extreme::minimum>},
      {"ndimage.maximum_filter1d", along_axis, "`ndimage.maximum_filter` along one axis.",
       "ndimage.maximum_filter1d([1, 9, 2, 3], 2)", extremes<Extreme::maximum>},
      {"ndimage.grey_erosion", grey, "The least value around each element, less `structure`.",
       "ndimage.grey_erosion([1, 9, 2, 3], 3)", extremes<erosion>},
      {"ndimage.grey_dilation", grey, "The greatest value around each element, plus `structure`.",
       "ndimage.grey_dilation([1, 9, 2, 3], 3)", extremes<dilation>},
      {"ndimage.grey_opening", grey, "An erosion and then a dilation, which removes small peaks.",
       "ndimage.grey_opening([1, 9, 2, 3], 3)", extremes<erosion, dilation>},
      {"ndimage.grey_closing", grey, "A dilation and then an erosion, which fills small pits.",
       "ndimage.grey_closing([1, 9, 2, 3], 3)", extremes<dilation, erosion>},
      {"ndimage.white_tophat", grey,
       "What an opening removes: small peaks, without the background.",
       "ndimage.white_tophat([1, 9, 2, 3], 3)",
       [](const Arguments& given) {
         return difference(given, given.array(), after_extremes<erosion, dilation>(given));
       }},
      {"ndimage.black_tophat", grey, "What a closing adds.",
       "ndimage.black_tophat([1, 9, 2, 3], 3)",
       [](const Arguments& given) {
         return difference(given, after_extremes<dilation, erosion>(given), given.array());
       }},
      {"ndimage.morphological_gradient", grey, "The dilation less the erosion.",
       "ndimage.morphological_gradient([1, 9, 2, 3], 3)",
       [](const Arguments& given) {
         return difference(given, after_extremes<dilation>(given), after_extremes<erosion>(given));
       }},
      {"ndimage.morphological_laplace", grey, "The dilation and the erosion, less twice the input.",
       "ndimage.morphological_laplace([1, 9, 2, 3], 3)",
       [](const Arguments& given) {
         return difference(given, after_extremes<dilation>(given) - given.array(),
                           given.array() - after_extremes<erosion>(given));
       }},
  };
  for (Builtin& function : functions) function.traits.keeps_quantity = always;
  return all_with(Method::accumulate, std::move(functions));
}

}  // namespace ndc::library::ndimage
