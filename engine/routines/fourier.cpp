#include "engine/routines/fourier.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <numbers>

#include "engine/core/element_types.h"
#include "engine/core/error.h"
#include "engine/graph/formula.h"
#include "engine/routines/lanes.h"

namespace ndc {
namespace {

/// Eigen's FFT takes time in proportion to the prime factors of the length.
bool has_only_small_factors(Index length) {
  constexpr Index largest_factor = 31;
  for (Index factor = 2; factor <= largest_factor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

Index padded_length(Index length) {
  return has_only_small_factors(length)
             ? length
             : static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
}

/// The forward transform for one length, which is at least 2.
class Transform {
 public:
  explicit Transform(Index length) : length_(length), padded_(padded_length(length)) {
    if (padded_ == length_) return;
    signal_.resize(padded_);
    spectrum_.resize(padded_);
    filter_.resize(padded_);
    chirp_.reserve(length);
    for (Index index = 0; index < length; ++index) {
      // Reducing the square first keeps the angle accurate.
      const double turn =
          static_cast<double>(index * index % (2 * length)) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * turn));
      signal_[index] = signal_[(padded_ - index) % padded_] =
          std::conj(chirp_.back()) / static_cast<double>(padded_);
    }
    fft_.fwd(filter_.data(), signal_.data(), padded_);
  }

  void operator()(const Complex128* x, Complex128* out) {
    if (padded_ == length_) return fft_.fwd(out, x, length_);
    // Bluestein's method: the transform is a convolution with a chirp, at any longer length.
    std::transform(x, x + length_, chirp_.begin(), signal_.begin(), std::multiplies<>());
    std::fill(signal_.begin() + length_, signal_.end(), 0);
    fft_.fwd(spectrum_.data(), signal_.data(), padded_);
    for (Index index = 0; index < padded_; ++index)
      spectrum_[index] = std::conj(spectrum_[index] * filter_[index]);
    fft_.fwd(signal_.data(), spectrum_.data(), padded_);
    for (Index index = 0; index < length_; ++index)
      out[index] = std::conj(signal_[index]) * chirp_[index];
  }

 private:
  Index length_;
  Index padded_;
  Eigen::FFT<double> fft_;
  std::vector<Complex128> chirp_;
  std::vector<Complex128> filter_;
  std::vector<Complex128> signal_;
  std::vector<Complex128> spectrum_;
};

}  // namespace

NodePtr fourier_transform(const NodePtr& array, bool inverse) {
  constexpr Index longest = Index{1} << 29;  // Eigen counts in int.
  const Index length = array->length(-1);
  if (length > longest)
    throw Error("a Fourier transform can have at most {} points, and this has {}", longest, length);
  NodePtr input = cast(array, DType::complex128);
  if (length <= 1) return input;  // Eigen's crashes on these.

  const Index padded = padded_length(length);
  const Index workspace =
      (padded == length ? length : 4 * padded + length) * Index{sizeof(Complex128)};
  const auto run = [length](const LaneBatch& lanes) {
    Transform transform(length);
    for (Index lane = 0; lane < lanes.count; ++lane)
      transform(lanes.operands[0].at<Complex128>(lane), lanes.results[0].at<Complex128>(lane));
  };
  // Swapping the parts before and after reverses the direction. Conjugating would too, but it
  // leaves negative zeros.
  const auto turned = [inverse](const NodePtr& z) {
    return inverse ? complex_from(each("imag", z), each("real", z)) : z;
  };
  return turned(
      map_lanes({{turned(input)}},
                {"a Fourier transform", {{DType::complex128, {length}}}, workspace, run})[0]);
}

}  // namespace ndc
