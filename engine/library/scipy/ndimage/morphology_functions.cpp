#include <cmath>
#include <numeric>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/images/distance_transform.h"
#include "engine/algorithms/images/label.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/ndimage/arguments.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library::ndimage {
namespace {

NodePtr mask_input(const Arguments& given) { return cast(real_input(given), DType::boolean); }

NodePtr structure_argument(const Arguments& given, const Axes& axes, int ndim) {
  const NodePtr structure = given.has("structure") ? cast(given.array("structure"), DType::boolean)
                                                   : binary_structure(std::ssize(axes), 1);
  return over_axes(given, "structure", structure, axes, ndim);
}

bool is_symmetric(const NodePtr& structure) {
  const NodePtr flat = flattened(structure);
  return !exec::holds_anywhere(not_equal(flat, reversed_along(flat, 0)));
}

/// Erosions or dilations by the arguments `structure` and `origin`.
class Morphology {
 public:
  Morphology(const Arguments& given, const NodePtr& array, bool border)
      : structure_(structure_argument(given, chosen_axes(given, array), array->ndim())),
        window_(window_of(given, structure_->shape(), chosen_axes(given, array))),
        footprint_(footprint_of(structure_)) {
    window_.boundary = Boundary::constant;
    window_.fill = border ? 1 : 0;
  }

  NodePtr once(const NodePtr& array, bool dilates) const {
    if (footprint_.empty()) return full(array->type(), !dilates);
    if (!dilates) return window_extremes(array, window_, footprint_, "minimum", DType::boolean);
    Footprint reversed = footprint_;
    for (Index& position : reversed) position = structure_->size() - 1 - position;
    return window_extremes(array, reversed_window(window_), reversed, "maximum", DType::boolean);
  }

  /// Only where the mask, if any, is true. With no `iterations`, it goes on until nothing changes.
  NodePtr repeated(NodePtr array, bool dilates, Index iterations, const NodePtr& mask) const {
    constexpr Index steps_per_pass = 8;
    if (iterations < 1 && dilates && mask && spreads_to_neighbours()) return flooded(array, mask);
    // With its own element in the structure, each step only adds or only removes.
    if (iterations < 1 && !has_centre())
      throw Error("with this structure the steps may never end")
          .hint("include the element that the origin falls on")
          .uncatchable();
    for (Index done = 1;; ++done) {
      const NodePtr before = array;
      array = mask ? where(mask, once(array, dilates), array) : once(array, dilates);
      if (done == iterations) return array;
      // Under a mask each step reads the last twice, which a chain of them would compound.
      if (!mask && done % steps_per_pass != 0) continue;
      exec::materialize(array);
      if (!exec::holds_anywhere(not_equal(array, before))) return array;
    }
  }

 private:
  bool has_centre() const {
    const Strides strides = c_strides(window_.shape, 1);
    return std::ranges::binary_search(
        footprint_,
        std::inner_product(strides.begin(), strides.end(), window_.before.begin(), Index{0}));
  }

  bool spreads_to_neighbours() const {
    return has_centre() && window_.before == reversed_window(window_).before &&
           std::ranges::all_of(window_.shape, [](Index length) { return length <= 3; }) &&
           is_symmetric(structure_);
  }

  /// The seeds, and the components of the mask that touch them or a border that is true.
  NodePtr flooded(const NodePtr& seeds, const NodePtr& mask) const {
    const auto [labels, count] = connected_components(mask, steps_of(structure_));
    const NodePtr reached = cast(selected(labels, mask & once(seeds, true)), DType::int64);
    const NodePtr is_reached = scatter_assigned(zeros({DType::boolean, {read_index(count) + 1}}),
                                                {{0}, {reached}}, constant(true, DType::boolean));
    return seeds | gather_rows(is_reached, cast(labels, DType::int64));
  }

  NodePtr structure_;
  Window window_;
  Footprint footprint_;
};

template <bool... Dilates>
Value binary_morphology(const Arguments& given) {
  NodePtr array = mask_input(given);
  const NodePtr mask = given.has("mask") ? cast(given.array("mask"), DType::boolean) : nullptr;
  if (mask && mask->shape() != array->shape())
    throw bad_argument(given, "mask", "the mask has shape {}, but the input has {}", mask->shape(),
                       array->shape());
  const Morphology morphology(given, array, given.flag("border_value"));
  const Index iterations = given.optional("iterations", to_index).value_or(0);
  for (const bool dilates : {Dilates...})
    array = morphology.repeated(array, dilates, iterations, mask);
  return written_to_output(given, array);
}

Value fill_holes(const Arguments& given) {
  const NodePtr array = mask_input(given);
  return written_to_output(
      given, ~Morphology(given, array, true).repeated(zeros(array->type()), true, 0, ~array));
}

Value label(const Arguments& given) {
  const NodePtr mask = mask_input(given);
  const NodePtr structure = structure_argument(given, c_order(mask->ndim()), mask->ndim());
  if (structure->shape() != Shape(mask->ndim(), 3) || !is_symmetric(structure))
    throw given.error("structure",
                      "the structure must be symmetric, with a length of 3 on each axis");
  const Components found = connected_components(mask, steps_of(structure));
  const Index count = read_index(found.count);
  const DType dtype = output_dtype(given, found.labels->dtype());
  const int digits = dtype == DType::boolean ? 1 : info_of(dtype).digits;
  if (count > (Int128{1} << digits) - (is_inexact(dtype) ? 0 : 1))
    throw bad_argument(given, "output", "{} cannot hold {} labels", dtype, count);
  const Value labels = written_to_output(given, cast(found.labels, dtype));
  return given["output"].is<NodePtr>() ? integer(count) : tuple_of({labels, integer(count)});
}

Value distance_transform(const Arguments& given) {
  const NodePtr mask = with_ndim(cast(numbers_argument(given), DType::boolean), 1);
  const bool with_distances = given.flag("return_distances");
  const bool with_indices = given.flag("return_indices");
  if (!with_distances && !with_indices)
    throw bad_argument(given, "return_distances", "ask for distances, indices or both");
  const std::vector<double> spacing =
      per_axis(given, "sampling", mask->ndim(), [](const Value& step) {
        const double length = step.is<None>() ? 1 : std::abs(to_real(step));
        if (!(length > 0) || std::isinf(length)) throw Error("sampling cannot be {}", length);
        return length;
      });
  const NearestZeros found = nearest_zeros(mask, spacing, with_indices);
  std::vector<NodePtr> results;
  if (with_distances) results.push_back(each("sqrt", found.squared_distances));
  if (with_indices) {
    results.push_back(where(each("isinf", found.squared_distances), -1,
                            cast(stack(found.positions, 0), DType::int32)));
  }
  return one_or_tuple(results);
}

}  // namespace

Builtins morphology_functions() {
  constexpr std::string_view one_step =
      "input, structure:array=None, iterations=1, mask:aligned=None, output:array=None, "
      "border_value=0, origin=0, brute_force=False, *, axes:axis=None";
  constexpr std::string_view two_steps =
      "input, structure:array=None, iterations=1, output:array=None, origin=0, mask:aligned=None, "
      "border_value=0, brute_force=False, *, axes:axis=None";
  Builtins functions = all_with(
      Method::accumulate,
      {
          {"ndimage.binary_erosion", one_step,
           "Keeps the elements around which the structure is all true. By default that is a cross. "
           "With `iterations=0` it goes on until nothing changes.",
           "ndimage.binary_erosion([0, 1, 1, 1, 0])", binary_morphology<false>},
          {"ndimage.binary_dilation", one_step, "Grows each true element to the structure.",
           "ndimage.binary_dilation([0, 0, 1, 0, 0])", binary_morphology<true>},
          {"ndimage.binary_opening", two_steps,
           "An erosion and then a dilation, which removes specks.",
           "ndimage.binary_opening([1, 0, 1, 1, 1])", binary_morphology<false, true>},
          {"ndimage.binary_closing", two_steps,
           "A dilation and then an erosion, which closes cracks.",
           "ndimage.binary_closing([0, 1, 0, 1, 0])", binary_morphology<true, false>},
          {"ndimage.binary_propagation",
           "input, structure:array=None, mask:aligned=None, output:array=None, border_value=0, "
           "origin=0, *, axes:axis=None",
           "Dilates within the mask until nothing changes.",
           "ndimage.binary_propagation([1, 0, 0, 0], mask=[1, 1, 0, 1])", binary_morphology<true>},
          {"ndimage.binary_fill_holes",
           "input, structure:array=None, output:array=None, origin=0, *, axes:axis=None",
           "Fills what cannot be reached from the edges.",
           "ndimage.binary_fill_holes([0, 1, 0, 0, 1])", fill_holes},
          {"ndimage.label", "input, structure:array=None, output:array=None",
           "Numbers the connected objects from 1, and counts them. Those that touch only at a "
           "corner are apart, unless the structure says otherwise.",
           "ndimage.label([1, 1, 0, 1])", label},
          {"ndimage.distance_transform_edt",
           "input, sampling=None, return_distances=True, return_indices=False",
           "The distance from each element to the nearest zero.",
           "ndimage.distance_transform_edt([0, 1, 1, 1, 0])", distance_transform},
      });
  functions.push_back(
      {"ndimage.generate_binary_structure", "rank, connectivity",
       "The neighbours that are a step away along up to `connectivity` of `rank` axes.",
       "ndimage.generate_binary_structure(1, 1)", [](const Arguments& given) {
         return binary_structure(given.index("rank"), given.index("connectivity"));
       }});
  return functions;
}

}  // namespace ndc::library::ndimage
