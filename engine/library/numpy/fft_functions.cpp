#include <cmath>
#include <numeric>
#include <set>

#include "engine/algorithms/fourier/fourier.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// What the time or space side and the frequency side of a transform are.
enum class Kind : std::uint8_t { complex, real_to_half, half_to_real };

struct Direction {
  Kind kind;
  bool is_inverse;
};

/// `points` is the length of the side that is not halved.
NodePtr transformed(const Arguments& given, const NodePtr& array, int axis,
                    std::optional<Index> points, Direction direction) {
  NodePtr rows = move_axis(array, axis, -1);
  const Index length = points.value_or(
      direction.kind == Kind::half_to_real ? 2 * (rows->length(-1) - 1) : rows->length(-1));
  if (length < 1) throw Error("a Fourier transform cannot have {} points", length);
  if (direction.kind == Kind::real_to_half && is_complex(rows->dtype()))
    throw Error("{} needs real numbers, but this is of {}", given.function_name(), rows->dtype());
  rows = cut_or_padded(rows, direction.kind == Kind::half_to_real ? length / 2 + 1 : length);

  Transform transform{direction.is_inverse};
  const std::size_t scaled = given.has("norm") ? given.choice("norm", "forward backward ortho") : 1;
  if (scaled == 2) transform.scale = 1 / std::sqrt(length);
  if (scaled == (direction.is_inverse ? 1 : 0)) transform.scale = 1 / static_cast<double>(length);
  if (direction.kind == Kind::half_to_real) {
    rows = from_half_spectrum(rows, length, transform);
  } else if (direction.kind == Kind::real_to_half) {
    rows = half_spectrum(rows, transform);
  } else if (is_complex(rows->dtype())) {
    rows = fourier_transform(rows, transform);
  } else {
    rows = with_negative_frequencies(half_spectrum(rows, transform), {rows->ndim() - 1}, length);
  }
  return move_axis(rows, -1, axis);
}

NodePtr in_precision_of_input(const Arguments& given, const NodePtr& result) {
  const DType dtype = real_part_of(inexact_dtype(given.array()->dtype()));
  return cast(result, is_complex(result->dtype()) ? promote(dtype, DType::complex64) : dtype);
}

auto along_one_axis(Kind kind, bool is_inverse) {
  return [=](const Arguments& given) {
    const NodePtr array = given.array();
    return in_precision_of_input(
        given, transformed(given, array, given.axis(array), given.optional("n", to_index),
                           {kind, is_inverse}));
  };
}

Value transform_axes(const Arguments& given, Direction direction) {
  NodePtr array = given.array();
  const std::optional<Shape> lengths = given.optional("s", to_indices);
  Shape axes(lengths ? lengths->size() : array->ndim());
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  axes = given.optional("axes", to_indices).value_or(axes);
  if (lengths && lengths->size() != axes.size())
    throw given.error("s", "s has {} for {} axes", counted(std::ssize(*lengths), "length"),
                      axes.size());

  // Only the last axis is halved, so it comes first from real data, and last on the way back. The
  // whole transform of a real matrix or volume follows from that half.
  const Index count = std::ssize(axes);
  Axes chosen;
  for (const Index axis : axes) chosen.push_back(normalize_axis(axis, array->ndim()));
  const bool mirrors = direction.kind == Kind::complex && !is_complex(array->dtype()) &&
                       count > 1 && count <= 3 &&
                       std::set(chosen.begin(), chosen.end()).size() == chosen.size();
  if (mirrors) direction.kind = Kind::real_to_half;
  Index whole_length = 0;
  for (Index step = 0; step < count; ++step) {
    const Index index = direction.kind == Kind::half_to_real ? step : count - 1 - step;
    const int axis = chosen[index];
    std::optional<Index> points;
    if (lengths) points = (*lengths)[index] == -1 ? array->length(axis) : (*lengths)[index];
    if (step == 0) whole_length = points.value_or(array->length(axis));
    array =
        transformed(given, array, axis, points,
                    {index == count - 1 ? direction.kind : Kind::complex, direction.is_inverse});
    exec::limit_growth(array);
  }
  if (mirrors)
    array = with_negative_frequencies(array, {chosen.rbegin(), chosen.rend()}, whole_length);
  return in_precision_of_input(given, array);
}

auto along_axes(Kind kind, bool is_inverse) {
  return [=](const Arguments& given) { return transform_axes(given, {kind, is_inverse}); };
}

Value shifted(const Arguments& given, Index sign) {
  NodePtr array = given.array();
  for (const int axis : given.axes(array, "axes")) {
    array = rolled(array, axis, sign * (array->length(axis) / 2));
    exec::limit_growth(array);
  }
  return array;
}

Value frequencies(const Arguments& given, bool is_half) {
  const Index length = given.index("n");
  if (length < 1) throw given.error("n", "a Fourier transform cannot have {} points", length);
  const NodePtr cycles = counting(is_half ? length / 2 + 1 : length);
  return (is_half ? cycles : where(less(cycles, length - length / 2), cycles, cycles - length)) *
         (1 / (static_cast<double>(length) * given.real("d")));
}

}  // namespace

Builtins fft_functions() {
  constexpr std::string_view one = "a, n=None, axis=-1, norm=None, out=None";
  constexpr std::string_view two = "a, s=None, axes:axis=(-2,-1), norm=None, out=None";
  constexpr std::string_view all = "a, s=None, axes:axis=None, norm=None, out=None";
  return {
      {"fft.fft", one,
       "The discrete Fourier transform, cut or padded to `n` points. `norm` is backward, ortho or "
       "forward.",
       "fft.fft([1, 2, 3, 4])", along_one_axis(Kind::complex, false), Method::transform},
      {"fft.ifft", one, "The inverse of `fft.fft`.", "fft.ifft([4, 0, 0, 0])",
       along_one_axis(Kind::complex, true), Method::transform},
      {"fft.rfft", one, "The transform of real data, without the negative frequencies.",
       "fft.rfft([1, 2, 3, 4])", along_one_axis(Kind::real_to_half, false), Method::transform},
      {"fft.irfft", one, "The inverse of `fft.rfft`. Give `n` for an odd length.",
       "fft.irfft([10, -2 + 2j, -2])", along_one_axis(Kind::half_to_real, true), Method::transform},
      {"fft.hfft", one, "The real transform of half of a Hermitian signal.", "fft.hfft([1, 2, 3])",
       along_one_axis(Kind::half_to_real, false), Method::transform},
      {"fft.ihfft", one, "The inverse of `fft.hfft`.", "fft.ihfft([8, -2, 0, -2])",
       along_one_axis(Kind::real_to_half, true), Method::transform},
      {"fft.fft2", two, "`fft.fft` along two axes.", "fft.fft2([[1, 2], [3, 4]])",
       along_axes(Kind::complex, false), Method::transform},
      {"fft.ifft2", two, "The inverse of `fft.fft2`.", "fft.ifft2([[4, 0], [0, 0]])",
       along_axes(Kind::complex, true), Method::transform},
      {"fft.rfft2", two, "`fft.fft2` of real data, with the last axis halved.",
       "fft.rfft2(ones((4, 4))).shape", along_axes(Kind::real_to_half, false), Method::transform},
      {"fft.irfft2", two, "The inverse of `fft.rfft2`.", "fft.irfft2([[4, 0], [0, 0]])",
       along_axes(Kind::half_to_real, true), Method::transform},
      {"fft.fftn", all, "`fft.fft` along every axis.", "fft.fftn(ones((2, 2, 2)))[0, 0, 0]",
       along_axes(Kind::complex, false), Method::transform},
      {"fft.ifftn", all, "The inverse of `fft.fftn`.", "fft.ifftn(ones((2, 2, 2)))[0, 0, 0]",
       along_axes(Kind::complex, true), Method::transform},
      {"fft.rfftn", all, "`fft.fftn` of real data, with the last axis halved.",
       "fft.rfftn(ones((2, 2, 6))).shape", along_axes(Kind::real_to_half, false),
       Method::transform},
      {"fft.irfftn", all, "The inverse of `fft.rfftn`.", "fft.irfftn(ones((2, 2, 4))).shape",
       along_axes(Kind::half_to_real, true), Method::transform},
      {"fft.fftshift", "x, axes:axis=None", "Moves frequency zero to the middle.",
       "fft.fftshift([0, 1, 2, -2, -1])", [](const Arguments& given) { return shifted(given, 1); },
       Method::transform},
      {"fft.ifftshift", "x, axes:axis=None", "The inverse of `fft.fftshift`.",
       "fft.ifftshift([-2, -1, 0, 1, 2])",
       [](const Arguments& given) { return shifted(given, -1); }, Method::transform},
      {"fft.fftfreq", "n, d=1.0", "The frequencies of `fft.fft`, for samples `d` apart.",
       "fft.fftfreq(4, 0.5)", [](const Arguments& given) { return frequencies(given, false); }},
      {"fft.rfftfreq", "n, d=1.0", "The frequencies of `fft.rfft`.", "fft.rfftfreq(4)",
       [](const Arguments& given) { return frequencies(given, true); }},
  };
}

}  // namespace ndc::library
