#include "engine/library/scipy/ndimage/arguments.h"

#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/types/element_types.h"

namespace ndc::library::ndimage {
namespace {

/// SciPy documents the order of `axes`, but most of its filters take the array's.
Error ambiguous_order(const Arguments& given, std::string_view parameter) {
  return given.error("axes", "{} could follow the order of axes, or that of the array", parameter)
      .hint("list the axes in the array's order")
      .uncatchable();
}

}  // namespace

NodePtr real_input(const Arguments& given) {
  NodePtr array = numbers_argument(given);
  if (is_complex(array->dtype()))
    throw type_error("{} does not take complex numbers", given.function_name())
        .hint("pass abs(z) or z.real");
  return array;
}

Axes chosen_axes(const Arguments& given, const NodePtr& array) {
  return given.has("axis") ? Axes{given.axis(array)} : given.axes(array, "axes");
}

std::vector<Value> values_per_axis(const Arguments& given, std::string_view parameter,
                                   std::size_t count) {
  const Value& value = given[parameter];
  if (is_dict(value))
    throw type_error("{} cannot be a dict", parameter)
        .hint("give one value, or a list with one for each axis");
  if (!has_items(value)) {
    std::vector<Value> repeated(count, value);
    return repeated;
  }
  if (length_of(value) != static_cast<Index>(count))
    throw bad_argument(given, parameter,
                       "{} needs one value, or one for each of {} axes, but has {}", parameter,
                       count, length_of(value));
  return items_of(value);
}

Boundary to_boundary(const Value& mode) {
  const Strings names{"reflect", "constant",    "nearest",       "mirror",
                      "wrap",    "grid-mirror", "grid-constant", "grid-wrap"};
  constexpr std::array on_grid{Boundary::reflect, Boundary::constant, Boundary::wrap};
  const auto found = std::ranges::find(names, to_string(mode));
  if (found == names.end())
    throw Error("there is no mode '{}'", to_string(mode))
        .hint("the modes are {}", joined(names))
        .as(ExceptionClass::runtime_error);
  const auto from_end = static_cast<std::size_t>(names.end() - found);
  return from_end <= on_grid.size() ? on_grid[on_grid.size() - from_end]
                                    : static_cast<Boundary>(found - names.begin());
}

std::vector<double> read_window(const NodePtr& array) {
  require_window_size(static_cast<double>(array->size()));
  return read_reals(array);
}

void require_window_size(double elements) {
  constexpr Index most = Index{1} << 20;
  if (!(elements <= most))
    throw Error("a filter can have up to {} elements, but this has {:.0f}", most, elements)
        .hint("shrink the array first, or use signal.fftconvolve")
        .uncatchable();
}

NodePtr over_axes(const Arguments& given, std::string_view parameter, const NodePtr& array,
                  const Axes& axes, int ndim) {
  if (array->ndim() != std::ssize(axes) || array->size() == 0)
    throw bad_argument(given, parameter, "{} has shape {}, but must cover {} {}", parameter,
                       array->shape(), axes.size(), axes.size() == 1 ? "axis" : "axes");
  Shape order(axes.size());
  std::ranges::transform(axes, order.begin(), [&](int axis) {
    return std::ranges::count_if(axes, [&](int other) { return other < axis; });
  });
  const NodePtr other = transpose(array, order);
  if (!std::ranges::is_sorted(axes) &&
      (other->shape() != array->shape() || exec::holds_anywhere(not_equal(other, array))))
    throw ambiguous_order(given, parameter);
  Shape shape(ndim, 1);
  for (int axis = 0, own = 0; axis < ndim; ++axis)
    shape[axis] = contains(axes, axis) ? array->length(own++) : 1;
  return reshape(array, shape);
}

Window window_of(const Arguments& given, Shape shape, const Axes& axes,
                 std::optional<std::size_t> number) {
  double elements = 1;
  for (const Index length : shape) elements *= static_cast<double>(length);
  require_window_size(elements);
  Window window{shape, std::move(shape)};
  for (Index& before : window.before) before /= 2;
  const std::vector<Index> origins = given.has("origin")
                                         ? per_axis(given, "origin", axes.size(), to_index)
                                         : Shape(axes.size(), 0);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (number && index != *number) continue;
    const int axis = axes[index];
    // SciPy's origins follow `axes` only if those are not all.
    if (!number && axes.size() == window.shape.size() && origins[axis] != origins[index])
      throw ambiguous_order(given, "origin");
    const Index length = window.shape[axis];
    if (origins[index] < -(length / 2) || origins[index] > (length - 1) / 2)
      throw given.error("origin", "a window of {} takes an origin from {} to {}, but this is {}",
                        length, -(length / 2), (length - 1) / 2, origins[index]);
    window.before[axis] += origins[index];
  }
  if (!given.has("mode")) return window;
  if (!number && has_items(given["mode"]))
    throw bad_argument(given, "mode",
                       "only a filter that works axis by axis takes a mode for each");
  window.boundary = number ? per_axis(given, "mode", axes.size(), to_boundary)[*number]
                           : given.get("mode", to_boundary);
  window.fill = real_value(given.get("cval", to_number));
  return window;
}

Window window_along(const Arguments& given, int ndim, const Axes& axes, std::size_t number,
                    Index length) {
  return window_of(given, with_length(Shape(ndim, 1), axes[number], length), axes, number);
}

Window reversed_window(Window window) {
  for (std::size_t axis = 0; axis < window.shape.size(); ++axis)
    window.before[axis] = window.shape[axis] - 1 - window.before[axis];
  return window;
}

Footprint footprint_of(const NodePtr& array) {
  const std::vector<double> elements = read_window(cast(array, DType::boolean));
  Footprint footprint;
  for (Index position = 0; position < std::ssize(elements); ++position) {
    if (elements[position] != 0) footprint.push_back(position);
  }
  return footprint;
}

DType output_dtype(const Arguments& given, DType usual) {
  if (!given.has("output")) return usual;
  const auto* array = given["output"].as<NodePtr>();
  const DType dtype = array != nullptr ? (*array)->dtype() : given.get("output", to_dtype);
  if (!is_number(dtype)) throw bad_argument(given, "output", "output cannot be of {}", dtype);
  return dtype;
}

Value written_to_output(const Arguments& given, const NodePtr& result) {
  const auto* array = given["output"].as<NodePtr>();
  if (array == nullptr) return result;
  if ((*array)->shape() != result->shape())
    throw bad_argument(given, "output", "output has shape {}, but the result has {}",
                       (*array)->shape(), result->shape());
  return *(given.find("output")->changed = cast(result, (*array)->dtype()));
}

NodePtr filtered_by_parts(const Arguments& given, const NodePtr& array, const RealFilter& filter) {
  const Number fill = given.optional("cval", to_number).value_or(0.0);
  const auto* complex_fill = std::get_if<ComplexNumber>(&fill);
  const DType result = output_dtype(given, array->dtype());
  if (is_complex(array->dtype())) {
    const DType part = real_part_of(promote(result, DType::complex64));
    return complex_from(filter(each("real", array), real_value(fill), part),
                        filter(each("imag", array), complex_fill ? complex_fill->imag : 0, part));
  }
  if (complex_fill != nullptr) throw given.error("cval", "a real array needs a real cval");
  // SciPy cuts a result to an integer before it takes that for a bool.
  const DType computed = result == DType::boolean ? DType::uint8 : real_part_of(result);
  return cast(filter(array, real_value(fill), computed), result);
}

NodePtr binary_structure(Index rank, Index connectivity) {
  const Shape shape(checked_ndim(std::max<Index>(rank, 0)), 3);
  NodePtr moves = constant(false, DType::int64);
  for (int axis = 0; axis < rank; ++axis) moves = moves + not_equal(counting_along(axis, shape), 1);
  return less_equal(moves, std::max<Index>(connectivity, 1));
}

std::vector<Shape> steps_of(const NodePtr& structure) {
  std::vector<Shape> steps;
  for (const Index position : footprint_of(structure)) {
    Shape& step = steps.emplace_back(position_in(whole_region(structure->shape()), position));
    for (int axis = 0; axis < structure->ndim(); ++axis) step[axis] -= structure->length(axis) / 2;
  }
  return steps;
}

}  // namespace ndc::library::ndimage
