#include <cmath>
#include <numbers>

#include "engine/algorithms/images/splines.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/ndimage/arguments.h"
#include "engine/library/table.h"
#include "engine/types/scalar.h"

// Coordinates are worked out in SciPy's order of operations, since their last bit decides whether a
// point at the edge is inside.

namespace ndc::library::ndimage {
namespace {

Spline spline_argument(const Arguments& given) {
  const Index order = given.index("order");
  if (order < 0 || order > highest_spline_order)
    throw bad_argument(given, "order", "order must be from 0 to {}", highest_spline_order);
  const Boundary boundary = given.get("mode", to_boundary);
  const std::string& mode = to_string(given["mode"]);
  return {static_cast<int>(order), boundary, mode != "constant" && mode != "wrap"};
}

/// Integers are rounded, halves away from zero, and stop at the ends of their range.
NodePtr in_result_dtype(const NodePtr& values, DType result, bool is_bool) {
  if (is_inexact(result) || is_bool) return cast(values, result);
  const double top = std::nextafter(static_cast<double>(highest(result) + 1), 0.0);
  return cast(
      clipped(values + each("copysign", 0.5, values), static_cast<double>(lowest(result)), top),
      result);
}

/// The input at those coordinates, by splines along `axes`.
Value resampled(const Arguments& given, const Axes& axes, std::vector<NodePtr> coordinates,
                bool are_local = true) {
  const NodePtr input = numbers_argument(given);
  if (input->size() == 0 && broadcast_together(coordinates)[0]->size() > 0)
    throw Error("an empty array cannot be interpolated");
  Spline spline = spline_argument(given);
  const bool filters = given.flag("prefilter") && spline.order > 1;
  // The recursion has no form for two boundaries, so SciPy adds a margin in the input's dtype.
  const bool pads = filters && spline.extends_grid &&
                    (spline.boundary == Boundary::nearest || spline.boundary == Boundary::constant);
  Shape margins(input->ndim(), 0);
  for (const int axis : pads ? axes : Axes())
    coordinates[axis] = coordinates[axis] + (margins[axis] = 12);
  const bool is_bool = output_dtype(given, input->dtype()) == DType::boolean;
  const auto interpolate = [&](NodePtr array, double fill, DType result) {
    // In the other modes, only a point that is nowhere gets the fill.
    spline.fill = spline.boundary == Boundary::constant || !is_inexact(result) ? fill : NAN;
    const double margin = is_inexact(array->dtype()) ? fill : std::trunc(fill);
    if (pads) array = extended(array, margins, spline.boundary, margin);
    for (const int axis : filters ? axes : Axes()) array = spline_coefficients(array, axis, spline);
    return in_result_dtype(spline_values(array, axes, coordinates, spline, are_local), result,
                           is_bool);
  };
  return written_to_output(given, filtered_by_parts(given, input, interpolate));
}

int rank_of_input(const Arguments& given) {
  if (given.array()->ndim() == 0)
    throw bad_argument(given, {}, "{} needs an array with at least one axis",
                       given.function_name());
  return given.array()->ndim();
}

NodePtr positions_along(int axis, const Shape& shape) {
  return cast(counting_along(axis, shape), DType::float64);
}

Value shift(const Arguments& given) {
  const int ndim = rank_of_input(given);
  const std::vector<double> shifts = per_axis(given, "shift", ndim, to_real);
  std::vector<NodePtr> coordinates;
  coordinates.reserve(ndim);
  for (int axis = 0; axis < ndim; ++axis)
    coordinates.push_back(positions_along(axis, given.array()->shape()) - shifts[axis]);
  return resampled(given, c_order(ndim), coordinates);
}

Value zoom(const Arguments& given) {
  const int ndim = rank_of_input(given);
  const NodePtr input = numbers_argument(given);
  const std::vector<double> factors = per_axis(given, "zoom", ndim, to_real);
  if (spline_argument(given); given.flag("prefilter") && std::ranges::count(factors, 1) == ndim)
    return written_to_output(given, cast(input, output_dtype(given, input->dtype())));
  Shape shape;
  for (int axis = 0; axis < ndim; ++axis) {
    const double length = std::nearbyint(static_cast<double>(input->length(axis)) * factors[axis]);
    if (!(length >= 0 && length < 0x1p62))
      throw given.error("zoom", "a zoom of {} gives no possible length", factors[axis]);
    shape.push_back(static_cast<Index>(length));
  }
  // On a grid the outer edges of the pixels stay where they are, and otherwise their centres.
  const bool is_grid = given.flag("grid_mode");
  std::vector<NodePtr> coordinates;
  for (int axis = 0; axis < ndim; ++axis) {
    const Index steps = shape[axis] - (is_grid ? 0 : 1);
    const double scale = steps == 0 ? 1
                                    : static_cast<double>(input->length(axis) - (is_grid ? 0 : 1)) /
                                          static_cast<double>(steps);
    const NodePtr positions = positions_along(axis, shape);
    coordinates.push_back(is_grid ? (positions + 0.5) * scale - 0.5 : positions * scale);
  }
  return resampled(given, c_order(ndim), coordinates);
}

/// `offset` plus the sum of the result's positions along `axes` times `factors`.
NodePtr affine_coordinate(double offset, const double* factors, const Axes& axes,
                          const Shape& shape) {
  NodePtr coordinate = constant(offset, DType::float64);
  for (const int axis : axes) coordinate = coordinate + positions_along(axis, shape) * *factors++;
  return coordinate;
}

Value affine_transform(const Arguments& given) {
  const int ndim = rank_of_input(given);
  const auto* output = given["output"].as<NodePtr>();
  const Shape shape =
      given.optional("output_shape", to_indices)
          .value_or(output != nullptr ? (*output)->shape() : given.array()->shape());
  const Shape sides = given.array("matrix")->shape();
  const Index columns = std::ssize(shape);
  const bool has_offsets = sides == Shape{ndim, ndim + 1} || sides == Shape{ndim + 1, ndim + 1};
  const bool is_diagonal = sides == Shape{ndim};
  if (columns == 0 ||
      (has_offsets || is_diagonal ? columns != ndim : sides != Shape{ndim, columns}))
    throw bad_argument(given, "matrix", "a matrix of shape {} does not lead from {} to {} axes",
                       sides, columns, ndim);
  const std::vector<double> matrix = read_window(given.array("matrix"));
  if (has_offsets && sides[0] > ndim &&
      (matrix.back() != 1 || std::count(matrix.end() - ndim - 1, matrix.end(), 0) != ndim))
    throw given.error("matrix", "the last row of a homogeneous matrix must be zeros and then 1");
  const std::vector<double> offsets = per_axis(given, "offset", ndim, to_real);
  std::vector<NodePtr> coordinates;
  for (int axis = 0; axis < ndim; ++axis) {
    const double* const row = &matrix[axis * (is_diagonal ? 1 : sides[1])];
    coordinates.push_back(
        is_diagonal && *row != 0
            ? (positions_along(axis, shape) + offsets[axis] / *row) * *row
            : affine_coordinate(has_offsets ? row[ndim] : offsets[axis], row,
                                is_diagonal ? Axes{axis} : c_order(static_cast<int>(columns)),
                                shape));
  }
  return resampled(given, c_order(ndim), coordinates);
}

/// The cosine and the sine, which are exact at quarter turns. At odd eighths they are rounded as
/// SciPy's are, since that decides which of two equally near elements `order=0` takes.
std::pair<double, double> direction_of(double degrees) {
  degrees = std::fmod(degrees, 360);
  long quarters = std::lround(degrees / 90);
  const long double rest =
      (degrees - 90 * static_cast<double>(quarters)) * (std::numbers::pi / 180);
  std::pair<double, double> direction{std::cos(rest), std::sin(rest)};
  for (quarters &= 3; quarters > 0; --quarters) direction = {-direction.second, direction.first};
  return direction;
}

Value rotate(const Arguments& given) {
  const NodePtr input = given.array_of_ndim({}, 2);
  Axes axes = given.axes(input, "axes");
  if (axes.size() != 2) throw given.error("axes", "a rotation needs two axes");
  std::ranges::sort(axes);
  if (!std::isfinite(given.real("angle"))) throw given.error("angle", "the angle must be finite");
  const auto [cosine, sine] = direction_of(given.real("angle"));
  const std::array<std::array<double, 2>, 2> matrix{{{cosine, sine}, {-sine, cosine}}};
  const auto length_in = [&](const Shape& shape, int side) {
    return static_cast<double>(shape[axes[side]]);
  };
  Shape shape = input->shape();
  for (int side = 0; side < 2 && given.flag("reshape"); ++side) {
    shape[axes[side]] = static_cast<Index>(
        std::floor(std::abs(matrix[side][0]) * length_in(input->shape(), 0) +
                   std::abs(matrix[side][1]) * length_in(input->shape(), 1) + 0.5));
  }
  std::vector<NodePtr> coordinates;
  coordinates.reserve(input->ndim());
  for (int axis = 0; axis < input->ndim(); ++axis)
    coordinates.push_back(positions_along(axis, shape));
  for (int side = 0; side < 2; ++side) {
    const double centre = std::fma(matrix[side][0], (length_in(shape, 0) - 1) / 2,
                                   matrix[side][1] * (length_in(shape, 1) - 1) / 2);
    coordinates[axes[side]] = affine_coordinate((length_in(input->shape(), side) - 1) / 2 - centre,
                                                matrix[side].data(), axes, shape);
  }
  return resampled(given, axes, coordinates);
}

Value map_coordinates(const Arguments& given) {
  const int ndim = rank_of_input(given);
  const NodePtr all = given.array("coordinates");
  if (all->ndim() < 2 || all->length(0) != ndim || is_complex(all->dtype()))
    throw bad_argument(given, "coordinates",
                       "coordinates need a row of real numbers for each of {} axes, but are {}",
                       ndim, describe(all));
  return resampled(given, c_order(ndim), to_arrays(cast(all, DType::float64)), false);
}

Value spline_filter(const Arguments& given) {
  const NodePtr input = numbers_argument(given);
  const Spline spline = spline_argument(given);
  return written_to_output(
      given, filtered_by_parts(given, input, [&](NodePtr array, double /*fill*/, DType result) {
        for (const int axis : chosen_axes(given, input))
          array = cast(spline_coefficients(array, axis, spline), result);
        return array;
      }));
}

}  // namespace

Builtins geometric_functions() {
  const Traits moving{.keeps_quantity = always};
  return {
      {"ndimage.shift",
       "input, shift, output:array=None, order=3, mode='constant', cval=0.0, prefilter=True",
       "Moves an array by any distance, with splines of an order from 0 to 5. Beside the filters' "
       "modes there are grid-constant and grid-wrap, which also interpolate across the edge.",
       "ndimage.shift([1., 2, 4], 0.5, order=1)", shift, Method::accumulate, moving},
      {"ndimage.zoom",
       "input, zoom, output:array=None, order=3, mode='constant', cval=0.0, prefilter=True, *, "
       "grid_mode=False",
       "Scales an array's lengths.", "ndimage.zoom([0., 3], 2, order=1)", zoom, Method::accumulate,
       moving},
      {"ndimage.rotate",
       "input, angle, axes:axis=(1,0), reshape=True, output:array=None, order=3, mode='constant', "
       "cval=0.0, prefilter=True",
       "Turns an array anticlockwise by an angle in degrees.",
       "ndimage.rotate([[1, 2], [3, 4]], 90)", rotate, Method::accumulate, moving},
      {"ndimage.affine_transform",
       "input, matrix:array, offset=0.0, output_shape=None, output:array=None, order=3, "
       "mode='constant', cval=0.0, prefilter=True",
       "Each element is the input at `matrix @ position + offset`.",
       "ndimage.affine_transform([0., 2, 4], [0.5], order=1)", affine_transform, Method::accumulate,
       moving},
      {"ndimage.map_coordinates",
       "input, coordinates:array, output:array=None, order=3, mode='constant', cval=0.0, "
       "prefilter=True",
       "The input at any points, which have a row of coordinates for each axis.",
       "ndimage.map_coordinates([[0., 1], [2, 3]], [[0.5], [0.5]], order=1)", map_coordinates},
      {"ndimage.spline_filter", "input, order=3, output:array=float64, mode='mirror'",
       "The coefficients of the spline, for calls with `prefilter=False`.",
       "ndimage.spline_filter([0, 6, 0])", spline_filter, Method::accumulate},
      {"ndimage.spline_filter1d", "input, order=3, axis=-1, output:array=float64, mode='mirror'",
       "The same along one axis.", "ndimage.spline_filter1d([0, 6, 0])", spline_filter,
       Method::accumulate},
  };
}

}  // namespace ndc::library::ndimage
