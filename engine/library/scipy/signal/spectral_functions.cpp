#include "engine/algorithms/fourier/fourier.h"
#include "engine/base/warnings.h"
#include "engine/graph/windows.h"
#include "engine/library/scipy/signal/common.h"

namespace ndc::library::signal {
namespace {

enum class Estimate : std::uint8_t { average, spectrogram, stft };

/// The short-time Fourier transform that all these estimates start from. It works in double
/// precision, on rows: arrays whose time has been moved to the last axis.
class ShortTimeTransform {
 public:
  /// `segment` is the length that was asked for.
  ShortTimeTransform(const Arguments& given, Index samples, bool is_complex_signal,
                     std::optional<Index> segment, Estimate kind)
      : given_(given),
        kind_(kind),
        rate_(sampling_rate(given, 1)),
        is_one_sided_(!is_complex_signal &&
                      (!given.has("return_onesided") || given.flag("return_onesided"))),
        window_(chosen_window(samples, segment)),
        length_(window_->size()),
        points_(given.has("nfft") ? whole_argument(given, "nfft") : length_) {
    if (points_ < length_)
      throw given.error("nfft", "nfft cannot be less than the {} of a segment",
                        counted(length_, "sample"));
    const Int128 overlap = given.has("noverlap")
                               ? integer_value(given.get("noverlap", to_number))
                               : length_ / (kind == Estimate::spectrogram ? 8 : 2);
    if (overlap >= length_)
      throw given.error("noverlap", "noverlap must be less than the {} of a segment",
                        counted(length_, "sample"));
    hop_ = to_index(integer(length_ - overlap));
  }

  Index length() const { return length_; }
  Index hop() const { return hop_; }

  NodePtr frequencies() const {
    return array_from(is_one_sided_ ? "fft.rfftfreq" : "fft.fftfreq",
                      {{{}, integer(points_)}, {{}, Number(1 / rate_)}});
  }

  NodePtr times(const NodePtr& spectra, double first) const {
    return (counting(spectra->length(-2)) * hop_ + first) / rate_;
  }

  /// With an axis of segments, and then one of frequencies. They are computed as they are read.
  NodePtr spectra(const NodePtr& rows) const {
    const int last = rows->ndim() - 1;
    NodePtr segments = subscript_axis(sliding_windows(in_double_precision(rows), last, length_),
                                      last, Slice{.step = hop_});
    if (is_function(given_["detrend"])) {
      segments = detrended_by_function(segments);
    } else if (given_["detrend"].is<std::string>() || given_.flag("detrend")) {
      segments = given_.choice("detrend", "linear l constant c") < 2
                     ? without_trend(segments, last + 1)
                     : segments - reduce_mean(segments, along(-1, true));
    }
    segments = cut_or_padded(segments * window_, points_);
    return is_one_sided_ ? half_spectrum(segments, {.is_lazy = true})
                         : fourier_transform(segments, {.is_lazy = true});
  }

  /// What turns a squared magnitude into a density, or else into the power of a sine.
  NodePtr scale(bool is_density) const {
    return 1 / (is_density ? rate_ * reduce_sum(window_ * window_, {})
                           : each("square", reduce_sum(window_, {})));
  }

  bool wants_density() const {
    return !given_.has("scaling") || given_.choice("scaling", "density spectrum") == 0;
  }

  /// The same for each frequency, with the power of any negative one that is left out.
  NodePtr power_scale() const {
    const NodePtr each_side = scale(wants_density());
    return is_one_sided_ ? where(2 * counting(points_ / 2 + 1) % points_, 2 * each_side, each_side)
                         : each_side;
  }

 private:
  NodePtr detrended_by_function(const NodePtr& segments) const {
    const auto detrended = [&](const NodePtr& part) {
      return broadcast_to(
          in_double_precision(to_array(call_value(given_["detrend"], {{{}, part}}))),
          part->shape());
    };
    if (kind_ != Estimate::average) {
      const Index axis = given_.index("axis");
      return move_axis(detrended(move_axis(segments, -1, axis)), axis, -1);
    }
    // For an average, SciPy passes one segment at a time.
    std::vector<NodePtr> parts = to_arrays(move_axis(segments, -2, 0));
    for (NodePtr& part : parts) part = detrended(part);
    return stack(std::move(parts), -2);
  }

  NodePtr chosen_window(Index samples, std::optional<Index> segment) const {
    const Value window = given_.has("window") ? given_["window"] : std::string("boxcar");
    if (window.is<std::string>() || is_tuple(window)) {
      constexpr Index usual = 256;
      if (segment.value_or(usual) > samples) {
        warn(CurrentSpan::get(), [&] {
          return Error("nperseg is {}, but the signal has only {}, which make one segment",
                       segment.value_or(usual), counted(samples, "sample"));
        });
      }
      return materialized(window_of(window, std::min(segment.value_or(usual), samples), false));
    }
    const NodePtr weights = coefficients_argument(given_, "window");
    if (is_complex(weights->dtype()))
      throw given_.error("window", "the window must be real").uncatchable();
    if (weights->size() > samples || weights->size() != segment.value_or(weights->size()) ||
        !has_items(window))
      throw given_.error("window", "a window of {} does not fit a segment of {}",
                         counted(weights->size(), "weight"),
                         std::min(segment.value_or(samples), samples));
    return in_double_precision(weights);
  }

  const Arguments& given_;
  Estimate kind_;
  double rate_;
  bool is_one_sided_;
  NodePtr window_;
  Index length_;
  Index points_;
  Index hop_ = 0;
};

NodePtr rows_argument(const Arguments& given, std::string_view parameter) {
  const NodePtr array = numbers_argument(given, parameter);
  return move_axis(array, given.axis(array), -1);
}

std::optional<Index> segment_argument(const Arguments& given) {
  return given.has("nperseg") ? std::optional(whole_argument(given, "nperseg")) : std::nullopt;
}

/// In the precision of a signal of `dtype`, and with its last axis where the signal had its time.
NodePtr as_result(const Arguments& given, const NodePtr& values, DType dtype, int added_axes = 0) {
  const DType precision = promote(dtype, DType::complex64);
  const Index axis = given.index("axis");
  return cast(move_axis(values, -1, axis < 0 ? axis - added_axes : axis),
              is_complex(values->dtype()) ? precision : real_part_of(precision));
}

Value empty_results(const Arguments& given, std::size_t count) {
  return tuple_of(std::vector<Value>(count, zeros({DType::float64, given.array()->shape()})));
}

/// Over the segments. The median is corrected for its bias against the mean.
NodePtr averaged(const Arguments& given, const NodePtr& powers) {
  if (!given.has("average") || given.choice("average", "mean median") == 0)
    return reduce_mean(powers, along(-2));
  const NodePtr terms = counting((powers->length(-2) - 1) / 2 * 2 + 1);
  const NodePtr bias = reduce_sum((1 - terms % 2 * 2) / (terms + 1), {});
  const auto median_of = [&](std::string_view part) {
    return array_from("median", {{{}, each(part, powers)}, {{}, integer(-2)}});
  };
  return (is_complex(powers->dtype()) ? complex_from(median_of("real"), median_of("imag"))
                                      : median_of("real")) /
         bias;
}

Value power_spectrum(const Arguments& given, const NodePtr& rows, std::optional<Index> segment) {
  if (rows->size() == 0) return empty_results(given, 2);
  const ShortTimeTransform transform(given, rows->length(-1), is_complex(rows->dtype()), segment,
                                     Estimate::average);
  const NodePtr powers = averaged(given, squared_magnitude(transform.spectra(rows)));
  return tuple_of(
      {transform.frequencies(), as_result(given, powers * transform.power_scale(), rows->dtype())});
}

Value periodogram(const Arguments& given) {
  NodePtr rows = rows_argument(given, "x");
  if (given.has("nfft")) rows = slice_along(rows, -1, 0, whole_argument(given, "nfft"));
  return power_spectrum(given, rows, rows->length(-1));
}

Value cross_spectrum(const Arguments& given, bool is_coherence) {
  const NodePtr x = rows_argument(given, "x");
  const NodePtr y = rows_argument(given, "y");
  if (x->size() == 0 || y->size() == 0) throw Error("an empty signal has no cross spectrum");
  const Index samples = std::max(x->length(-1), y->length(-1));
  const DType dtype = promote(promote(x->dtype(), DType::complex64), y->dtype());
  const ShortTimeTransform transform(given, samples,
                                     is_complex(x->dtype()) || is_complex(y->dtype()),
                                     segment_argument(given), Estimate::average);
  NodePtr result = averaged(given, conjugated(transform.spectra(cut_or_padded(x, samples))) *
                                       transform.spectra(cut_or_padded(y, samples)));
  if (is_coherence) {
    const auto power_of = [&](const NodePtr& rows) {
      if (rows->length(-1) < transform.length())
        throw Error("a signal of {} is shorter than a segment",
                    counted(rows->length(-1), "sample"));
      return averaged(given, squared_magnitude(transform.spectra(rows)));
    };
    result = squared_magnitude(result) / power_of(x) / power_of(y);
  } else {
    result = result * transform.power_scale();
  }
  return tuple_of({transform.frequencies(), as_result(given, result, dtype)});
}

Value spectrogram(const Arguments& given) {
  enum class Mode : std::uint8_t { psd, complex, magnitude, angle, phase };
  const auto mode = static_cast<Mode>(given.choice("mode", "psd complex magnitude angle phase"));
  const NodePtr rows = rows_argument(given, "x");
  if (rows->size() == 0) return empty_results(given, 3);
  const ShortTimeTransform transform(given, rows->length(-1), is_complex(rows->dtype()),
                                     segment_argument(given), Estimate::spectrogram);
  const NodePtr spectra = transform.spectra(rows);
  NodePtr values = mode == Mode::psd
                       ? squared_magnitude(spectra) * transform.power_scale()
                       : spectra * each("sqrt", transform.scale(transform.wants_density()));
  if (mode == Mode::magnitude) values = each("absolute", values);
  if (mode >= Mode::angle) values = array_from("angle", {{{}, values}});
  if (mode == Mode::phase) values = array_from("unwrap", {{{}, values}});
  return tuple_of({transform.frequencies(),
                   transform.times(spectra, static_cast<double>(transform.length()) / 2),
                   as_result(given, values, rows->dtype(), 1)});
}

Value stft(const Arguments& given) {
  const NodePtr x = rows_argument(given, "x");
  if (x->size() == 0) return empty_results(given, 3);
  const int last = x->ndim() - 1;
  const ShortTimeTransform transform(given, x->length(last), is_complex(x->dtype()),
                                     segment_argument(given), Estimate::stft);
  const Index length = transform.length();
  NodePtr rows = !given.has("boundary") ? x
                                        : with_margins(x, last, length / 2,
                                                       static_cast<Extension>(given.choice(
                                                           "boundary", "even odd constant zeros")));
  const Index rest = rows->length(last) - length;
  if (given.flag("padded"))
    rows = zero_padded(rows, last, 0, (round_up(rest, transform.hop()) - rest) % length);
  const NodePtr spectra =
      transform.spectra(rows) *
      each("sqrt", transform.scale(given.choice("scaling", "psd spectrum") == 0));
  return tuple_of(
      {transform.frequencies(),
       transform.times(spectra, given.has("boundary") ? 0 : static_cast<double>(length) / 2),
       as_result(given, spectra, x->dtype(), 1)});
}

}  // namespace

Builtins spectral_functions() {
  return {
      {"signal.periodogram",
       "x, fs=1.0, window:array='boxcar', nfft=None, detrend='constant', return_onesided=True, "
       "scaling='density', axis=-1",
       "Frequencies, and the power at each from one transform. `scaling` is density or spectrum.",
       "signal.periodogram([1, 0, -1, 0])", periodogram, Method::transform},
      {"signal.welch",
       "x, fs=1.0, window:array='hann', nperseg=None, noverlap=None, nfft=None, "
       "detrend='constant', return_onesided=True, scaling='density', axis=-1, average='mean'",
       "The mean or median of the periodograms of overlapping segments, of 256 samples unless "
       "given.",
       "signal.welch(arange(16) % 2, nperseg=4)[1].round(4)",
       [](const Arguments& given) {
         return power_spectrum(given, rows_argument(given, "x"), segment_argument(given));
       },
       Method::transform},
      {"signal.csd",
       "x, y:slices, fs=1.0, window:array='hann', nperseg=None, noverlap=None, nfft=None, "
       "detrend='constant', return_onesided=True, scaling='density', axis=-1, average='mean'",
       "`signal.welch` for the cross spectrum of two signals.",
       "signal.csd(arange(16) % 2, arange(16) % 4, nperseg=4)[1].real.round(4)",
       [](const Arguments& given) { return cross_spectrum(given, false); }, Method::transform},
      {"signal.coherence",
       "x, y:slices, fs=1.0, window:array='hann', nperseg=None, noverlap=None, nfft=None, "
       "detrend='constant', axis=-1",
       "Frequencies, and the squared coherence of two signals at each.",
       "signal.coherence(arange(16) % 3, arange(16) % 5, nperseg=4)[1].round(4)",
       [](const Arguments& given) { return cross_spectrum(given, true); }, Method::transform},
      {"signal.spectrogram",
       "x, fs=1.0, window:array=('tukey',0.25), nperseg=None, noverlap=None, nfft=None, "
       "detrend='constant', return_onesided=True, scaling='density', axis=-1, mode='psd'",
       "Frequencies, times, and the spectrum of each segment along a new last axis. The modes are "
       "psd, complex, magnitude, angle and phase.",
       "signal.spectrogram(arange(1000), nperseg=100)[2].shape", spectrogram},
      {"signal.stft",
       "x, fs=1.0, window:array='hann', nperseg=256, noverlap=None, nfft=None, detrend=False, "
       "return_onesided=True, boundary='zeros', padded=True, axis=-1, scaling='spectrum'",
       "Frequencies, times, and the short-time Fourier transform.",
       "signal.stft(arange(1000), nperseg=100)[2].shape", stft},
  };
}

}  // namespace ndc::library::signal
