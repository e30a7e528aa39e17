#include <algorithm>
#include <cstring>

#include "engine/backends/cpu/kernels/declarations.h"
#include "engine/ops/simd/eigen.h"

namespace ndc::cpu::NDC_ISA {
namespace {

template <class T>
struct Matrix {
  const T* data;
  Index stride;
  Index step = 1;

  const T* row(Index number) const { return data + number * stride; }
  T at(Index number, Index column) const { return row(number)[column * step]; }
  Matrix from(Index number, Index column = 0) const {
    return {row(number) + column * step, stride, step};
  }
};

/// Multiplies in the manner of Goto and van de Geijn: a panel of the right operand, `Packets`
/// vectors wide, stays in the first-level cache, and a band of the left one in the second. `height`
/// rows of results fill the registers; Eigen's own product uses half as many with AVX-512.
template <class T, int Packets>
class Panels {
 public:
  using Packet = typename Eigen::internal::packet_traits<T>::type;
  static constexpr Index lanes = Eigen::internal::packet_traits<T>::size;
  static constexpr Index width = Packets * lanes;
  static constexpr Index height = product_rows_at_once;
  static constexpr Index most_terms = 256;
  static constexpr Index most_columns = 2048 / sizeof(T);
  static constexpr Index band_rows = height * (40 / sizeof(T));

  Panels(Matrix<T> right, Index terms, Index columns) : terms_(terms), columns_(columns) {
    const Index whole = columns / width * width;
    if (whole < columns) std::memset(&packed_[whole * terms], 0, terms * width * sizeof(T));
    // Several rows at once fill whole lines of each panel.
    constexpr Index together = 8;
    for (Index first = 0; first < terms; first += together) {
      const Index end = std::min(first + together, terms);
      for (Index column = 0; column < whole; column += width) {
        for (Index term = first; term < end; ++term) {
          __builtin_prefetch(right.row(term + together) + column);
          for (Index lane = 0; lane < width; lane += lanes)
            Eigen::internal::pstore(
                &packed_[column * terms + term * width + lane],
                Eigen::internal::ploadu<Packet>(right.row(term) + column + lane));
        }
      }
      for (Index term = first; term < end && whole < columns; ++term)
        std::memcpy(&packed_[whole * terms + term * width], right.row(term) + whole,
                    (columns - whole) * sizeof(T));
    }
  }

  /// Elements that lie more than `diagonal` below the first one's may be left out.
  void add_product(Matrix<T> left, T* out, Index out_stride, Index rows, Index diagonal) const {
    // Packing a transposed operand avoids a TLB miss for each term. It pays if many panels use it.
    const bool packs_band = left.step != 1 && columns_ >= 256;
    alignas(64) std::array<T, band_rows * most_terms> band;
    for (Index first = 0; first < std::min(rows, diagonal + columns_); first += band_rows) {
      if (packs_band)
        pack_band(left.from(first), std::min(Index{band_rows}, rows - first), band.data());
      for (Index column = 0; column < columns_; column += width) {
        const Index end = std::min(
            {first + band_rows, rows, (diagonal + column + width + height - 1) / height * height});
        Index row = first;
        for (; row + height <= end; row += height) {
          // Vectors that lie wholly below the diagonal, or past the last column, are left out.
          const Index from = std::max(column, (row - diagonal) / lanes * lanes);
          const Index count = std::min(column + width, columns_) - from;
          T* const results = out + row * out_stride;
          if (packs_band) {
            add_full_rows<Packets>(PackedRows{&band[(row - first) * terms_]}, from, count, results,
                                   out_stride);
          } else {
            add_full_rows<Packets>(left.from(row), from, count, results, out_stride);
          }
        }
        for (; row + 2 <= end; row += 2)
          add_rows<2, Packets>(left.from(row), column, out + row * out_stride, out_stride);
        if (row < end)
          add_rows<1, Packets>(left.from(row), column, out + row * out_stride, out_stride);
      }
    }
  }

 private:
  /// `height` rows of the left operand, interleaved.
  struct PackedRows {
    const T* data;

    T at(Index row, Index term) const { return data[height * term + row]; }
  };

  /// Copies a transposed matrix into `band` as PackedRows, leaving out a last, smaller group.
  void pack_band(Matrix<T> left, Index rows, T* band) const {
    constexpr Index terms_ahead = 8;
    constexpr Index line = 64 / sizeof(T);
    for (Index term = 0; term < terms_; ++term) {
      for (Index row = 0; row < band_rows + line; row += line)
        __builtin_prefetch(left.data + (term + terms_ahead) * left.step + row);
      for (Index row = 0; row + height <= rows; row += height)
        std::memcpy(band + row * terms_ + height * term, left.data + term * left.step + row,
                    height * sizeof(T));
    }
  }

  template <int Used>
  void add_full_rows(auto left, Index column, Index count, T* out, Index out_stride) const {
    if constexpr (Used > 1) {
      if (count <= (Used - 1) * lanes)
        return add_full_rows<Used - 1>(left, column, count, out, out_stride);
    }
    if (count > 0) add_rows<height, Used>(left, column, out, out_stride);
  }

  /// From that column on, for so many vectors of one panel.
  template <int Rows, int Used>
  void add_rows(auto left, Index column, T* out, Index out_stride) const {
    namespace simd = Eigen::internal;
    constexpr Index span = Used * lanes;
    out += column;
    std::array<Packet, Rows * Used> sums;
#pragma GCC unroll 24
    for (int next = 0; next < Rows * Used; ++next) {
      sums[next] = simd::pset1<Packet>(0);
      __builtin_prefetch(out + next / Used * out_stride + next % Used * lanes, 1);
    }
    // A row that is not aligned ends in one more cache line.
    for (int row = 0; row < Rows; ++row) __builtin_prefetch(out + row * out_stride + span - 1, 1);
    const T* factors = &packed_[column / width * width * terms_ + column % width];
#pragma GCC unroll 8
    for (Index term = 0; term < terms_; ++term, factors += width) {
      // Far enough ahead to hide the latency of the second-level cache.
      __builtin_prefetch(factors + 16 * width);
#pragma GCC unroll 6
      for (int row = 0; row < Rows; ++row) {
        const Packet factor = simd::pset1<Packet>(left.at(row, term));
#pragma GCC unroll 4
        for (int packet = 0; packet < Used; ++packet) {
          Packet& sum = sums[row * Used + packet];
          sum = simd::pmadd(factor, simd::pload<Packet>(factors + packet * lanes), sum);
        }
      }
    }
    if (column + span <= columns_) {
      // Rows are often a page apart, and a load would then wait for the store to the row before.
      const auto place = [&](int next) {
        return out + next / Used * out_stride + next % Used * lanes;
      };
#pragma GCC unroll 24
      for (int next = 0; next < Rows * Used; ++next)
        sums[next] = simd::padd(simd::ploadu<Packet>(place(next)), sums[next]);
#pragma GCC unroll 24
      for (int next = 0; next < Rows * Used; ++next) simd::pstoreu(place(next), sums[next]);
      return;
    }
    alignas(64) std::array<T, Rows * span> results;
#pragma GCC unroll 24
    for (int next = 0; next < Rows * Used; ++next) simd::pstore(&results[next * lanes], sums[next]);
    for (int row = 0; row < Rows; ++row)
      mapped(out + row * out_stride, columns_ - column) +=
          mapped(&results[row * span], columns_ - column);
  }

  alignas(64) std::array<T, most_terms * most_columns> packed_;
  Index terms_;
  Index columns_;
};

template <class P, class T>
void multiply_by_panels(Matrix<T> left, Matrix<T> right, T* out, Index rows, Index depth,
                        Index columns, bool is_upper) {
  for (Index column = 0; column < columns; column += P::most_columns) {
    for (Index first = 0; first < depth; first += P::most_terms) {
      P({right.row(first) + column, right.stride}, std::min(depth - first, Index{P::most_terms}),
        std::min(columns - column, Index{P::most_columns}))
          .add_product(left.from(0, first), out + column, columns, rows, is_upper ? column : rows);
    }
  }
}

/// With fewer rows and columns than this, panels are mostly empty.
constexpr Index smallest_panel = 8;

/// Turns a stretch of the right operand at a time, so that each result is a dense dot product.
template <class T>
void multiply_by_dots(Matrix<T> left, Matrix<T> right, T* out, Index rows, Index depth,
                      Index columns) {
  constexpr Index stretch = 512;
  std::array<T, stretch> transposed;
  for (Index first = 0; first < depth; first += stretch) {
    const Index count = depth - first < stretch ? depth - first : stretch;
    for (Index column = 0; column < columns; ++column) {
      for (Index term = 0; term < count; ++term) transposed[term] = right.row(first + term)[column];
      for (Index row = 0; row < rows; ++row)
        out[row * columns + column] +=
            (mapped(left.row(row) + first, count) * mapped(transposed.data(), count)).sum();
    }
  }
}

/// The sums of stretches are added in double precision. Several rows at once keep more loads in
/// flight, and memory sets the pace.
template <int Rows, class T>
void multiply_rows_by_column(Matrix<T> left, const T* right, T* out, Index row_step, Index depth) {
  constexpr Index lanes = 64 / sizeof(T);
  constexpr Index stretch = 32 * lanes;
  using Line = Eigen::Array<T, lanes, 1>;
  std::array<double, Rows> totals{};
  const Index in_lines = depth / lanes * lanes;
  for (Index first = 0; first < in_lines; first += stretch) {
    std::array<Line, Rows> sums;
    for (Line& sum : sums) sum.setZero();
    for (Index term = first; term < std::min(first + stretch, Index{in_lines}); term += lanes) {
#pragma GCC unroll 4
      for (int row = 0; row < Rows; ++row) {
        const T* const line = left.row(row * row_step) + term;
        __builtin_prefetch(line + 16 * lanes);
        sums[row] += Eigen::Map<const Line>(line) * Eigen::Map<const Line>(right + term);
      }
    }
    for (int row = 0; row < Rows; ++row) totals[row] += sums[row].sum();
  }
  for (int row = 0; row < Rows; ++row) {
    const T* const rest = left.row(row * row_step) + in_lines;
    totals[row] +=
        (mapped(rest, depth - in_lines) * mapped(right + in_lines, depth - in_lines)).sum();
    out[row * row_step] += static_cast<T>(totals[row]);
  }
}

template <class T>
void multiply_by_column(Matrix<T> left, const T* right, T* out, Index rows, Index depth) {
  const Index quarter = rows / 4;
  for (Index row = 0; row < quarter; ++row)
    multiply_rows_by_column<4>(Matrix<T>{left.row(row), left.stride}, right, out + row, quarter,
                               depth);
  for (Index row = 4 * quarter; row < rows; ++row)
    multiply_rows_by_column<1>(Matrix<T>{left.row(row), left.stride}, right, out + row, 0, depth);
}

/// Bands of terms are summed apart, which keeps the rounding errors small.
template <class T>
void multiply_by_row(const T* left, Matrix<T> right, T* out, Index depth, Index columns) {
  Index term = 0;
  const auto product = [&](Index next) {
    return left[term + next] * mapped(right.row(term + next), columns);
  };
  for (; term + 4 <= depth; term += 4)
    mapped(out, columns) += (product(0) + product(1)) + (product(2) + product(3));
  for (; term < depth; ++term) mapped(out, columns) += product(0);
}

template <std::floating_point T>
void multiply(Matrix<T> left, Matrix<T> right, T* out, Index rows, Index depth, Index columns,
              bool is_upper) {
  constexpr int packets = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32 ? 4 : 2;
  if (columns == 1) {
    multiply_by_column(left, right.data, out, rows, depth);
  } else if (rows == 1 && columns >= smallest_panel) {
    multiply_by_row(left.data, right, out, depth, columns);
  } else if (rows < smallest_panel && columns < smallest_panel) {
    multiply_by_dots(left, right, out, rows, depth, columns);
  } else if (columns <= Panels<T, 1>::width) {
    multiply_by_panels<Panels<T, 1>>(left, right, out, rows, depth, columns, is_upper);
  } else {
    multiply_by_panels<Panels<T, packets>>(left, right, out, rows, depth, columns, is_upper);
  }
}

/// Eigen has no packets of 64-bit integers.
void multiply(Matrix<std::uint64_t> left, Matrix<std::uint64_t> right,
              std::uint64_t* __restrict out, Index rows, Index depth, Index columns,
              bool is_upper) {
  for (Index row = 0; row < rows; ++row, out += columns) {
    for (Index term = 0; term < depth; ++term) {
      const std::uint64_t factor = left.at(row, term);
      for (Index column = is_upper ? row : 0; column < columns; ++column)
        out[column] += factor * right.row(term)[column];
    }
  }
}

/// The sums of `Width` neighbours stay in registers.
template <int Width, class T>
Index correlate_strips(const T* x, const T* weights, T* out, Index first, Index count, Index taps) {
  for (; first + Width <= count; first += Width) {
    Eigen::Array<T, Width, 1> sums = Eigen::Array<T, Width, 1>::Zero();
    for (Index tap = 0; tap < taps; ++tap)
      sums += Eigen::Map<const Eigen::Array<T, Width, 1>>(x + first + tap) * weights[tap];
    mapped(out + first, Width) = sums;
  }
  return first;
}

}  // namespace

void add_product(DType dtype, MatrixRows left, MatrixRows right, std::byte* out, Index rows,
                 Index depth, Index columns, bool is_upper) {
  visit_type(Types<float, double, std::uint64_t>{}, dtype, [&]<class T>() {
    multiply(Matrix<T>{elements<T>(left.data), left.stride, left.step},
             Matrix<T>{elements<T>(right.data), right.stride}, elements<T>(out), rows, depth,
             columns, is_upper);
  });
}

void correlate(DType dtype, const std::byte* x, const std::byte* weights, std::byte* out,
               Index count, Index taps) {
  visit_type(Types<double, std::uint64_t>{}, dtype, [&]<class T>() {
    const Index done = correlate_strips<32>(elements<T>(x), elements<T>(weights), elements<T>(out),
                                            0, count, taps);
    correlate_strips<1>(elements<T>(x), elements<T>(weights), elements<T>(out), done, count, taps);
  });
}

}  // namespace ndc::cpu::NDC_ISA
