#include "engine/algorithms/fitting/levenberg_marquardt.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace ndc::algorithms {
namespace {

using Vector = Eigen::VectorXd;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Parameters to_parameters(const Vector& x) { return {x.data(), x.data() + x.size()}; }

Vector to_vector(const Parameters& x) { return Eigen::Map<const Vector>(x.data(), std::ssize(x)); }

/// Eigen's own rank has a threshold, which would freeze a parameter for being in other units than
/// the rest. MINPACK drops only a pivot that is zero.
class MinpackQr : public Eigen::ColPivHouseholderQR<Eigen::MatrixXd> {
 public:
  using ColPivHouseholderQR::ColPivHouseholderQR;

  Index rank() const {  // NOLINT(bugprone-derived-method-shadowing-base-method): Eigen calls it.
    Index count = 0;
    while (count < cols() && matrixR()(count, count) != 0) ++count;
    return count;
  }
};

/// The problem as Eigen gets it. A rotation of the residuals changes no step, so they are rotated
/// onto the first axis, where their Jacobian is the rest of the triangle.
///
/// Bounds enter as in Coleman and Li's interior method: a further row for each parameter damps it
/// by its gradient over its distance to the bound that it is moving towards.
class RotatedProblem : public Eigen::DenseFunctor<double> {
 public:
  using QRSolver = MinpackQr;

  RotatedProblem(const FitProblem& problem, const Vector& start)
      : DenseFunctor(static_cast<int>(start.size()), static_cast<int>(2 * start.size() + 1)),
        problem_(problem),
        lower_(to_vector(problem.lower)),
        upper_(to_vector(problem.upper)),
        origin_(start) {}

  /// The end of a step from the last Jacobian's point. It stops short of the bounds, on which a
  /// model is often singular, or has lost its dependence on other parameters.
  Vector confined(const Vector& x) const {
    constexpr double fraction = 0.995;
    return x.cwiseMax(origin_ + fraction * (lower_ - origin_))
        .cwiseMin(origin_ + fraction * (upper_ - origin_));
  }

  int operator()(const Vector& x, Vector& residuals) {
    const double norm = problem_.norm(to_parameters(confined(x)));
    residuals.setZero();
    residuals[0] = std::min(norm, std::numeric_limits<double>::max());
    has_left_domain_ = has_left_domain_ || std::isnan(norm);
    return 0;
  }

  int df(const Vector& x, Eigen::MatrixXd& jacobian) {
    origin_ = x;
    has_left_domain_ = false;
    const Index count = x.size();
    const std::vector<double> elements = problem_.triangle(to_parameters(x));
    const Eigen::Map<const RowMajorMatrix> triangle(elements.data(), count + 1, count + 1);
    jacobian.setZero();
    jacobian.topRows(count + 1) = triangle.rightCols(count) * std::copysign(1.0, triangle(0, 0));
    steepest_ = 0;
    for (Index column = 0; column < count; ++column) {
      const double gradient = triangle(0, 0) * triangle(0, column + 1);
      if (gradient == 0) continue;
      const double room = gradient > 0 ? x[column] - lower_[column] : upper_[column] - x[column];
      const double damping = std::sqrt(std::fabs(gradient) / room);
      // Past this the parameter is at its bound, and its row would swamp the others.
      if (damping > 1e7 * jacobian.col(column).stableNorm()) {
        jacobian.col(column).setZero();
      } else {
        jacobian(count + 1 + column, column) = damping;
        steepest_ = std::max(steepest_, std::fabs(gradient));
      }
    }
    return 0;
  }

  /// The largest part of the last gradient that is not held by a bound.
  double steepest() const { return steepest_; }

  /// Whether a step from the last Jacobian's point led to NaN.
  bool has_left_domain() const { return has_left_domain_; }

 private:
  const FitProblem& problem_;
  Vector lower_;
  Vector upper_;
  Vector origin_;
  double steepest_ = 0;
  bool has_left_domain_ = false;
};

Fit::Stop stop_for(Eigen::LevenbergMarquardtSpace::Status status) {
  using enum Eigen::LevenbergMarquardtSpace::Status;
  switch (status) {
    case RelativeReductionTooSmall:
    case FtolTooSmall: return Fit::Stop::ftol;
    case RelativeErrorTooSmall:
    case XtolTooSmall: return Fit::Stop::xtol;
    case RelativeErrorAndReductionTooSmall: return Fit::Stop::ftol_and_xtol;
    case CosinusTooSmall:
    case GtolTooSmall: return Fit::Stop::gtol;
    default: return Fit::Stop::too_many_evaluations;
  }
}

/// Goes on from `fit` with a new trust region. Gives the fraction of the norm that is left.
double descend(const FitProblem& problem, const FitOptions& options, Fit& fit) {
  using Eigen::LevenbergMarquardtSpace::Running;
  Vector x = to_vector(fit.parameters);
  RotatedProblem rotated(problem, x);
  Eigen::LevenbergMarquardt<RotatedProblem> solver(rotated);
  solver.setFtol(options.ftol);
  solver.setXtol(options.xtol);
  solver.setGtol(options.gtol);
  solver.setFactor(options.first_radius);
  solver.setExternalScaling(!options.scales.empty());
  solver.diag() = to_vector(options.scales).cwiseInverse();
  solver.minimizeInit(x);
  const double first_norm = solver.fnorm();
  auto status = Running;
  while (status == Running) {
    fit.evaluations += options.evaluations_per_jacobian;
    solver.setMaxfev(options.most_evaluations - fit.evaluations);
    status = solver.minimizeOneStep(x);
    x = rotated.confined(x);
    // MINPACK's tests are relative, and so never hold on the way to a multiple root at 0.
    if (status == Running && rotated.steepest() < options.gtol &&
        solver.fnorm() < 1e-10 * first_norm)
      status = Eigen::LevenbergMarquardtSpace::CosinusTooSmall;
  }
  fit.parameters = to_parameters(x);
  fit.stop = stop_for(status);
  // Steps that only get short because longer ones give NaN have not found a minimum.
  if (rotated.has_left_domain() && fit.stop < Fit::Stop::gtol && solver.gnorm() > 1e-3)
    fit.stop = Fit::Stop::edge_of_domain;
  fit.evaluations += solver.nfev();
  fit.jacobians += solver.njev();
  return solver.fnorm() / first_norm;
}

}  // namespace

bool has_bounds(const Parameters& lower, const Parameters& upper) {
  const auto is_finite = [](double bound) { return std::isfinite(bound); };
  return std::ranges::any_of(lower, is_finite) || std::ranges::any_of(upper, is_finite);
}

Fit levenberg_marquardt(const FitProblem& problem, const Parameters& start,
                        const FitOptions& options) {
  Fit fit{start};
  // On a bound such as a height of 0, the model may not depend on its other parameters at all.
  for (std::size_t index = 0; index < start.size(); ++index) {
    const double margin = std::min(1e-10 * std::max(std::abs(start[index]), 1.0),
                                   (problem.upper[index] - problem.lower[index]) / 4);
    if (start[index] == problem.lower[index]) fit.parameters[index] += margin;
    if (start[index] == problem.upper[index]) fit.parameters[index] -= margin;
  }
  // Steps that a bound cuts short shrink the trust region, which can pass for convergence.
  for (bool goes_on = true; goes_on;) {
    const double left = descend(problem, options, fit);
    goes_on = has_bounds(problem.lower, problem.upper) && left < 1 - options.ftol &&
              fit.stop < Fit::Stop::gtol;
  }
  return fit;
}

}  // namespace ndc::algorithms
