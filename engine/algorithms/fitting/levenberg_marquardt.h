#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/base/index.h"

namespace ndc::algorithms {

using Parameters = std::vector<double>;

/// Residuals `f` whose norm is to be least. The solver sees only summaries of them, so its memory
/// does not grow with their number.
struct FitProblem {
  std::function<double(const Parameters&)> norm;
  /// R of the QR decomposition of `f` beside its Jacobian: a square in C order, with one more
  /// column than there are parameters.
  std::function<std::vector<double>(const Parameters&)> triangle;
  /// Either may be infinite. The two functions are called only within them.
  Parameters lower;
  Parameters upper;
};

/// The tolerances are MINPACK's.
struct FitOptions {
  double ftol;
  double xtol;
  double gtol;
  Index most_evaluations;
  Index evaluations_per_jacobian = 0;
  double first_radius = 1;  ///< Of the trust region, in norms of the scaled parameters.
  /// The typical size of each parameter. If empty, the Jacobian's columns give it.
  Parameters scales = {};
};

struct Fit {
  /// In the order of MINPACK's codes, which start at 1.
  enum class Stop : std::uint8_t {
    ftol,
    xtol,
    ftol_and_xtol,
    gtol,
    too_many_evaluations,
    edge_of_domain
  };

  Parameters parameters;
  Stop stop = Stop::too_many_evaluations;
  Index evaluations = 0;
  Index jacobians = 0;
};

/// Whether any of them is finite.
bool has_bounds(const Parameters& lower, const Parameters& upper);

/// `start` is within the bounds, and has a finite norm.
Fit levenberg_marquardt(const FitProblem& problem, const Parameters& start,
                        const FitOptions& options);

}  // namespace ndc::algorithms
