#include <cmath>

#include "engine/backends/cpu/kernels/fold_columns.h"
#include "engine/ops/simd/eigen.h"

namespace ndc::cpu::NDC_ISA {
namespace {

/// The same columns of several rows stay in registers while these many rows are added.
constexpr Index band_rows = 16;

template <int Width>
using Pack = Eigen::Array<double, Width, 1>;

template <int Width, class T>
Pack<Width> load(const T* data) {
  if constexpr (std::same_as<T, double>) {
    // GCC would make the loop a copy in 16-byte steps, for which each wider load then waits.
    return Eigen::Map<const Pack<Width>>(data);
  } else {
    Pack<Width> pack;
#pragma omp simd
    for (int lane = 0; lane < Width; ++lane) pack.data()[lane] = data[lane];
    return pack;
  }
}

template <int Width>
void store(double* data, const Pack<Width>& pack) {
  Eigen::Map<Pack<Width>>{data} = pack;
}

/// Calls `visit.operator()<Width>(column)` for packs that cover `width` columns. A column's result
/// is the same in a pack of any width, and so on any instruction set.
template <class Visit>
void for_each_pack(Index width, Visit visit) {
  Index column = 0;
  for (; column + 16 <= width; column += 16) visit.template operator()<16>(column);
  for (; column + 4 <= width; column += 4) visit.template operator()<4>(column);
  for (; column < width; ++column) visit.template operator()<1>(column);
}

/// Knuth's two-sum: `error` gains exactly what rounding takes from `sum`.
template <int Width>
void add_compensated(Pack<Width>& sum, Pack<Width>& error, const Pack<Width>& x) {
  const Pack<Width> total = sum + x;
  const Pack<Width> x_taken = total - sum;
  error += (sum - (total - x_taken)) + (x - x_taken);
  sum = total;
}

template <class T>
struct ColumnsOf {
  static constexpr Index lanes = 64;
  static constexpr Index input_size = sizeof(T);
  static constexpr Index state_size = 8;
  static constexpr bool turns_states = true;

  explicit ColumnsOf(const Reducer& /*unused*/) {}
};

/// For short integers and float32, for which a 64-bit total has digits to spare.
template <class T, class Total>
struct PlainSum : ColumnsOf<T> {
  using ColumnsOf<T>::ColumnsOf;

  static void add_rows(States states, Index seen, const std::byte* data, Index rows, Index width) {
    auto* sums = plane<Total>(states, 0);
    if (seen == 0) std::memset(sums, 0, width * sizeof(Total));
    const auto* x = elements<T>(data);
    if constexpr (sizeof(T) <= 2) {
      // Widening all the way takes most of the time, so strips are first summed in fewer bits.
      using Partial = std::conditional_t<sizeof(T) == 1, std::int16_t, std::int32_t>;
      constexpr Index strip = 64;
      while (width == strip && rows >= 8) {
        const Index band = rows < 128 ? rows : 128;
        std::array<Partial, strip> partials{};
        for (Index row = 0; row < band; ++row, x += strip)
          for (Index i = 0; i < strip; ++i) partials[i] += x[i];
        for (Index i = 0; i < strip; ++i) sums[i] += static_cast<Total>(partials[i]);
        rows -= band;
      }
    }
    const auto wide = [&](Index index) { return static_cast<Total>(x[index]); };
    for (; rows >= 4; rows -= 4, x += 4 * width) {
#pragma omp simd
      for (Index i = 0; i < width; ++i) {
        // In order, so that the bits do not depend on how many rows come at once.
        sums[i] = sums[i] + wide(i) + wide(width + i) + wide(2 * width + i) + wide(3 * width + i);
      }
    }
    for (; rows > 0; --rows, x += width) {
#pragma omp simd
      for (Index i = 0; i < width; ++i) sums[i] += wide(i);
    }
  }

  static void merge(States states, Index /*seen*/, States later, Index /*later_seen*/,
                    Index width) {
    auto* sums = plane<Total>(states, 0);
    const auto* others = plane<Total>(later, 0);
#pragma omp simd
    for (Index column = 0; column < width; ++column) sums[column] += others[column];
  }

  static void finish(States states, std::byte* out, Index width) {
    std::memcpy(out, states.data, width * sizeof(Total));
  }
};

/// For 64-bit integers. Planes: the wrapped sum, and the true one without its low 32 bits, which
/// tells whether it wrapped.
template <class T>
struct CheckedSum : PlainSum<T, std::uint64_t> {
  using PlainSum<T, std::uint64_t>::PlainSum;

  static void carry(States states, Index width) {
    const auto* sums = plane<std::uint64_t>(states, 0);
    auto* highs = plane<std::uint64_t>(states, 1);
    for (Index i = 0; i < width; ++i) highs[i] += (sums[i] - (highs[i] << 32)) >> 32;
  }

  static void add_rows(States states, Index seen, const std::byte* data, Index rows, Index width) {
    auto* __restrict sums = plane<std::uint64_t>(states, 0);
    auto* __restrict highs = plane<std::uint64_t>(states, 1);
    if (seen == 0) {
      std::memset(sums, 0, width * sizeof(T));
      std::memset(highs, 0, width * sizeof(T));
    }
    const T* x = elements<T>(data);
    for (; rows >= 4; rows -= 4, x += 4 * width) {
      for (Index i = 0; i < width; ++i) {
        const T a = x[i], b = x[width + i], c = x[2 * width + i], d = x[3 * width + i];
        sums[i] += wrapping(a) + wrapping(b) + wrapping(c) + wrapping(d);
        highs[i] += (a >> 32) + (b >> 32) + (c >> 32) + (d >> 32);
      }
    }
    for (; rows > 0; --rows, x += width) {
      for (Index i = 0; i < width; ++i) {
        sums[i] += wrapping(x[i]);
        highs[i] += x[i] >> 32;
      }
    }
    carry(states, width);
  }

  static void merge(States states, Index /*seen*/, States later, Index /*later_seen*/,
                    Index width) {
    for (const int field : {0, 1}) {
      auto* sums = plane<std::uint64_t>(states, field);
      for (Index i = 0; i < width; ++i) sums[i] += plane<std::uint64_t>(later, field)[i];
    }
    carry(states, width);
  }

  static Fault fault(States states, Index width) {
    int wrapped = 0;
    for (Index i = 0; i < width; ++i)
      wrapped |= plane<T>(states, 0)[i] >> 32 != plane<T>(states, 1)[i];
    return wrapped != 0 ? Fault::wrapped : Fault::none;
  }
};

/// Planes: the sum, and the rounding errors that it lacks.
struct CompensatedSum : ColumnsOf<double> {
  using ColumnsOf::ColumnsOf;

  static void add_rows(States states, Index seen, const std::byte* data, Index rows, Index width) {
    auto* sums = plane<double>(states, 0);
    auto* errors = plane<double>(states, 1);
    for (const double* x = elements<double>(data); rows > 0; rows -= band_rows) {
      const Index band = rows < band_rows ? rows : band_rows;
      for_each_pack(width, [&]<int Width>(Index column) {
        // Adding 0 drops the sign of a zero, as NumPy does.
        Pack<Width> sum =
            seen == 0 ? Pack<Width>(load<Width>(x + column) + 0.0) : load<Width>(sums + column);
        Pack<Width> error =
            seen == 0 ? Pack<Width>(Pack<Width>::Zero()) : load<Width>(errors + column);
        for (Index row = seen == 0 ? 1 : 0; row < band; ++row) {
          const double* const pack = x + row * width + column;
          for (int lane = 0; lane < Width; lane += 8) __builtin_prefetch(pack + lane + 1024);
          add_compensated(sum, error, load<Width>(pack));
        }
        store(sums + column, sum);
        store(errors + column, error);
      });
      x += band * width;
      seen += band;
    }
  }

  static void merge(States states, Index seen, States later, Index /*later_seen*/, Index width) {
    add_rows(states, seen, later.data, 1, width);
    mapped(plane<double>(states, 1), width) += mapped(plane<double>(later, 1), width);
  }

  static void finish(States states, std::byte* out, Index width) {
    const auto* sums = plane<double>(states, 0);
    const auto* errors = plane<double>(states, 1);
    for (Index column = 0; column < width; ++column) {
      // An infinite sum leaves a NaN as its error.
      elements<double>(out)[column] = sums[column] + (is_nan(errors[column]) ? 0 : errors[column]);
    }
  }
};

/// Planes: the first element, the mean of the distances from it, and the squared deviations.
/// Measuring from the first element keeps the digits of data with a large offset. Each band gets
/// two passes, and bands are joined by the formula of Chan, Golub and LeVeque.
template <class T>
struct SquaredDeviations : ColumnsOf<T> {
  using ColumnsOf<T>::ColumnsOf;

  /// `distance` is from the mean so far to that of the newcomers.
  template <int Width>
  static void join(States states, Index column, Index seen, Index added,
                   const Pack<Width>& distance, const Pack<Width>& squares) {
    double* means = plane<double>(states, 1) + column;
    double* totals = plane<double>(states, 2) + column;
    const double share = static_cast<double>(added) / static_cast<double>(seen + added);
    const double weight = static_cast<double>(seen) * share;
    store<Width>(means, load<Width>(means) + distance * share);
    store<Width>(totals, load<Width>(totals) + squares + distance * weight * distance);
  }

  static void add_rows(States states, Index seen, const std::byte* data, Index rows, Index width) {
    const T* x = elements<T>(data);
    auto* origins = plane<double>(states, 0);
    auto* means = plane<double>(states, 1);
    if (seen == 0) {
      for (Index column = 0; column < width; ++column) origins[column] = x[column];
      std::memset(means, 0, width * sizeof(double));
      std::memset(plane<double>(states, 2), 0, width * sizeof(double));
    }
    for (; rows > 0; rows -= band_rows) {
      const Index band = rows < band_rows ? rows : band_rows;
      for_each_pack(width, [&]<int Width>(Index column) {
        const Pack<Width> origin = load<Width>(origins + column);
        Pack<Width> mean = Pack<Width>::Zero();
        for (Index row = 0; row < band; ++row) {
          mean += load<Width>(x + row * width + column) - origin;
        }
        mean /= static_cast<double>(band);
        Pack<Width> squares = Pack<Width>::Zero();
        for (Index row = 0; row < band; ++row) {
          squares += (load<Width>(x + row * width + column) - origin - mean).square();
        }
        join<Width>(states, column, seen, band, mean - load<Width>(means + column), squares);
      });
      x += band * width;
      seen += band;
    }
  }

  static void merge(States states, Index seen, States later, Index later_seen, Index width) {
    for_each_pack(width, [&]<int Width>(Index column) {
      const auto field = [&](States of, int index) {
        return load<Width>(plane<double>(of, index) + column);
      };
      join<Width>(states, column, seen, later_seen,
                  (field(later, 0) - field(states, 0)) + (field(later, 1) - field(states, 1)),
                  field(later, 2));
    });
  }

  static void finish(States states, std::byte* out, Index width) {
    std::memcpy(out, plane<double>(states, 2), width * sizeof(double));
  }
};

}  // namespace

Reducer sum_reducer(DType dtype) {
  switch (dtype.id()) {
    case DType::Id::float32: return ColumnReducer<PlainSum<float, double>>::make(DType::float64, 1);
    case DType::Id::float64: return ColumnReducer<CompensatedSum>::make(DType::float64, 2);
    case DType::Id::complex64:
      return ColumnReducer<PlainSum<float, double>, 2>::make(DType::complex128, 1);
    case DType::Id::complex128: return ColumnReducer<CompensatedSum, 2>::make(DType::complex128, 2);
    default:
      return visit_type(Join<Bools, Integers>{}, dtype, []<class T>() {
        if constexpr (sizeof(T) == 8) {
          return ColumnReducer<CheckedSum<T>>::make(dtype_of<T>, 2);
        } else {
          const bool is_unsigned = kind_of(dtype_of<T>) == DTypeKind::unsigned_integer;
          return ColumnReducer<PlainSum<T, std::uint64_t>>::make(
              is_unsigned ? DType::uint64 : DType::int64, 1);
        }
      });
  }
}

Reducer squared_deviations_reducer(DType dtype) {
  return visit_type(Types<float, double>{}, dtype, []<class T>() {
    return ColumnReducer<SquaredDeviations<T>>::make(DType::float64, 3);
  });
}

}  // namespace ndc::cpu::NDC_ISA
