#include <cmath>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/scipy/optimize/residuals.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/table.h"

namespace ndc::library::optimize {
namespace {

/// Each step decomposes a square matrix of this side, outside the budget.
constexpr Index most_parameters = 1000;

NodePtr real_result(const Value& result) {
  const NodePtr array = to_array(result);
  if (!is_number(array->dtype()) || is_complex(array->dtype()))
    throw Error("the function must give real numbers, but gave {}", describe(result));
  return cast(array, inexact_dtype(array->dtype()));
}

Parameters first_guess(const Arguments& given, std::string_view name) {
  const NodePtr guess = real_argument(given, name);
  if (guess->ndim() > 1 || guess->size() == 0 || guess->size() > most_parameters)
    throw given.error(name, "{} must be from 1 to {} numbers, but has shape {}", name,
                      most_parameters, guess->shape());
  return read_reals(guess);
}

/// A number for all the parameters, or one for each.
Parameters for_each_parameter(const Value& value, std::size_t count) {
  const NodePtr array = to_array(value, DType::float64);
  if (array->ndim() > 1 || (array->size() != 1 && array->size() != static_cast<Index>(count)))
    throw Error("expected one number or {}, but got shape {}", count, array->shape());
  return read_reals(broadcast_to(array, {static_cast<Index>(count)}));
}

void read_bounds(const Arguments& given, std::size_t count, Model& model) {
  given.get("bounds", [&](const Value& bounds) {
    if (length_of(bounds) != 2) throw Error("bounds must be a pair: the lower and the upper");
    model.lower = for_each_parameter(items_of(bounds)[0], count);
    model.upper = for_each_parameter(items_of(bounds)[1], count);
    if (!std::ranges::equal(model.lower, model.upper, std::less<>()))
      throw Error("each lower bound must be less than its upper bound");
  });
}

/// Whether the call asks for MINPACK's conventions. SciPy's other two methods are one here.
bool is_minpack(const Arguments& given, const Model& model) {
  if (!given.has("method")) return !has_bounds(model.lower, model.upper);
  if (given.choice("method", "lm trf dogbox") != 0) return false;
  if (has_bounds(model.lower, model.upper))
    throw given.error("method", "the method 'lm' takes no bounds");
  return true;
}

bool has_jacobian(const Arguments& given) {
  return given.has("jac") && !given["jac"].is<std::string>();
}

/// The rest of the model, from the arguments that the two functions share.
Residuals residuals_for(const Arguments& given, Model model, const Parameters& start) {
  for (std::size_t index = 0; index < start.size(); ++index) {
    if (!(model.lower[index] <= start[index] && start[index] <= model.upper[index]))
      throw Error("the first guess of {} is outside its bounds", start[index]);
  }
  model.loss = static_cast<Loss>(given.choice("loss", "linear soft_l1 huber cauchy arctan"));
  model.loss_scale = given.real("f_scale");
  if (!(model.loss_scale > 0)) throw given.error("f_scale", "f_scale must be positive");
  if (model.loss != Loss::linear && is_minpack(given, model))
    throw given.error("loss", "the method 'lm' takes only the linear loss")
        .hint("add method='trf'");
  model.has_central_differences =
      given["jac"].is<std::string>() && given.choice("jac", "2-point 3-point") == 1;
  if (given.has("diff_step"))
    model.relative_steps = given.get(
        "diff_step", [&](const Value& steps) { return for_each_parameter(steps, start.size()); });
  return {std::move(model), start};
}

/// Reads the rest of the options, and throws unless the fit converges.
Fit converged_fit(const Arguments& given, Residuals& residuals, const Parameters& start,
                  FitOptions options) {
  const bool minpack = is_minpack(given, residuals.model());
  if (minpack && residuals.count() < std::ssize(start))
    throw Error("{} cannot determine {}", counted(residuals.count(), "residual"),
                counted(std::ssize(start), "parameter"))
        .as(given.has("xdata") ? ExceptionClass::type_error : ExceptionClass::value_error);
  for (const auto& [name, tolerance] :
       {std::pair{"ftol", &options.ftol}, {"xtol", &options.xtol}, {"gtol", &options.gtol}}) {
    if (given.find(name) != nullptr) *tolerance = given.optional(name, to_real).value_or(0);
    if (!(*tolerance >= 0)) throw given.error(name, "{} cannot be negative", name);
  }
  // A robust loss converges only linearly, so a small step says less about the distance left.
  if (residuals.model().loss != Loss::linear) options.ftol /= 1000;
  for (const std::string_view name : {"maxfev", "max_nfev"}) {
    if (!given.has(name) || (name == "maxfev" && given.real(name) == 0)) continue;
    if (!(given.real(name) >= 1)) throw given.error(name, "{} must be positive", name);
    options.most_evaluations = static_cast<Index>(std::min(given.real(name), 1e18));
  }
  options.first_radius = minpack ? 100 : 1;
  if (given["x_scale"].is<std::string>()) {
    given.choice("x_scale", "jac");
  } else if (given.has("x_scale") || !minpack) {
    options.scales = given.has("x_scale") ? for_each_parameter(given["x_scale"], start.size())
                                          : residuals.magnitudes();
    if (!std::ranges::all_of(options.scales,
                             [](double scale) { return scale > 0 && scale < infinite; }))
      throw given.error("x_scale", "x_scale must be positive and finite, or 'jac'");
  }

  Fit fit = levenberg_marquardt(residuals.problem(), start, options);
  if (fit.stop == Fit::Stop::too_many_evaluations)
    throw Error("the fit did not converge in {}", counted(options.most_evaluations, "evaluation"))
        .hint("start nearer the solution, or raise {}", given.has("xdata") ? "maxfev" : "max_nfev")
        .as(ExceptionClass::runtime_error);
  if (fit.stop == Fit::Stop::edge_of_domain)
    throw Error("the fit did not converge: it stopped where every further step gives NaN")
        .hint("give bounds within which the model is defined")
        .as(ExceptionClass::runtime_error);
  return fit;
}

FitOptions default_options(const Parameters& start) {
  return {1e-8, 1e-8, 1e-8, 100 * std::ssize(start)};
}

/// The `status` of `least_squares`.
Value status_of(const Fit& fit) {
  return integer(std::array{2, 3, 4, 1}.at(static_cast<std::size_t>(fit.stop)));
}

Value message_of(const Fit& fit) {
  constexpr std::array met{"ftol", "xtol", "ftol and xtol", "gtol"};
  return formatted("The fit converged to within {}.", met.at(static_cast<std::size_t>(fit.stop)));
}

Value solve_least_squares(const Arguments& given) {
  if (given.index("verbose") != 0) throw given.error("verbose", "verbose must be 0").uncatchable();
  const Parameters start = first_guess(given, "x0");
  const std::vector<Value> extra = given.get("args", items_of);
  NamedValues keywords;
  for (const Value& key : given.has("kwargs") ? keys_of(given["kwargs"]) : std::vector<Value>())
    keywords.emplace_back(to_string(key), find_item(given["kwargs"], key).value_or(None{}));
  const auto result_of = [&](std::string_view function, const Parameters& x) {
    std::vector<Argument> arguments{{{}, real_vector(x)}};
    for (const Value& value : extra) arguments.push_back({{}, value});
    for (const auto& [name, value] : keywords) arguments.push_back({name, value});
    return real_result(call_value(given[function], arguments));
  };
  Model model{[&](const Parameters& x) {
    const NodePtr result = result_of("fun", x);
    if (result->ndim() > 1)
      throw Error("the residuals must have one axis, but have shape {}", result->shape())
          .hint("flatten them with ravel()");
    return with_ndim(result, 1);
  }};
  if (has_jacobian(given))
    model.jacobian = [&](const Parameters& x) { return result_of("jac", x); };
  read_bounds(given, start.size(), model);
  Residuals residuals = residuals_for(given, model, start);
  const Fit fit = converged_fit(given, residuals, start, default_options(start));

  const NodePtr x = real_vector(fit.parameters);
  const NodePtr lower = real_vector(model.lower);
  const NodePtr upper = real_vector(model.upper);
  const auto is_at = [&](const NodePtr& bound) {
    return cast(
        less(each("absolute", x - bound), 1e-8 * each("maximum", each("absolute", bound), 1)),
        DType::int64);
  };
  const NodePtr gradient = residuals.gradient(fit.parameters);
  const NodePtr room = where(less(0, gradient), x - lower, upper - x);
  const NodePtr optimality =
      reduce_max(each("absolute", gradient) * where(each("isinf", room), 1, room), {});
  return dictionary_of(
      {{"message", message_of(fit)},
       {"success", boolean(true)},
       {"status", status_of(fit)},
       {"fun", residuals.at(fit.parameters)},
       {"x", x},
       {"cost", constant(residuals.total_loss(fit.parameters) / 2, DType::float64)},
       {"jac", residuals.weighted_jacobian(fit.parameters)},
       {"grad", gradient},
       {"optimality", optimality},
       {"active_mask", is_at(upper) - is_at(lower)},
       {"nfev", integer(fit.evaluations)},
       {"njev", integer(fit.jacobians)}});
}

/// The data of `curve_fit`, without the points that its `nan_policy` omits.
class Observations {
 public:
  explicit Observations(const Arguments& given)
      : y_(in_double_precision(real_argument(given, "ydata"))),
        x_(is_numeric(given["xdata"]) && has_items(given["xdata"])
               ? in_double_precision(real_argument(given, "xdata"))
               : nullptr),
        sigma_(given.has("sigma") ? in_double_precision(real_argument(given, "sigma")) : nullptr) {
    const Index count = y_->size();
    if (sigma_ && sigma_->size() == 1) sigma_ = broadcast_to(reshape(sigma_, {}), {count});
    if (sigma_ && sigma_->shape() != Shape{count} && sigma_->shape() != Shape{count, count})
      throw given.error("sigma", "sigma of shape {} does not fit {}", sigma_->shape(),
                        counted(count, "point"));
    const bool checks = given.optional("check_finite", to_flag).value_or(!given.has("nan_policy"));
    if (given.has("nan_policy")) given.choice("nan_policy", "raise omit");
    for (const auto& [name, array] : {std::pair{"xdata", x_}, {"ydata", y_}}) {
      if (array && checks && exec::holds_anywhere(~each("isfinite", array)))
        throw given.error(name, "{} has a NaN or an infinity", name)
            .hint("nan_policy='omit' leaves out NaNs");
    }
    if (x_ && stats::omits_nan(given, x_) && stats::omits_nan(given, y_)) omit_gaps();
    if (y_->size() == 0) throw given.error("ydata", "there are no points to fit");
    if (sigma_ && sigma_->ndim() == 2) sigma_ = inverted(cholesky_factor(sigma_));
    for (const NodePtr& array : {x_, y_, sigma_}) {
      if (array && exec::is_moderate(*array)) exec::materialize(array);
    }
  }

  /// Null if `xdata` is no array, and so goes to the model as it is.
  const NodePtr& x() const { return x_; }

  NodePtr residuals(const NodePtr& predicted) const {
    if (broadcast_shapes(predicted->shape(), y_->shape()) != y_->shape())
      throw Error("the model gave shape {}, but ydata has {}", predicted->shape(), y_->shape());
    return flattened(whitened(reshape(predicted - y_, {y_->size(), 1})));
  }

  /// For a row for each point.
  NodePtr whitened(const NodePtr& rows) const {
    if (!sigma_) return rows;
    return sigma_->ndim() == 2 ? matmul(sigma_, rows) : rows / expand_dims(sigma_, 1);
  }

 private:
  void omit_gaps() {
    if (y_->shape() != Shape{x_->length(-1)})
      throw Error("to omit NaNs, ydata must lie along the last axis of xdata");
    const NodePtr kept =
        flat_nonzero(~(is_nan(y_) | reduce_any(is_nan(reshape(x_, {-1, y_->size()})), along(0))));
    x_ = gather_nearby(x_, x_->ndim() - 1, kept);
    y_ = gather_nearby(y_, 0, kept);
    for (int axis = 0; sigma_ && axis < sigma_->ndim(); ++axis)
      sigma_ = gather_nearby(sigma_, axis, kept);
  }

  NodePtr y_;
  NodePtr x_;
  NodePtr sigma_;  ///< Deviations, or the inverse of a covariance's Cholesky factor.
};

/// The positional parameters of the model, but for its first.
std::size_t parameter_count(const Arguments& given) {
  std::size_t count = 0;
  if (given["f"].is<Closure>()) {
    const std::string_view all = signature_in(given["f"])->parameters;
    for (const std::string_view parameter : split_text(all, ", ")) {
      if (parameter.starts_with('*')) break;
      ++count;
    }
  }
  if (count < 2)
    throw given.error("f", "this does not show how many parameters there are").hint("give p0");
  return count - 1;
}

/// SciPy's default: 1, or else the middle of two bounds, or 1 inside a single one.
Parameters guess_within(const Model& model) {
  Parameters guess;
  for (std::size_t index = 0; index < model.lower.size(); ++index) {
    const double low = model.lower[index];
    const double high = model.upper[index];
    guess.push_back(std::isinf(low) ? (std::isinf(high) ? 1 : high - 1)
                                    : (std::isinf(high) ? low + 1 : (low + high) / 2));
  }
  return guess;
}

/// The inverse of `J.T @ J`. Where that is singular, MINPACK's convention gives null and the other
/// a pseudo-inverse.
NodePtr unscaled_covariance(const NodePtr& jacobian, bool minpack) {
  const NodePtr triangle = triangular_factor(jacobian);
  // With columns of one length, the rank does not depend on the parameters' units.
  const NodePtr lengths = minpack ? each("sqrt", reduce_sum(triangle * triangle, along(0)))
                                  : constant(1.0, DType::float64);
  if (exec::holds_anywhere(~each("isfinite", triangle / lengths))) return nullptr;
  const std::vector<NodePtr> factors = singular_factors(triangle / lengths, Vectors::thin);
  const Index side = minpack ? 1 : std::max(jacobian->length(0), jacobian->length(1));
  const NodePtr inverses =
      inverted_above(factors[0], epsilon_of(DType::float64) * static_cast<double>(side));
  if (minpack && exec::holds_anywhere(equal(inverses, 0))) return nullptr;
  const NodePtr root = expand_dims(inverses, 1) * factors[2] / lengths;
  return matmul(transpose(root), root);
}

Value curve_fit(const Arguments& given) {
  Parameters start = given.has("p0") ? first_guess(given, "p0") : Parameters();
  const Observations data(given);
  const auto result_of = [&](std::string_view function, const Parameters& x) {
    std::vector<Argument> arguments{{{}, data.x() ? data.x() : given["xdata"]}};
    for (const double value : x) arguments.push_back({{}, constant(value, DType::float64)});
    return real_result(call_value(given[function], arguments));
  };
  Model model{[&](const Parameters& x) { return data.residuals(result_of("f", x)); }};
  if (has_jacobian(given))
    model.jacobian = [&](const Parameters& x) { return data.whitened(result_of("jac", x)); };
  read_bounds(given, start.empty() ? parameter_count(given) : start.size(), model);
  if (start.empty()) start = guess_within(model);
  const Index count = std::ssize(start);
  const bool minpack = is_minpack(given, model);
  FitOptions options = default_options(start);
  if (minpack) {
    constexpr double tolerance = 1.49012e-8;
    options = has_jacobian(given) ? FitOptions{tolerance, tolerance, 0, 100 * (count + 1)}
                                  : FitOptions{tolerance, tolerance, 0, 200 * (count + 1), count};
    model.least_magnitude = 0;
  }
  Residuals residuals = residuals_for(given, model, start);
  const Fit fit = converged_fit(given, residuals, start, options);

  NodePtr covariance = unscaled_covariance(residuals.weighted_jacobian(fit.parameters), minpack);
  if (covariance && !given.flag("absolute_sigma")) {
    const auto freedom = static_cast<double>(residuals.count() - count);
    covariance =
        freedom > 0 ? covariance * (residuals.total_loss(fit.parameters) / freedom) : nullptr;
  }
  if (!covariance) {
    covariance = full({DType::float64, {count, count}}, infinite);
    warn(CurrentSpan::get(), [] {
      return Error("the covariance of the parameters cannot be estimated")
          .hint("the data do not determine them all here, so check the fit or try another p0");
    });
  }
  if (!given.flag("full_output")) return tuple_of({real_vector(fit.parameters), covariance});
  return tuple_of(
      {real_vector(fit.parameters), covariance,
       dictionary_of({{"nfev", integer(fit.evaluations)}, {"fvec", residuals.at(fit.parameters)}}),
       message_of(fit), minpack ? integer(static_cast<int>(fit.stop) + 1) : status_of(fit)});
}

}  // namespace

Builtins fitting_functions() {
  return {
      {"optimize.curve_fit",
       "f, xdata:paired, ydata:paired, p0=None, sigma:paired=None, absolute_sigma=False, "
       "check_finite=None, bounds=(-inf,inf), method=None, jac=None, *, full_output=False, "
       "nan_policy=None, maxfev=None, max_nfev=None, ftol=None, xtol=None, gtol=None, "
       "x_scale=None, loss='linear', f_scale=1.0, diff_step=None",
       "The parameters with which `f(xdata, ..)` fits ydata best, and their covariance. It is an "
       "error if the fit does not converge.",
       "optimize.curve_fit(lambda t, a, k: a * exp(-k * t), [0, 1, 2], [8, 4, 2])[0].round(4)",
       curve_fit},
      {"optimize.least_squares",
       "fun, x0, jac='2-point', bounds=(-inf,inf), method='trf', ftol=1e-8, xtol=1e-8, gtol=1e-8, "
       "x_scale=None, loss='linear', f_scale=1.0, diff_step=None, *, max_nfev=None, verbose=0, "
       "args=(), kwargs=None",
       "Minimises the sum of the squares of `fun(x)` within bounds. It is an error if that does "
       "not converge.",
       "optimize.least_squares(lambda p: [p[0] - 3, p[0] * p[1] - 6], [1, 1]).x.round(4)",
       solve_least_squares, Method::passthrough},
  };
}

}  // namespace ndc::library::optimize
