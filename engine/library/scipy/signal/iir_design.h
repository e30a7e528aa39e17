#pragma once

#include <array>
#include <complex>
#include <vector>

#include "engine/base/index.h"

// The classical design of recursive filters: an analog low-pass prototype with its edge at 1, a
// change of frequency, and the bilinear transform. Ripples and attenuations are in decibels.

namespace ndc::library::signal {

using Root = std::complex<double>;
using Roots = std::vector<Root>;

struct ZerosPolesGain {
  Roots zeros;
  Roots poles;
  double gain = 1;
};

ZerosPolesGain butterworth(Index order);
ZerosPolesGain chebyshev_first_kind(Index order, double ripple);
ZerosPolesGain chebyshev_second_kind(Index order, double attenuation);
ZerosPolesGain elliptic(Index order, double ripple, double attenuation);

/// Replaces s with 1 / s, which makes a high-pass filter of a low-pass one.
ZerosPolesGain inverted_in_frequency(ZerosPolesGain filter);

/// Moves the edge from 1 to `edge`.
ZerosPolesGain scaled_in_frequency(ZerosPolesGain filter, double edge);

/// Moves what is at frequency 0 to `centre`, which doubles the order.
ZerosPolesGain shifted_to_band(const ZerosPolesGain& filter, double centre);

/// The digital filter, for a sampling rate of 2.
ZerosPolesGain bilinear(ZerosPolesGain filter);

/// From the highest power down, for roots that come in conjugate pairs.
std::vector<double> polynomial_with(const Roots& roots, double gain);

/// SciPy's `zpk2sos` with its default pairing, for no more zeros than poles, and for a digital
/// filter as many. The poles that are nearest to instability come last, with the nearest zeros.
std::vector<std::array<double, 6>> second_order_sections(ZerosPolesGain filter, bool is_analog);

}  // namespace ndc::library::signal
