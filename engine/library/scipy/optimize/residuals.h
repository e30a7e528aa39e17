#pragma once

#include "engine/algorithms/fitting/levenberg_marquardt.h"
#include "engine/graph/node.h"

namespace ndc::library::optimize {

/// In the order of SciPy's names.
enum class Loss : std::uint8_t { linear, soft_l1, huber, cauchy, arctan };

struct Model {
  /// A 1-D array of floats, always of one length.
  std::function<NodePtr(const Parameters&)> residuals;
  /// Residuals by parameters. If it is empty, differences stand in for it.
  std::function<NodePtr(const Parameters&)> jacobian = {};

  Parameters lower = {};
  Parameters upper = {};

  Loss loss = Loss::linear;
  double loss_scale = 1;  ///< The size of residual at which a robust loss sets in.

  bool has_central_differences = false;
  /// The step of a difference, relative to each parameter. If empty, it suits the residuals' dtype.
  Parameters relative_steps = {};
  /// For the default step, a parameter counts as at least this large.
  double least_magnitude = 1;
};

/// A Model as lazy arrays, so that a fit streams over its data at each step.
class Residuals {
 public:
  /// Throws unless all the residuals at `start` are finite.
  Residuals(Model model, const Parameters& start);

  const Model& model() const { return model_; }
  Index count() const { return count_; }
  /// For each parameter: Model::least_magnitude, or its first guess if its units are far smaller.
  const Parameters& magnitudes() const { return magnitudes_; }

  /// For the solver, to which a robust loss is the sum of squares of other residuals. It refers to
  /// this object.
  FitProblem problem();

  /// As float64, like all that follows.
  NodePtr at(const Parameters& x);
  /// Twice the cost.
  double total_loss(const Parameters& x);
  /// That of the cost.
  NodePtr gradient(const Parameters& x);
  /// The Jacobian, with its rows weighted so that `J.T @ J` estimates the Hessian of the cost.
  NodePtr weighted_jacobian(const Parameters& x);

 private:
  NodePtr evaluate(const Parameters& x) const;
  void find_small_units(const Parameters& start);
  NodePtr derivative(const Parameters& x, std::size_t parameter);
  NodePtr jacobian(const Parameters& x);
  std::vector<double> triangle(const Parameters& x);

  Model model_;
  Index count_ = 0;
  double precision_ = 0;  ///< The relative rounding error of a residual.
  Parameters magnitudes_;
  Parameters last_point_;
  NodePtr last_residuals_;
};

}  // namespace ndc::library::optimize
