#include "engine/library/scipy/optimize/residuals.h"

#include <cmath>

#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/support.h"

namespace ndc::library::optimize {
namespace {

/// The loss of each residual, and its two derivatives by the square.
struct LossTerms {
  NodePtr value;
  Term slope = 1;
  Term curvature = 0;  ///< Times the square.
};

LossTerms loss_terms(const Model& model, const NodePtr& residuals) {
  if (model.loss == Loss::linear) return {each("square", residuals)};
  const double unit = model.loss_scale * model.loss_scale;
  const NodePtr z = each("square", residuals) / unit;
  switch (model.loss) {
    case Loss::soft_l1: {
      const NodePtr root = each("sqrt", 1 + z);
      return {unit * 2 * z / (root + 1), 1 / root, z / (-2 * root * (1 + z))};
    }
    case Loss::huber: {
      const NodePtr root = each("sqrt", z);
      const NodePtr is_inner = less_equal(z, 1);
      return {unit * where(is_inner, z, 2 * root - 1), where(is_inner, 1, 1 / root),
              where(is_inner, 0, -0.5 / root)};
    }
    case Loss::cauchy: return {unit * each("log1p", z), 1 / (1 + z), -z / each("square", 1 + z)};
    default: {
      const NodePtr slope = 1 / (1 + z * z);
      return {unit * each("arctan", z), slope, -2 * each("square", z * slope)};
    }
  }
}

}  // namespace

Residuals::Residuals(Model model, const Parameters& start)
    : model_(std::move(model)), magnitudes_(start.size(), model_.least_magnitude) {
  const NodePtr first = model_.residuals(start);
  count_ = first->size();
  precision_ = epsilon_of(first->dtype());
  if (count_ == 0) throw Error("there are no residuals to make small");
  if (!std::isfinite(to_real(reduce_sum(each("square", in_double_precision(first)), {}))))
    throw Error("the residuals are not finite at the first guess")
        .hint("start from other parameters");
  if (!model_.jacobian) find_small_units(start);
}

// A small guess may stand for zero, or be in small units such as nanoseconds. The default step is
// then too long, which shows in a derivative that changes when the step is halved.
void Residuals::find_small_units(const Parameters& start) {
  const auto norm = [](const NodePtr& x) { return std::sqrt(to_real(reduce_sum(x * x, {}))); };
  for (std::size_t parameter = 0; parameter < start.size(); ++parameter) {
    const double guess = std::fabs(start[parameter]);
    if (guess == 0 || guess >= 1e-3 * model_.least_magnitude) continue;
    const NodePtr usual = derivative(start, parameter);
    magnitudes_[parameter] /= 2;
    const bool is_steady = norm(derivative(start, parameter) - usual) <= 1e-2 * norm(usual);
    magnitudes_[parameter] = is_steady ? model_.least_magnitude : guess;
  }
}

NodePtr Residuals::evaluate(const Parameters& x) const {
  const NodePtr residuals = model_.residuals(x);
  if (residuals->size() != count_)
    throw Error("the function gave {} at first, and then {}", counted(count_, "residual"),
                residuals->size());
  return in_double_precision(residuals);
}

NodePtr Residuals::at(const Parameters& x) {
  if (x != last_point_) {
    last_residuals_ = evaluate(x);
    last_point_ = x;
    if (exec::is_moderate(*last_residuals_)) exec::materialize(last_residuals_);
  }
  return last_residuals_;
}

double Residuals::total_loss(const Parameters& x) {
  return to_real(reduce_sum(loss_terms(model_, at(x)).value, {}));
}

NodePtr Residuals::derivative(const Parameters& x, std::size_t parameter) {
  const double value = x[parameter];
  double step =
      model_.relative_steps.empty() ? 0 : std::fabs(model_.relative_steps[parameter] * value);
  if (value + step == value) {
    const double magnitude = std::max(std::fabs(value), magnitudes_[parameter]);
    step = (model_.has_central_differences ? std::cbrt(precision_) : std::sqrt(precision_)) *
           (magnitude == 0 ? 1 : magnitude);
  }
  const double above = std::min(value + step, model_.upper[parameter]);
  const double below = std::max(value - step, model_.lower[parameter]);
  const auto moved_to = [&](double other) {
    Parameters moved = x;
    moved[parameter] = other;
    return evaluate(moved);
  };
  if (model_.has_central_differences) return (moved_to(above) - moved_to(below)) / (above - below);
  // A step goes upwards, unless a bound cuts it short and leaves more room below.
  const double other = above == value + step || above - value >= value - below ? above : below;
  return (moved_to(other) - at(x)) / (other - value);
}

NodePtr Residuals::jacobian(const Parameters& x) {
  if (!model_.jacobian) {
    std::vector<NodePtr> columns;
    columns.reserve(x.size());
    for (std::size_t parameter = 0; parameter < x.size(); ++parameter)
      columns.push_back(derivative(x, parameter));
    return stack(std::move(columns), 1);
  }
  const NodePtr given = with_ndim(model_.jacobian(x), 2);
  if (const Shape shape{count_, std::ssize(x)}; given->shape() != shape)
    throw Error("the Jacobian must have shape {}, but has {}", shape, given->shape());
  return in_double_precision(given);
}

std::vector<double> Residuals::triangle(const Parameters& x) {
  NodePtr residuals = expand_dims(at(x), 1);
  NodePtr derivatives = jacobian(x);
  if (model_.loss != Loss::linear) {
    const LossTerms loss = loss_terms(model_, residuals);
    const NodePtr root = each("sqrt", loss.value);
    derivatives = derivatives * where(equal(root, 0), 1, loss.slope * residuals / root);
    residuals = root;
  }
  std::vector<double> elements =
      read_reals(triangular_factor(concatenate({residuals, derivatives}, 1)));
  if (!std::ranges::all_of(elements, [](double element) { return std::isfinite(element); }))
    throw Error("the fit did not converge: it reached a point where the Jacobian is not finite")
        .hint("start from other parameters, or give bounds")
        .as(ExceptionClass::runtime_error);
  // With fewer residuals than columns, the last rows are zero.
  elements.resize((x.size() + 1) * (x.size() + 1));
  return elements;
}

FitProblem Residuals::problem() {
  return {[this](const Parameters& x) { return std::sqrt(total_loss(x)); },
          [this](const Parameters& x) { return triangle(x); }, model_.lower, model_.upper};
}

NodePtr Residuals::gradient(const Parameters& x) {
  const NodePtr residuals = expand_dims(at(x), 1);
  return reduce_sum(jacobian(x) * (loss_terms(model_, residuals).slope * residuals), along(0));
}

NodePtr Residuals::weighted_jacobian(const Parameters& x) {
  if (model_.loss == Loss::linear) return jacobian(x);
  const LossTerms loss = loss_terms(model_, expand_dims(at(x), 1));
  return jacobian(x) *
         each("sqrt", each("maximum", loss.slope + 2 * loss.curvature, epsilon_of(DType::float64)));
}

}  // namespace ndc::library::optimize
