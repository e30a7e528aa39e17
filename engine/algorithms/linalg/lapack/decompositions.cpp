#include "engine/algorithms/linalg/lapack/decompositions.h"

#include <algorithm>
#include <limits>

#include "engine/algorithms/lanes.h"
#include "engine/algorithms/linalg/decompositions/failures.h"
#include "engine/algorithms/linalg/lapack/openblas.h"
#include "engine/base/interrupt.h"
#include "engine/graph/fallible.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/parallel/cancellable.h"
#include "engine/storage/budget.h"

namespace ndc::algorithms::lapack {
namespace {

/// LAPACK counts in 32 bits, and its workspace has up to about five times the elements.
constexpr Int128 most_elements = 400'000'000;

/// One matrix of each operand and result, column by column. The operands may be changed.
template <class T>
struct Matrices {
  const LaneBatch& batch;
  Index lane;

  T* operand(int index = 0) const { return batch.operands[index].at<T>(lane); }
  template <class Element = T>
  Element* result(int index = 0) const {
    return batch.results[index].at<Element>(lane);
  }
};

struct Decomposition {
  std::string_view name;
  std::vector<ArrayType> results;
  Index copies;  ///< The workspace, in copies of the first operand.
};

NodePtr transposed(const NodePtr& array) { return swap_axes(array, -1, -2); }

/// Calls `work(matrices)`, which gives a Failure, for each matrix of the first operand.
template <class Work>
std::vector<NodePtr> decompose(const std::vector<NodePtr>& arrays, Decomposition plan, Work work) {
  // Below this side, a call is over in a moment, and threads would gain little.
  constexpr Index long_side = 384;
  constexpr Index bytes_for_each_row = 1024;
  const DType dtype = promote(promote(arrays[0]->dtype(), arrays.back()->dtype()), DType::float64);
  std::vector<LaneOperand> operands;
  operands.reserve(arrays.size());
  for (const NodePtr& array : arrays) operands.push_back({cast(transposed(array), dtype), 2});
  for (ArrayType& type : plan.results) std::ranges::reverse(type.shape);
  const Index rows = arrays[0]->length(-2);
  const Index columns = arrays[0]->length(-1);
  const bool is_long = rows * columns >= long_side * long_side;

  const auto run = [=](const LaneBatch& batch) {
    for (Index lane = 0; lane < batch.count; ++lane) {
      const auto lock = use_threads(is_long ? budget().threads : 1);
      throw_if_interrupted();
      Failure failure = Failure::none;
      std::vector<std::span<std::byte>> outputs{std::as_writable_bytes(std::span(&failure, 1))};
      for (const LaneBatch::Lanes& result : batch.results)
        outputs.emplace_back(result.at<std::byte>(lane), result.lane_bytes);
      const std::function<void()> one = [&] {
        failure = is_complex(dtype) ? work(Matrices<Complex128>{batch, lane})
                                    : work(Matrices<double>{batch, lane});
      };
      is_long ? parallel::run_cancellably(outputs, one) : one();
      for_matrix_in_stack(batch.region, lane, [&] { throw_if_failed(failure); });
    }
  };
  const Index workspace =
      plan.copies * rows * columns * itemsize(dtype) + bytes_for_each_row * std::min(rows, columns);
  std::vector<NodePtr> results = map_lanes(operands, {plan.name, plan.results, workspace, run});
  std::ranges::for_each(results, note_fallible);
  for (std::size_t index = 0; index < results.size(); ++index)
    if (plan.results[index].ndim() == 2) results[index] = as_new_array(transposed(results[index]));
  return results;
}

DType wide_dtype_of(const NodePtr& matrix) { return promote(matrix->dtype(), DType::float64); }

template <class T>
bool are_within(const T* elements, Index count, double limit) {
  return std::all_of(elements, elements + count, [limit](T element) {
    return std::abs(std::real(element)) <= limit && std::abs(std::imag(element)) <= limit;
  });
}

template <class T>
bool are_finite(const T* elements, Index count) {
  return are_within(elements, count, std::numeric_limits<double>::max());
}

Failure unless_converged(int info) { return info == 0 ? Failure::none : Failure::diverged; }

/// Replaces the matrix with its LU decomposition, and gives the rows that were exchanged.
template <class T>
std::vector<int> factorize(T* matrix, Index size) {
  std::vector<int> exchanges(size);
  call<T>("getrf", size, size, matrix, size, exchanges.data());
  return exchanges;
}

/// Destroys the matrix. Without `vectors`, `u` and `vh` may be null.
template <class T>
int decompose_singular(T* matrix, Index rows, Index columns, Vectors vectors, double* values,
                       T* u = nullptr, T* vh = nullptr) {
  const Index count = std::min(rows, columns);
  std::vector<int> integers(8 * count);
  const auto decomposed = [&](auto... reals) {
    return with_workspace<T>([&](T* work, Index length) {
      return call<T>("gesdd", "NSA"[static_cast<int>(vectors)], rows, columns, matrix, rows, values,
                     u, rows, vh, vectors == Vectors::full ? columns : count, work, length,
                     reals..., integers.data());
    });
  };
  if constexpr (Complex<T>) {
    const Index for_each =
        vectors != Vectors::none ? std::max(5 * count, 2 * (rows + columns)) + 7 : 7;
    return decomposed(Workspace<double>(count * for_each).data());
  } else {
    return decomposed();
  }
}

/// Replaces a tall matrix with the R of its QR decomposition, and multiplies the right sides by the
/// inverse of Q. `gelsd` would do this too, but one column at a time within each block.
template <class T>
void triangularize(T* matrix, Index rows, Index columns, T* sides, Index count) {
  constexpr Index block = 64;
  const Workspace<T> reflectors(block * columns);
  const Workspace<T> work(block * std::max(columns, count));
  call<T>("geqrt", rows, columns, block, matrix, rows, reflectors.data(), block, work.data());
  call<T>("gemqrt", 'L', Complex<T> ? 'C' : 'T', rows, count, columns, block, matrix, rows,
          reflectors.data(), block, sides, rows, work.data());
  for (Index column = 0; column < columns; ++column)
    std::fill_n(matrix + column * (rows + 1) + 1, columns - column - 1, T{});
}

/// Gives the singular values of the triangle at the top of the matrix. If all are above the cutoff,
/// it solves by substitution, which needs no singular vectors.
template <class T>
bool solve_full_rank(T* matrix, Index rows, Index columns, T* sides, Index count, double cutoff,
                     double* values) {
  const Workspace<T> copy(columns * columns);
  for (Index column = 0; column < columns; ++column)
    std::copy_n(matrix + column * rows, columns, copy.data() + column * columns);
  return decompose_singular(copy.data(), columns, columns, Vectors::none, values) == 0 &&
         values[columns - 1] > std::max(cutoff * values[0], 1e-150) &&
         call<T>("trtrs", 'U', 'N', 'N', columns, count, matrix, rows, sides, rows) == 0;
}

/// The two columns of a pair are the real and the imaginary part of the first one's vector.
void unpack_eigenvectors(const double* packed, const Complex128* values, Index size,
                         Complex128* out) {
  for (Index column = 0; column < size; ++column) {
    const double sign = values[column].imag();
    const double* const real = packed + (sign < 0 ? column - 1 : column) * size;
    for (Index row = 0; row < size; ++row)
      *out++ = {real[row], sign == 0 ? 0 : sign > 0 ? real[size + row] : -real[size + row]};
  }
}

}  // namespace

bool suits(const NodePtr& matrix, Vectors vectors) {
  constexpr Index shortest_side = 96;
  const auto [shorter, longer] = std::minmax({matrix->length(-2), matrix->length(-1)});
  return shorter >= shortest_side &&
         Int128{longer} * (vectors == Vectors::full ? longer : shorter) <= most_elements &&
         is_available();
}

bool can_count(const NodePtr& right) {
  return right->size() > 0 && Int128{right->length(-2)} * right->length(-1) <= most_elements;
}

NodePtr singularity(const NodePtr& matrix) {
  return decompose({matrix}, {"solving", {{DType::boolean, {}}}, 0},
                   [size = matrix->length(-1)](auto matrices) {
                     factorize(matrices.operand(), size);
                     *matrices.template result<bool>() = is_singular(matrices.operand(), size);
                     return Failure::none;
                   })[0];
}

NodePtr solved(const NodePtr& matrix, const NodePtr& right) {
  const Index size = matrix->length(-1);
  const Index count = right->length(-1);
  const ArrayType solution{promote(wide_dtype_of(matrix), right->dtype()), {size, count}};
  return decompose({matrix, right}, {"solving", {solution}, 0}, [=]<class T>(Matrices<T> matrices) {
    const std::vector<int> exchanges = factorize(matrices.operand(), size);
    if (is_singular(matrices.operand(), size)) return Failure::singular;
    std::copy_n(matrices.operand(1), size * count, matrices.result());
    call<T>("getrs", 'N', size, count, matrices.operand(), size, exchanges.data(),
            matrices.result(), size);
    return Failure::none;
  })[0];
}

NodePtr inverted(const NodePtr& matrix) {
  const Index size = matrix->length(-1);
  return decompose({matrix}, {"solving", {{wide_dtype_of(matrix), {size, size}}}, 0},
                   [=]<class T>(Matrices<T> matrices) {
                     T* const square = matrices.result();
                     std::copy_n(matrices.operand(), size * size, square);
                     const std::vector<int> exchanges = factorize(square, size);
                     if (is_singular(square, size)) return Failure::singular;
                     with_workspace<T>([&](T* work, Index length) {
                       return call<T>("getri", size, square, size, exchanges.data(), work, length);
                     });
                     return Failure::none;
                   })[0];
}

NodePtr signed_pivots(const NodePtr& matrix) {
  const Index size = matrix->length(-1);
  return decompose({matrix}, {"a determinant", {{wide_dtype_of(matrix), {size}}}, 0},
                   [=](auto matrices) {
                     const std::vector<int> exchanges = factorize(matrices.operand(), size);
                     for (Index step = 0; step < size; ++step) {
                       const auto pivot = matrices.operand()[step * (size + 1)];
                       matrices.result()[step] = exchanges[step] == step + 1 ? pivot : -pivot;
                     }
                     return Failure::none;
                   })[0];
}

NodePtr cholesky_factor(const NodePtr& matrix) {
  const Index size = matrix->length(-1);
  return decompose({matrix}, {"cholesky", {{wide_dtype_of(matrix), {size, size}}}, 0},
                   [=]<class T>(Matrices<T> matrices) {
                     T* const factor = matrices.result();
                     std::copy_n(matrices.operand(), size * size, factor);
                     for (Index column = 0; column < size; ++column)
                       std::fill_n(factor + column * size, column, T{});
                     return call<T>("potrf", 'L', size, factor, size) == 0
                                ? Failure::none
                                : Failure::not_positive_definite;
                   })[0];
}

std::vector<NodePtr> qr_factors(const NodePtr& matrix, Vectors vectors) {
  const Index rows = matrix->length(-2);
  const Index columns = matrix->length(-1);
  const Index count = std::min(rows, columns);
  const Index inner = vectors == Vectors::full ? rows : count;
  Decomposition plan{"qr", {{wide_dtype_of(matrix), {inner, columns}}}, 1};
  if (vectors != Vectors::none) plan.results.push_back({wide_dtype_of(matrix), {rows, inner}});
  return decompose({matrix}, plan, [=]<class T>(Matrices<T> matrices) {
    std::vector<T> scales(count);
    with_workspace<T>([&](T* work, Index length) {
      return call<T>("geqrf", rows, columns, matrices.operand(), rows, scales.data(), work, length);
    });
    std::fill_n(matrices.result(), inner * columns, T{});
    for (Index column = 0; column < columns; ++column) {
      std::copy_n(matrices.operand() + column * rows, std::min(column + 1, inner),
                  matrices.result() + column * inner);
    }
    if (vectors == Vectors::none) return Failure::none;
    std::copy_n(matrices.operand(), rows * count, matrices.result(1));
    return unless_converged(with_workspace<T>([&](T* work, Index length) {
      return call<T>(Complex<T> ? "ungqr" : "orgqr", rows, inner, count, matrices.result(1), rows,
                     scales.data(), work, length);
    }));
  });
}

std::vector<NodePtr> singular_factors(const NodePtr& matrix, Vectors vectors) {
  const Index rows = matrix->length(-2);
  const Index columns = matrix->length(-1);
  const Index count = std::min(rows, columns);
  const bool has_vectors = vectors != Vectors::none;
  const Index right_rows = vectors == Vectors::full ? columns : count;
  Decomposition plan{"a singular value decomposition", {{DType::float64, {count}}}, 1};
  if (has_vectors) {
    plan.copies = 5;
    plan.results.push_back(
        {wide_dtype_of(matrix), {rows, vectors == Vectors::full ? rows : count}});
    plan.results.push_back({wide_dtype_of(matrix), {right_rows, columns}});
  }
  return decompose({matrix}, plan, [=]<class T>(Matrices<T> matrices) {
    if (!are_finite(matrices.operand(), rows * columns)) return Failure::not_finite;
    return unless_converged(decompose_singular(
        matrices.operand(), rows, columns, vectors, matrices.template result<double>(),
        has_vectors ? matrices.result(1) : nullptr, has_vectors ? matrices.result(2) : nullptr));
  });
}

std::vector<NodePtr> hermitian_eigensystem(const NodePtr& matrix, bool with_vectors) {
  const Index size = matrix->length(-1);
  Decomposition plan{"eigh", {{DType::float64, {size}}}, with_vectors ? 2 : 0};
  if (with_vectors) plan.results.push_back({wide_dtype_of(matrix), {size, size}});
  return decompose({matrix}, plan, [=]<class T>(Matrices<T> matrices) {
    T* const square = matrices.operand();
    for (Index column = 0; column < size; ++column)
      if (!are_finite(square + column * (size + 1), size - column)) return Failure::not_finite;
    std::vector<int> integers(3 + 5 * size);
    const auto decomposed = [&](auto... reals) {
      return with_workspace<T>([&](T* work, Index length) {
        return call<T>(Complex<T> ? "heevd" : "syevd", with_vectors ? 'V' : 'N', 'L', size, square,
                       size, matrices.template result<double>(), work, length, reals...,
                       integers.data(), Index{std::ssize(integers)});
      });
    };
    int info = 0;
    if constexpr (Complex<T>) {
      const Index reals = 1 + 5 * size + (with_vectors ? 2 * size * size : 0);
      info = decomposed(Workspace<double>(reals).data(), reals);
    } else {
      info = decomposed();
    }
    if (with_vectors) std::copy_n(square, size * size, matrices.result(1));
    return unless_converged(info);
  });
}

std::vector<NodePtr> eigensystem(const NodePtr& matrix, bool with_vectors) {
  const Index size = matrix->length(-1);
  Decomposition plan{"eig", {{DType::complex128, {size}}}, 2};
  if (with_vectors) plan.results.push_back({DType::complex128, {size, size}});
  return decompose({matrix}, plan, [=]<class T>(Matrices<T> matrices) {
    if (!are_finite(matrices.operand(), size * size)) return Failure::not_finite;
    auto* const values = matrices.template result<Complex128>();
    auto* const vectors = with_vectors ? matrices.template result<Complex128>(1) : nullptr;
    const char job = with_vectors ? 'V' : 'N';
    T* const no_left_vectors = nullptr;
    std::vector<double> reals(2 * size);
    if constexpr (Complex<T>) {
      return unless_converged(with_workspace<T>([&](T* work, Index length) {
        return call<T>("geev", 'N', job, size, matrices.operand(), size, values, no_left_vectors,
                       size, vectors, size, work, length, reals.data());
      }));
    } else {
      const Workspace<double> packed(with_vectors ? size * size : 0);
      const int info = with_workspace<T>([&](T* work, Index length) {
        return call<T>("geev", 'N', job, size, matrices.operand(), size, reals.data(), &reals[size],
                       no_left_vectors, size, packed.data(), size, work, length);
      });
      for (Index index = 0; index < size; ++index)
        values[index] = {reals[index], reals[size + index]};
      if (vectors != nullptr && info == 0)
        unpack_eigenvectors(packed.data(), values, size, vectors);
      return unless_converged(info);
    }
  });
}

std::vector<NodePtr> least_squares(const NodePtr& matrix, const NodePtr& right, double cutoff) {
  const Index rows = matrix->length(-2);
  const Index columns = matrix->length(-1);
  const Index count = right->length(-1);
  const Index longer = std::max(rows, columns);
  const Decomposition plan{"lstsq",
                           {{DType::float64, {std::min(rows, columns)}},
                            {promote(wide_dtype_of(matrix), right->dtype()), {columns, count}}},
                           2 + 3 * count / std::min(rows, columns)};
  return decompose({matrix, right}, plan, [=]<class T>(Matrices<T> matrices) {
    if (!are_finite(matrices.operand(), rows * columns)) return Failure::not_finite;
    // The solutions take the place of the right sides.
    const Workspace<T> sides(longer * count);
    std::fill_n(sides.data(), longer * count, T{});
    for (Index side = 0; side < count; ++side)
      std::copy_n(matrices.operand(1) + side * rows, rows, sides.data() + side * longer);
    // Only `gelsd` scales numbers that might overflow.
    const bool is_reduced = 2 * rows >= 3 * columns &&
                            are_within(matrices.operand(), rows * columns, 1e150) &&
                            are_within(sides.data(), rows * count, 1e150);
    if (is_reduced) triangularize(matrices.operand(), rows, columns, sides.data(), count);
    auto* const values = matrices.template result<double>();
    std::vector<double> reals(1);
    std::vector<int> integers(1);
    const auto solve_any_rank = [&](T* work, Index length) {
      // The query leaves the length of each in its first element.
      reals.resize(std::max<std::size_t>(static_cast<std::size_t>(reals[0]), 1));
      integers.resize(std::max(integers[0], 1));
      int rank = 0;
      const auto solve = [&](auto... more) {
        return call<T>("gelsd", is_reduced ? columns : rows, columns, count, matrices.operand(),
                       rows, sides.data(), longer, values, cutoff, &rank, work, length, more...,
                       integers.data());
      };
      return Complex<T> ? solve(reals.data()) : solve();
    };
    const bool is_solved = is_reduced && solve_full_rank(matrices.operand(), rows, columns,
                                                         sides.data(), count, cutoff, values);
    const int info = is_solved ? 0 : with_workspace<T>(solve_any_rank);
    for (Index side = 0; side < count; ++side)
      std::copy_n(sides.data() + side * longer, columns, matrices.result(1) + side * columns);
    return unless_converged(info);
  });
}

}  // namespace ndc::algorithms::lapack
