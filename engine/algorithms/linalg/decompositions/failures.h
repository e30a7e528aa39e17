#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/storage/region.h"

namespace ndc::algorithms {

/// Why a matrix has no decomposition.
enum class Failure : std::uint8_t { none, singular, not_positive_definite, not_finite, diverged };

inline void throw_if_failed(Failure failure) {
  const auto error = [](std::string_view message) -> Error {
    return Error(message).as(ExceptionClass::linalg_error);
  };
  switch (failure) {
    case Failure::none: return;
    case Failure::singular:
      throw error("the matrix is singular")
          .hint("linalg.lstsq and linalg.pinv give the least-squares answer");
    case Failure::not_positive_definite: throw error("the matrix is not positive definite");
    case Failure::not_finite: throw error("the matrix has a NaN or an infinity");
    case Failure::diverged: throw error("the decomposition of this matrix did not converge");
  }
}

/// Runs `work`, and says in any Error which matrix of a stack it is about.
template <class Work>
void for_matrix_in_stack(const Region& batch, Index number, Work work) {
  try {
    work();
  } catch (Error& error) {
    if (!batch.empty()) error.about(formatted("at {} in the stack", position_in(batch, number)));
    throw;
  }
}

/// Whether a pivot of an LU decomposition, column by column in memory, is zero, or no more than the
/// rounding error of the terms that cancelled to leave it.
template <class T>
bool is_singular(const T* lu, Index size) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  for (Index step = 0; step < size; ++step) {
    const T* const column = lu + step * size;
    const double pivot = std::abs(column[step]);
    // No multiplier reaches 2, so the column alone mostly decides.
    double terms = std::transform_reduce(column, column + step, 0.0, std::plus(),
                                         [](T term) { return std::abs(term); });
    if (pivot > 2 * terms * epsilon) continue;
    terms = 0;
    for (Index earlier = 0; earlier < step; ++earlier)
      terms += std::abs(lu[earlier * size + step] * column[earlier]);
    if (std::isfinite(terms) && pivot <= terms * epsilon) return true;
  }
  return false;
}

}  // namespace ndc::algorithms
