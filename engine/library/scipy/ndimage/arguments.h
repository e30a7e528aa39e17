#pragma once

#include "engine/algorithms/stencil/filters.h"
#include "engine/library/support.h"

// What the functions of `ndimage` share.

namespace ndc::library::ndimage {

/// SciPy raises RuntimeError for most bad arguments.
template <class... Args>
Error bad_argument(const Arguments& given, std::string_view parameter, std::string_view pattern,
                   const Args&... values) {
  return given.error(parameter, pattern, values...).as(ExceptionClass::runtime_error);
}

/// The first argument. Complex numbers raise TypeError, as they do in SciPy.
NodePtr real_input(const Arguments& given);

/// From `axes` or `axis`, whichever the function has.
Axes chosen_axes(const Arguments& given, const NodePtr& array);

/// An argument that is one value for all of `count` axes, or a sequence with one for each.
std::vector<Value> values_per_axis(const Arguments& given, std::string_view parameter,
                                   std::size_t count);

template <class Convert>
auto per_axis(const Arguments& given, std::string_view parameter, std::size_t count,
              Convert convert) {
  return given.get(parameter, [&](const Value& /*all*/) {
    std::vector<decltype(convert(Value()))> converted;
    for (const Value& value : values_per_axis(given, parameter, count))
      converted.push_back(convert(value));
    return converted;
  });
}

Boundary to_boundary(const Value& mode);

/// The elements of weights or a structure, in C order. Throws if they are too many.
std::vector<double> read_window(const NodePtr& array);

/// Throws if a window has too many elements to work with.
void require_window_size(double elements);

/// An argument with an axis for each of `axes`, as an array with `ndim`.
NodePtr over_axes(const Arguments& given, std::string_view parameter, const NodePtr& array,
                  const Axes& axes, int ndim);

/// A window of that shape, moved by the argument `origin`, with `mode` and `cval` if the function
/// has them. With a `number`, it takes only the origin and the mode of that one of `axes`.
Window window_of(const Arguments& given, Shape shape, const Axes& axes,
                 std::optional<std::size_t> number = {});

/// A window of `length` along the `number`-th of `axes`.
Window window_along(const Arguments& given, int ndim, const Axes& axes, std::size_t number,
                    Index length);

/// The window mirrored about its origin, as a convolution needs it.
Window reversed_window(Window window);

/// The flat positions of the elements that are not zero.
Footprint footprint_of(const NodePtr& array);

/// That of the argument `output`, which is a dtype or an array, or else `usual`.
DType output_dtype(const Arguments& given, DType usual);

/// The result, which also goes into `output` if that is an array.
Value written_to_output(const Arguments& given, const NodePtr& result);

/// Work on real numbers, with the value that lies beyond the edges, and the dtype of its result.
using RealFilter = std::function<NodePtr(const NodePtr&, double fill, DType result)>;

/// Applies it to `array`, or to its real and imaginary parts, with `cval` and `output`.
NodePtr filtered_by_parts(const Arguments& given, const NodePtr& array, const RealFilter& filter);

/// The extreme of each window that `size`, `footprint` and `structure` give. A dilation takes the
/// window reversed.
enum class Extreme : std::uint8_t { minimum, maximum, dilation };
NodePtr extreme_filter(const Arguments& given, NodePtr array, Extreme extreme, DType result);

/// Bools that say which neighbours touch: those that differ along at most `connectivity` axes.
NodePtr binary_structure(Index rank, Index connectivity);

/// The offsets from its centre of the elements of such a structure.
std::vector<Shape> steps_of(const NodePtr& structure);

}  // namespace ndc::library::ndimage
