#include "engine/algorithms/fourier.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <numbers>

#include "engine/algorithms/lanes.h"
#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/graph/formula.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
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

template <class Step>
void for_each_index(Index count, Step step) {
  for (Index index = 0; index < count; ++index) {
    throw_if_interrupted();
    step(index);
  }
}

Complex128 root_of_unity(Index power, Index order) {
  return std::polar(
      1.0, -2 * std::numbers::pi * static_cast<double>(power) / static_cast<double>(order));
}

/// The forward transform for a length with only small factors. A long one is done as the columns
/// and then the rows of a matrix, so that it can be cancelled, and needs no long table.
class SmoothTransform {
 public:
  explicit SmoothTransform(Index length) : rows_(length) {
    constexpr Index longest_whole = Index{1} << 18;
    if (length <= longest_whole) return;
    while (columns_ * columns_ < length || length % columns_ != 0) ++columns_;
    rows_ = length / columns_;
    line_.resize(columns_);
    spectrum_.resize(columns_);
    for (Index power = 0; power < rows_; ++power) fine_.push_back(root_of_unity(power, length));
    for (Index power = 0; power < columns_; ++power)
      coarse_.push_back(root_of_unity(power, columns_));
  }

  void operator()(const Complex128* x, Complex128* out) {
    if (columns_ == 1) return fft_.fwd(out, x, rows_);
    for (Index column = 0; column < columns_; ++column) {
      transform_line(x + column, rows_, columns_);
      for (Index row = 0; row < rows_; ++row) {
        const Index power = row * column;
        out[column * rows_ + row] =
            spectrum_[row] * (coarse_[power / rows_] * fine_[power % rows_]);
      }
    }
    for (Index row = 0; row < rows_; ++row) {
      transform_line(out + row, columns_, rows_);
      for (Index column = 0; column < columns_; ++column)
        out[column * rows_ + row] = spectrum_[column];
    }
  }

 private:
  void transform_line(const Complex128* first, Index count, Index stride) {
    throw_if_interrupted();
    for (Index index = 0; index < count; ++index) line_[index] = first[index * stride];
    fft_.fwd(spectrum_.data(), line_.data(), count);
  }

  Index rows_;
  Index columns_ = 1;
  Eigen::FFT<double> fft_;
  std::vector<Complex128> line_;
  std::vector<Complex128> spectrum_;
  std::vector<Complex128> coarse_;  ///< A root of unity is a product of one of each.
  std::vector<Complex128> fine_;
};

/// The forward transform for one length, which is at least 2.
class Transform {
 public:
  explicit Transform(Index length)
      : length_(length), padded_(padded_length(length)), smooth_(padded_) {
    if (padded_ == length_) return;
    for (std::vector<Complex128>* values : {&signal_, &spectrum_, &filter_}) {
      values->reserve(padded_);
      for_each_index(padded_, [&](Index /*at*/) { values->emplace_back(); });
    }
    chirp_.reserve(length);
    for_each_index(length, [&](Index index) {
      // Reducing the square first keeps the angle accurate.
      chirp_.push_back(root_of_unity(index * index % (2 * length), 2 * length));
      signal_[index] = signal_[(padded_ - index) % padded_] =
          std::conj(chirp_.back()) / static_cast<double>(padded_);
    });
    smooth_(signal_.data(), filter_.data());
  }

  void operator()(const Complex128* x, Complex128* out) {
    if (padded_ == length_) return smooth_(x, out);
    // Bluestein's method: the transform is a convolution with a chirp, at any longer length.
    for_each_index(padded_, [&](Index at) { signal_[at] = at < length_ ? x[at] * chirp_[at] : 0; });
    smooth_(signal_.data(), spectrum_.data());
    for_each_index(padded_,
                   [&](Index at) { spectrum_[at] = std::conj(spectrum_[at] * filter_[at]); });
    smooth_(spectrum_.data(), signal_.data());
    for_each_index(length_, [&](Index at) { out[at] = std::conj(signal_[at]) * chirp_[at]; });
  }

 private:
  Index length_;
  Index padded_;
  SmoothTransform smooth_;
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
  const auto swapped_if_inverse = [inverse](const NodePtr& z) {
    return inverse ? complex_from(each("imag", z), each("real", z)) : z;
  };
  return swapped_if_inverse(
      map_lanes({{swapped_if_inverse(input)}},
                {"a Fourier transform", {{DType::complex128, {length}}}, workspace, run})[0]);
}

}  // namespace ndc::algorithms
