#include <numeric>

#include "engine/algorithms/fourier/fourier.h"
#include "engine/algorithms/signal/fir_filter.h"
#include "engine/library/scipy/signal/filters.h"

namespace ndc::library::signal {
namespace {

/// How `upfirdn` continues a signal. The first five are modes of `pad`.
constexpr std::string_view continuations =
    "constant wrap edge symmetric reflect antireflect antisymmetric smooth line";

NodePtr continued(const NodePtr& rows, Index before, Index after, std::string_view mode,
                  const Value& fill) {
  if (mode == "antireflect") return padded_rows(rows, before, after, "reflect", fill, true);
  const Index length = rows->length(-1);
  const NodePtr positions = counting(before + length + after) - before;
  if (mode == "antisymmetric") {
    const NodePtr mirrored = padded_rows(rows, before, after, "symmetric", fill);
    return where(each("floor_divide", positions, length) % 2, -mirrored, mirrored);
  }
  if (mode != "smooth" && mode != "line") return padded_rows(rows, before, after, mode, fill);
  if (length < 2) throw Error("the mode '{}' needs at least two samples", mode);
  const Index run = mode == "line" ? length - 1 : 1;
  const auto sample = [&](Index position) { return slice_along(rows, -1, position, position + 1); };
  const auto line = [&](Index from, Index to, const NodePtr& steps) {
    return cast(sample(from) + (sample(from) - sample(to)) / run * steps, rows->dtype());
  };
  return concatenate({line(0, run, before - counting(before)), rows,
                      line(length - 1, length - 1 - run, counting(after) + 1)},
                     -1);
}

struct Polyphase {
  NodePtr weights;
  Index up;
  Index down;
  std::string_view mode = "constant";
  Value fill = integer(0);

  /// Throws if positions at the high rate might not fit in 64 bits.
  Index high_rate_length(Index samples) const {
    const Int128 length = Int128{samples} * up + weights->size() + down;
    if (length >= Int128{1} << 60)
      throw Error("up={} and down={} are too large for this signal", up, down);
    return samples * up;
  }

  /// The first `count` samples of SciPy's `upfirdn`, along the last axis.
  NodePtr applied(const NodePtr& rows, Index count) const {
    const DType dtype = promote(promote(weights->dtype(), DType::float32), rows->dtype());
    if (rows->size() == 0)
      return zeros(
          {dtype, with_length(rows->shape(), rows->ndim() - 1, std::max<Index>(count, 0))});
    const Index taps = ceil_div(weights->size(), up);
    const NodePtr bank = transpose(
        reversed_along(reshape(cut_or_padded(cast(weights, dtype), taps * up), {taps, up}), 0));
    const Index after = std::max<Index>((count - 1) * down / up + 1 - rows->length(-1), 0);
    return polyphase_products(continued(cast(rows, dtype), taps - 1, after, mode, fill), bank, down,
                              count);
  }

  /// The same without the delay of a symmetric filter, and for only as long as the signal lasts.
  NodePtr centred(const NodePtr& rows) const {
    const Index count = ceil_div(high_rate_length(rows->length(-1)), down);
    const Index delay = (weights->size() - 1) / 2;
    const Index skipped = delay / down + 1;
    Polyphase aligned = *this;
    aligned.weights = zero_padded(weights * up, 0, skipped * down - delay, 0);
    return slice_along(aligned.applied(rows, skipped + count), -1, skipped);
  }
};

/// Calls `work` on the array with its `axis` last, and puts that back.
template <class Work>
NodePtr along_given_axis(const Arguments& given, Work work) {
  const NodePtr x = numbers_argument(given, "x");
  const int axis = given.axis(x);
  return swap_axes(work(swap_axes(x, axis, -1)), axis, -1);
}

NodePtr lowpass_weights(Index taps, Index factor, const Value& window) {
  constexpr Index most_taps = Index{1} << 28;
  if (taps > most_taps)
    throw Error("this needs a filter of {} weights, past the limit of {}", taps, most_taps)
        .hint("change the rate in several steps")
        .uncatchable();
  return array_from(
      "signal.firwin",
      {{{}, integer(taps)}, {{}, Number(1 / static_cast<double>(factor))}, {"window", window}});
}

Index usual_taps(Index factor) { return to_index(integer(Int128{20} * factor + 1)); }

bool is_given_by_weights(const Value& window) { return has_items(window) && !is_tuple(window); }

Value upfirdn(const Arguments& given) {
  const Polyphase filter{
      coefficients_argument(given, "h"), whole_argument(given, "up"), whole_argument(given, "down"),
      split_text(continuations)[given.choice("mode", continuations)], given["cval"]};
  return along_given_axis(given, [&](const NodePtr& rows) {
    return filter.applied(rows, ceil_div(filter.high_rate_length(rows->length(-1)) - filter.up +
                                             filter.weights->size(),
                                         filter.down));
  });
}

NodePtr resample_poly(const Arguments& given, const NodePtr& rows) {
  Polyphase filter{nullptr, whole_argument(given, "up"), whole_argument(given, "down")};
  const Index common = std::gcd(filter.up, filter.down);
  filter.up /= common;
  filter.down /= common;
  constexpr std::array statistics{"mean", "median", "min", "max"};
  const std::size_t padding =
      given.choice("padtype", formatted("mean median minimum maximum {}", continuations));
  if (padding >= statistics.size())
    filter.mode = split_text(continuations)[padding - statistics.size()];
  if (given.has("cval")) {
    if (padding != statistics.size()) throw given.error("cval", "cval needs padtype='constant'");
    filter.fill = given["cval"];
  }
  if (filter.up == filter.down) return rows;
  if (is_given_by_weights(given["window"])) {
    filter.weights = coefficients_argument(given, "window");
  } else {
    const Index factor = std::max(filter.up, filter.down);
    filter.weights = cast(lowpass_weights(usual_taps(factor), factor, given["window"]),
                          real_part_of(inexact_dtype(rows->dtype())));
  }
  if (padding >= statistics.size()) return filter.centred(rows);
  const NodePtr level = array_from(
      statistics[padding], {{{}, rows}, {"axis", integer(-1)}, {"keepdims", boolean(true)}});
  return filter.centred(rows - level) + level;
}

Value decimate(const Arguments& given) {
  const NodePtr x = numbers_argument(given, "x");
  const int axis = given.axis(x);
  const Index factor = positive_argument(given, "q");
  const DType dtype = real_part_of(x->dtype()) == DType::float32 ? DType::float32 : DType::float64;
  if (given.choice("ftype", "iir fir") == 1) {
    const Index taps =
        given.has("n") ? to_index(integer(Int128{given.count("n")} + 1)) : usual_taps(factor);
    const Polyphase filter{cast(lowpass_weights(taps, factor, std::string("hamming")), dtype), 1,
                           factor};
    return along_given_axis(given, [&](const NodePtr& rows) {
      return given.flag("zero_phase") ? filter.centred(rows)
                                      : filter.applied(rows, ceil_div(rows->length(-1), factor));
    });
  }
  const LinearFilter filter(
      cast(array_from("signal.cheby1", {{{}, integer(given.has("n") ? given.count("n") : 8)},
                                        {{}, Number(0.05)},
                                        {{}, Number(0.8 / static_cast<double>(factor))},
                                        {"output", std::string("sos")}}),
           dtype));
  const NodePtr input = cast(x, promote(x->dtype(), dtype));
  return subscript_axis(
      given.flag("zero_phase")
          ? filter.applied_both_ways(input, axis, Extension::odd, filter.usual_padding())
          : filter.applied(input, axis).first,
      axis, Slice{.step = factor});
}

/// The weight of each frequency, in the order of `fft`.
NodePtr spectral_window(const Value& window, Index length) {
  if (!is_function(window) && !is_given_by_weights(window))
    return rolled(window_of(window, length, false), 0, length / 2);
  NodePtr weights = to_array(
      is_function(window) ? call_value(window, {{{}, call("fft.fftfreq", {integer(length)})}})
                          : window);
  if (weights->shape() == Shape{length}) return weights;
  throw Error("the window must have shape {}, but has {}", Shape{length}, weights->shape());
}

NodePtr resample(const Arguments& given, const NodePtr& rows) {
  const Index from = rows->length(-1);
  const Index to = positive_argument(given, "num");
  if (from == 0) throw Error("an empty signal cannot be resampled");
  const bool is_spectrum = given.choice("domain", "time freq") == 1;
  const bool is_real = !is_spectrum && !is_complex(rows->dtype());
  NodePtr spectrum = is_spectrum ? rows
                     : is_real   ? half_spectrum(rows, {})
                                 : fourier_transform(rows, {});
  if (given.has("window")) {
    const NodePtr weights =
        given.get("window", [&](const Value& window) { return spectral_window(window, from); });
    // A real signal needs the same weight for opposite frequencies.
    spectrum = is_real ? cast(spectrum *
                                  slice_along(weights + rolled(reversed_along(weights, 0), 0, 1), 0,
                                              0, from / 2 + 1) /
                                  2,
                              spectrum->dtype())
                       : spectrum * weights;
  }
  const Index shared = std::min(from, to);
  const Transform back{true, 1 / static_cast<double>(from)};
  // The highest frequency of an even length stands for both of its signs.
  const bool splits = shared % 2 == 0 && from < to;
  const bool merges = shared % 2 == 0 && to < from;
  const auto top_scaled = [&](const NodePtr& half, double factor) {
    return where(equal(counting(half->length(-1)), shared / 2), half * factor, half);
  };
  const NodePtr low = slice_along(spectrum, -1, 0, shared / 2 + 1);
  if (is_real)
    return from_half_spectrum(cut_or_padded(top_scaled(low, splits   ? 0.5
                                                            : merges ? 2
                                                                     : 1),
                                            to / 2 + 1),
                              to, back);
  if (from == to) return fourier_transform(spectrum, back);
  const NodePtr negative =
      slice_along(rolled(reversed_along(spectrum, -1), rows->ndim() - 1, 1), -1, 0, shared / 2 + 1);
  const auto placed = [&](const NodePtr& half) {
    return cut_or_padded(top_scaled(half, splits ? 0.5 : 1), to + 1);
  };
  return fourier_transform(
      slice_along(placed(low) + reversed_along(placed(negative), -1), -1, 0, to), back);
}

Value resample_with_times(const Arguments& given) {
  const NodePtr result =
      along_given_axis(given, [&](const NodePtr& rows) { return resample(given, rows); });
  if (!given.has("t")) return result;
  const NodePtr times = given.array_of_ndim("t", 1, 1);
  const NodePtr start = subscript(times, {Index{0}});
  const Index count = given.index("num");
  const double stretch =
      static_cast<double>(given.array()->length(given.axis(result))) / static_cast<double>(count);
  return tuple_of(
      {result, start + (subscript(times, {Index{1}}) - start) * stretch * counting(count)});
}

NodePtr analytic_signal(const Arguments& given, const NodePtr& rows) {
  if (is_complex(rows->dtype()))
    throw given.error("x", "hilbert needs real numbers, but x is of {}", rows->dtype());
  const Index length = given.has("N") ? positive_argument(given, "N") : rows->length(-1);
  if (length == 0) throw Error("an empty signal has no Hilbert transform");
  const NodePtr half = half_spectrum(cut_or_padded(rows, length), {});
  const NodePtr has_opposite = not_equal(2 * counting(length / 2 + 1) % length, 0);
  return fourier_transform(cut_or_padded(where(has_opposite, 2 * half, half), length),
                           {true, 1 / static_cast<double>(length)});
}

auto on_rows(NodePtr (*work)(const Arguments&, const NodePtr&)) {
  return [=](const Arguments& given) {
    return along_given_axis(given, [&](const NodePtr& rows) { return work(given, rows); });
  };
}

}  // namespace

Builtins resampling_functions() {
  return {
      {"signal.resample", "x, num, t:along=None, axis=0, window=None, domain='time'",
       "A periodic signal at `num` points, by Fourier transforms. With times `t`, it also gives "
       "the new ones.",
       "signal.resample([1, 3], 4).round(6)", resample_with_times, Method::accumulate},
      {"signal.resample_poly",
       "x, up, down, axis=0, window:array=('kaiser',5.0), padtype='constant', cval=None",
       "The signal at `up / down` times its rate, by a polyphase filter.",
       "signal.resample_poly([1, 3], 2, 1, window=[0.25, 0.5, 0.25])", on_rows(resample_poly),
       Method::accumulate},
      {"signal.upfirdn", "h:array, x:subject, up=1, down=1, axis=-1, mode='constant', cval=0",
       "Puts `up - 1` zeros after each sample, convolves with `h`, and keeps one sample in `down`.",
       "signal.upfirdn([1, 1], [1, 2, 3], 2)", upfirdn, Method::transform},
      {"signal.decimate", "x, q, n=None, ftype='iir', axis=-1, zero_phase=True",
       "One sample in `q`, after a low-pass filter of order `n`, whose `ftype` is iir or fir.",
       "signal.decimate(ones(40), 10).round(3)", decimate, Method::accumulate},
      {"signal.hilbert", "x, N=None, axis=-1",
       "The analytic signal, whose magnitude is the envelope of x.",
       "signal.hilbert([1, 0, -1, 0]).imag.round(6)", on_rows(analytic_signal), Method::accumulate},
  };
}

}  // namespace ndc::library::signal
