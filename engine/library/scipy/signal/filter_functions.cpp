#include "engine/algorithms/linalg/products.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/scipy/signal/filters.h"

namespace ndc::library::signal {
namespace {

Value filter_forward(const Arguments& given) {
  const LinearFilter filter(given);
  const NodePtr x = numbers_argument(given, "x");
  const int axis = given.axis(x);
  if (!given.has("zi")) return filter.applied(x, axis).first;

  const NodePtr state = numbers_argument(given, "zi");
  Shape wanted = with_length(x->shape(), axis, filter.order());
  if (filter.is_biquads()) wanted.insert(wanted.begin(), filter.sections());
  // Only lfilter lets rows share a state.
  const auto fits = [&](Index own, Index needed) {
    return own == needed || (own == 1 && !filter.is_biquads());
  };
  if (!std::ranges::equal(state->shape(), wanted, fits) ||
      state->length(axis - x->ndim()) != filter.order())
    throw given.error("zi", "zi must have shape {}, but has {}", wanted, state->shape());
  const auto [output, last] = filter.applied(x, axis, state, true);
  return tuple_of({output, reshape(last, wanted)});
}

/// Gustafsson's method, along the last axis. It finds the two initial states for which filtering
/// forward first and backward first agree best, looking at `reach` samples from each end.
NodePtr with_matched_states(const LinearFilter& filter, const NodePtr& x,
                            std::optional<Index> reach) {
  const auto forward = [&](const NodePtr& rows) {
    return filter.applied(rows, rows->ndim() - 1).first;
  };
  const auto flipped = [](const NodePtr& rows) { return reversed_along(rows, -1); };
  NodePtr result = flipped(forward(flipped(forward(x))));
  const Index order = filter.order();
  const Index length = x->length(-1);
  if (order == 0 || x->size() == 0) return result;
  const NodePtr mismatch = forward(flipped(forward(flipped(x)))) - result;
  const Index part = reach && *reach < ceil_div(length, 2) ? *reach : length;
  const Index gap = part == length ? 0 : part;

  // A row for each delay: the output that it gives by itself, and that filtered in reverse.
  const NodePtr free = filter
                           .applied(zeros({DType::float64, {order, part}}), 1,
                                    identity_matrix(order, DType::float64))
                           .first;
  const NodePtr echo = forward(flipped(free));
  const auto at_both_ends = [&](const NodePtr& start, const NodePtr& end) {
    return concatenate({zero_padded(start, 1, 0, gap), zero_padded(end, 1, gap, 0)}, 0);
  };
  const NodePtr ends =
      gap == 0
          ? mismatch
          : concatenate({slice_along(mismatch, -1, 0, part), slice_along(mismatch, -1, -part)}, -1);
  const NodePtr states =
      least_squares(transpose(at_both_ends(flipped(echo) - free, flipped(free) - echo)),
                    transpose(reshape(ends, {-1, part + gap})), epsilon_of(DType::float64))
          .solution;
  NodePtr correction =
      reshape(matmul(transpose(states), at_both_ends(flipped(echo), flipped(free))), ends->shape());
  if (gap > 0) {
    correction = concatenate({cut_or_padded(slice_along(correction, -1, 0, part), length - part),
                              slice_along(correction, -1, part)},
                             -1);
  }
  return cast(result + correction, result->dtype());
}

Value filter_both_ways(const Arguments& given) {
  const LinearFilter filter(given);
  const NodePtr x = numbers_argument(given, "x");
  const int axis = given.axis(x);
  if (!filter.is_biquads() && given.choice("method", "pad gust") == 1) {
    const auto reach =
        given.has("irlen") ? std::optional(positive_argument(given, "irlen")) : std::nullopt;
    return swap_axes(with_matched_states(filter, swap_axes(x, axis, -1), reach), axis, -1);
  }
  if (!given.has("padtype")) return filter.applied_both_ways(x, axis, Extension::zeros, 0);
  return filter.applied_both_ways(
      x, axis, static_cast<Extension>(given.choice("padtype", "even odd constant")),
      given.has("padlen") ? given.count("padlen") : filter.usual_padding());
}

Value frequency_response(const Arguments& given) {
  const LinearFilter filter(given);
  if (given.has("plot")) throw given.error("plot", "plot is not supported").uncatchable();
  const double rate = sampling_rate(given, 2 * pi);
  const NodePtr asked =
      given.has("worN") ? numbers_argument(given, "worN") : constant(Int128{512}, DType::int64);
  NodePtr angles;
  if (asked->ndim() == 0 && is_integer(asked->dtype())) {
    const bool is_whole = given.flag("whole");
    angles = spaced_evenly(constant(0.0, DType::float64),
                           constant(is_whole ? 2 * pi : pi, DType::float64),
                           given.has("worN") ? given.count("worN") : read_index(asked),
                           given.flag("include_nyquist") && !is_whole);
  } else {
    angles = 2 * pi * cast(with_ndim(asked, 1), DType::float64) / rate;
  }
  const DType dtype =
      computed_as(filter.is_biquads() ? inexact_dtype(given.array("sos")->dtype())
                                      : promote(given.array("b")->dtype(),
                                                inexact_dtype(given.array("a")->dtype())));
  return tuple_of(
      {in_precision_of(dtype, angles * (rate / (2 * pi))),
       in_precision_of(dtype, reshape(filter.response(flattened(angles)), angles->shape()))});
}

}  // namespace

Builtins filter_functions() {
  return {
      {"signal.lfilter", "b:array, a:array, x:subject, axis=-1, zi:slices=None",
       "Applies the filter with numerator `b` and denominator `a`. With an initial state `zi`, it "
       "also gives the final one.",
       "signal.lfilter([1], [1, -0.5], [1.0, 0, 0])", filter_forward, Method::accumulate},
      {"signal.sosfilt", "sos:array, x:subject, axis=-1, zi:array=None",
       "`signal.lfilter` for second-order sections, which stay accurate at high orders.",
       "signal.sosfilt([1, 0, 0, 1, -0.5, 0], [1, 0, 0])", filter_forward, Method::accumulate},
      {"signal.filtfilt",
       "b:array, a:array, x:subject, axis=-1, padtype='odd', padlen=None, method='pad', irlen=None",
       "Filters forward and backward, which delays nothing. `padtype` is odd, even, constant or "
       "None, and `method` pad or gust.",
       "signal.filtfilt([0.5, 0.5], 1, [0, 0, 4, 0, 0], padlen=1)", filter_both_ways,
       Method::accumulate},
      {"signal.sosfiltfilt", "sos:array, x:subject, axis=-1, padtype='odd', padlen=None",
       "`signal.filtfilt` for second-order sections.",
       "signal.sosfiltfilt([0.5, 0.5, 0, 1, 0, 0], [0, 0, 4, 0, 0], padlen=1)", filter_both_ways,
       Method::accumulate},
      {"signal.lfilter_zi", "b, a:array", "The state of `signal.lfilter` after a long run of ones.",
       "signal.lfilter_zi([1], [1, -0.5])",
       [](const Arguments& given) { return flattened(LinearFilter(given).steady_state()); }},
      {"signal.sosfilt_zi", "sos", "The same for `signal.sosfilt`.",
       "signal.sosfilt_zi([[1, 0, 0, 1, -0.5, 0]])",
       [](const Arguments& given) { return LinearFilter(given).steady_state(); }},
      {"signal.freqz",
       "b, a:array=1, worN:array=512, whole=False, plot=None, fs=None, include_nyquist=False",
       "Frequencies, and the filter's complex gain at them. `worN` gives them or their number, and "
       "`fs` is 2 pi unless given.",
       "abs(signal.freqz([0.5, 0.5], worN=2)[1])", frequency_response},
      {"signal.freqz_sos signal.sosfreqz", "sos, worN:array=512, whole=False, fs=None",
       "`signal.freqz` for second-order sections.",
       "abs(signal.freqz_sos([0.5, 0.5, 0, 1, 0, 0], 2)[1])", frequency_response},
  };
}

}  // namespace ndc::library::signal
