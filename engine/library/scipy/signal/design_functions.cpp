#include <algorithm>
#include <cmath>

#include "engine/exec/evaluate.h"
#include "engine/library/scipy/signal/common.h"
#include "engine/library/scipy/signal/iir_design.h"

namespace ndc::library::signal {
namespace {

NodePtr root_vector(const Roots& roots) {
  std::vector<Value> items;
  for (const Root root : roots) items.emplace_back(Number(ComplexNumber{root.real(), root.imag()}));
  return to_array(list_of(std::move(items)), DType::complex128);
}

/// They ascend. Those of a digital filter become fractions of the Nyquist frequency.
std::vector<double> band_edges(const Arguments& given, std::string_view parameter, bool is_analog) {
  constexpr Index most = 1000;
  const NodePtr array = coefficients_argument(given, parameter);
  if (array->size() > most || is_complex(array->dtype()))
    throw given.error(parameter, "{} must be at most {} real frequencies", parameter, most);
  const double nyquist = sampling_rate(given, 2) / 2;
  std::vector<double> edges;
  for (const double frequency : read_reals(array)) {
    const double edge = frequency / nyquist;
    if (!(edge > 0 && (is_analog || edge < 1))) {
      throw given.error(parameter, "{} must be between 0 and {}, but has {}", parameter,
                        is_analog ? infinite : nyquist, frequency);
    }
    if (!edges.empty() && edge <= edges.back())
      throw given.error(parameter, "{} must ascend", parameter);
    edges.push_back(edge);
  }
  return edges;
}

/// Which of the groups of spellings has the argument, in either case.
std::size_t spelled_choice(const Arguments& given, std::string_view parameter,
                           std::initializer_list<std::string_view> groups) {
  const std::string text = to_string(call("str.lower", {given.get(parameter, to_string)}));
  Strings usual;
  for (const std::string_view group : groups) {
    const std::vector<std::string_view> spellings = split_text(group);
    if (std::ranges::count(spellings, text) > 0) return usual.size();
    usual.emplace_back(spellings[0]);
  }
  return given.choice(parameter, joined(usual, " "));
}

enum class Prototype : std::uint8_t { butter, cheby1, cheby2, ellip };

ZerosPolesGain prototype_filter(const Arguments& given, Prototype prototype) {
  constexpr Index highest_order = 500;
  const Index order = given.real("N") == 0 ? 0 : whole_argument(given, "N");
  if (order > highest_order)
    throw given.error("N", "N is {}, past the limit of {}", order, highest_order);
  const auto decibels = [&](std::string_view parameter) {
    if (given.has(parameter) && given.real(parameter) > 0) return given.real(parameter);
    throw given.error(parameter, "{} must be a positive number of decibels", parameter);
  };
  if (prototype == Prototype::butter) return butterworth(order);
  if (prototype == Prototype::cheby1) return chebyshev_first_kind(order, decibels("rp"));
  if (prototype == Prototype::cheby2) return chebyshev_second_kind(order, decibels("rs"));
  return elliptic(order, decibels("rp"), decibels("rs"));
}

Value recursive_design(const Arguments& given, Prototype prototype) {
  const std::size_t type = spelled_choice(given, "btype",
                                          {"lowpass low lp l", "highpass high hp h",
                                           "bandpass band pass bp", "bandstop stop bands bs"});
  const bool is_band = type >= 2;
  const bool is_analog = given.flag("analog");
  if (is_analog && given.has("fs")) throw given.error("fs", "an analog filter has no fs");
  std::vector<double> edges = band_edges(given, "Wn", is_analog);
  if (edges.size() != (is_band ? 2 : 1))
    throw given.error("Wn", "Wn must be {} for btype='{}'",
                      is_band ? "two frequencies" : "one frequency", to_string(given["btype"]));
  for (double& edge : edges) edge = is_analog ? edge : 4 * std::tan(pi * edge / 2);

  ZerosPolesGain filter = prototype_filter(given, prototype);
  if (type % 2 == 1) filter = inverted_in_frequency(filter);
  filter = scaled_in_frequency(filter, is_band ? edges[1] - edges[0] : edges[0]);
  if (is_band) filter = shifted_to_band(filter, std::sqrt(edges[0] * edges[1]));
  if (!is_analog) filter = bilinear(filter);
  if (!std::isnormal(filter.gain))
    throw Error("the gain of this filter is beyond the range of float64").hint("lower its order");

  const std::size_t output = spelled_choice(given, "output", {"ba", "zpk", "sos"});
  if (output == 0)
    return tuple_of({real_vector(polynomial_with(filter.zeros, filter.gain)),
                     real_vector(polynomial_with(filter.poles, 1))});
  if (output == 1) {
    const NodePtr zeros = root_vector(filter.zeros);
    return tuple_of({is_band || prototype >= Prototype::cheby2 ? zeros : each("real", zeros),
                     root_vector(filter.poles), constant(filter.gain, DType::float64)});
  }
  std::vector<double> rows;
  for (const auto& section : second_order_sections(filter, is_analog))
    rows.insert(rows.end(), section.begin(), section.end());
  return reshape(real_vector(rows), {-1, 6});
}

auto designed_from(Prototype prototype) {
  return [=](const Arguments& given) { return recursive_design(given, prototype); };
}

Value resonator(const Arguments& given, bool is_notch) {
  const double rate = sampling_rate(given, 2);
  const double angle = 2 * given.real("w0") / rate * pi;
  if (!(angle >= 0 && angle <= pi)) throw given.error("w0", "w0 must be from 0 to {}", rate / 2);
  if (given.real("Q") == 0) throw given.error("Q", "Q cannot be zero");
  const double gain = 1 / (1 + std::tan(angle / given.real("Q") / 2));
  const double middle = -2 * gain * std::cos(angle);
  return tuple_of({real_vector(is_notch ? std::vector{gain, middle, gain}
                                        : std::vector{1 - gain, 0.0, gain - 1}),
                   real_vector(std::vector{1.0, middle, 2 * gain - 1})});
}

// Kaiser's empirical formulas. A width is a fraction of the Nyquist frequency.

constexpr double kaiser_offset = 7.95;
constexpr double kaiser_slope = 2.285 * pi;

double kaiser_beta(double attenuation) {
  if (attenuation > 50) return 0.1102 * (attenuation - 8.7);
  const double excess = std::max(attenuation - 21, 0.0);
  return 0.5842 * std::pow(excess, 0.4) + 0.07886 * excess;
}

Value kaiser_order(const Arguments& given) {
  const double attenuation = std::fabs(given.real("ripple"));
  if (!(attenuation >= 8))
    throw given.error("ripple", "Kaiser's formula needs at least 8 decibels");
  const double taps =
      std::ceil((attenuation - kaiser_offset) / (kaiser_slope * given.real("width")) + 1);
  return tuple_of({integer(integer_value(taps)), Number(kaiser_beta(attenuation))});
}

bool passes_zero(const Arguments& given, std::size_t edges) {
  if (!given["pass_zero"].is<std::string>()) return given.flag("pass_zero");
  const std::size_t type = given.choice("pass_zero", "lowpass highpass bandstop bandpass");
  if ((type < 2) != (edges == 1))
    throw given.error("cutoff", "cutoff must be {} for a {} filter",
                      type < 2 ? "one frequency" : "several frequencies",
                      to_string(given["pass_zero"]));
  return type % 2 == 0;
}

Value firwin(const Arguments& given) {
  const Index taps = positive_argument(given, "numtaps");
  std::vector<double> edges = band_edges(given, "cutoff", false);
  if (passes_zero(given, edges.size())) edges.insert(edges.begin(), 0);
  if (edges.size() % 2 == 1) edges.push_back(1);
  if (edges.back() == 1 && taps % 2 == 0)
    throw given.error("numtaps", "a filter that passes the Nyquist frequency needs an odd numtaps");
  Value window = given["window"];
  if (given.has("width")) {
    const double width = given.real("width") / (sampling_rate(given, 2) / 2);
    window =
        Number(kaiser_beta(kaiser_slope * static_cast<double>(taps - 1) * width + kaiser_offset));
  }
  // Each band is the difference of two ideal low-pass filters.
  const NodePtr time = counting(taps) - static_cast<double>(taps - 1) / 2;
  const NodePtr cutoffs = real_vector(edges);
  const NodePtr lowpasses = cutoffs * array_from("sinc", {{{}, expand_dims(time, 1) * cutoffs}});
  const NodePtr weights =
      reduce_sum(lowpasses * (counting(cutoffs->size()) % 2 * 2 - 1), along(1)) *
      window_of(window, taps, true);
  if (!given.flag("scale")) return weights;
  const double unit_gain_at = edges[0] == 0 ? 0 : edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2;
  return weights / reduce_sum(weights * each("cos", pi * unit_gain_at * time), {});
}

}  // namespace

Builtins design_functions() {
  return {
      {"signal.butter", "N, Wn, btype='low', analog=False, output='ba', fs=None",
       "A Butterworth filter of order N, with edges `Wn` in units where `fs` is 2 unless given. "
       "`btype` is lowpass, highpass, bandpass or bandstop, and `output` ba, zpk or sos.",
       "signal.butter(2, 0.25, output='sos').round(4)", designed_from(Prototype::butter)},
      {"signal.cheby1", "N, rp, Wn, btype='low', analog=False, output='ba', fs=None",
       "A Chebyshev filter, with `rp` decibels of ripple in the passband.",
       "signal.cheby1(2, 1, 0.25)[1].round(4)", designed_from(Prototype::cheby1)},
      {"signal.cheby2", "N, rs, Wn, btype='low', analog=False, output='ba', fs=None",
       "A Chebyshev filter whose stopband is `rs` decibels down.",
       "signal.cheby2(2, 40, 0.25)[1].round(4)", designed_from(Prototype::cheby2)},
      {"signal.ellip", "N, rp, rs, Wn, btype='low', analog=False, output='ba', fs=None",
       "An elliptic filter, with ripple in both bands.", "signal.ellip(2, 1, 40, 0.25)[1].round(4)",
       designed_from(Prototype::ellip)},
      {"signal.iirfilter",
       "N, Wn, rp=None, rs=None, btype='band', analog=False, ftype='butter', output='ba', fs=None",
       "A filter of the `ftype` butter, cheby1, cheby2 or ellip.",
       "signal.iirfilter(1, [0.2, 0.4])[1].round(4)",
       [](const Arguments& given) {
         return recursive_design(
             given, static_cast<Prototype>(
                        spelled_choice(given, "ftype",
                                       {"butter butterworth", "cheby1 chebyshev1 chebyshevi",
                                        "cheby2 chebyshev2 chebyshevii", "ellip elliptic cauer"})));
       }},
      {"signal.iirnotch", "w0, Q, fs=2.0",
       "`b` and `a` of a filter that removes a band of width `w0 / Q` about `w0`.",
       "signal.iirnotch(50, 30, 1000)[1].round(4)",
       [](const Arguments& given) { return resonator(given, true); }},
      {"signal.iirpeak", "w0, Q, fs=2.0", "The same, for one that keeps only that band.",
       "signal.iirpeak(50, 30, 1000)[0].round(4)",
       [](const Arguments& given) { return resonator(given, false); }},
      {"signal.firwin",
       "numtaps, cutoff, *, width=None, window='hamming', pass_zero=True, scale=True, fs=None",
       "The weights of a FIR filter, by the window method. Its bands alternate at each `cutoff`.",
       "signal.firwin(3, 0.5).round(4)", firwin},
      {"signal.kaiserord", "ripple, width",
       "The length and beta of a Kaiser window, for an attenuation and a width of transition.",
       "signal.kaiserord(60, 0.1)", kaiser_order},
  };
}

}  // namespace ndc::library::signal
