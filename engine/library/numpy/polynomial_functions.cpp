#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

// A polynomial is its coefficients, from the highest power down.

namespace ndc::library {
namespace {

Value polyval(const Arguments& given) {
  const NodePtr x = given.array("x");
  NodePtr value = zeros(x->type());
  for (const NodePtr& coefficient : to_arrays(given.array_of_ndim({}, 1))) {
    value = value * x + coefficient;
    exec::limit_growth(value);
  }
  return value;
}

Value polyfit(const Arguments& given) {
  const NodePtr x = given.array_of_ndim("x", 1, 1);
  NodePtr y = in_double_precision(given.array_of_ndim("y", 1, 2));
  const Index terms = to_index(integer(Int128{given.count("deg")} + 1));
  if (x->size() == 0 || x->size() != y->length(0))
    throw Error("x of shape {} and y of shape {} are not the same number of points", x->shape(),
                y->shape());
  NodePtr powers = vandermonde(in_double_precision(x), terms);
  if (given.has("w")) {
    const NodePtr weights = given.array("w");
    if (weights->shape() != x->shape())
      throw given.error("w", "weights of shape {} do not fit x of shape {}", weights->shape(),
                        x->shape());
    powers = powers * expand_dims(weights, 1);
    y = y * along_axis(weights, 0, y->ndim());
  }
  // Columns of one length make the problem as well conditioned as scaling can.
  const NodePtr scales = each("sqrt", reduce_sum(squared_magnitude(powers), along(0)));
  powers = powers / scales;
  const double cutoff = given.optional("rcond", to_real)
                            .value_or(static_cast<double>(x->size()) * epsilon_of(x->dtype()));
  const LeastSquares fit = least_squares(powers, y, cutoff);
  NodePtr result = fit.solution / along_axis(scales, 0, y->ndim());
  if (given.flag("full"))
    return tuple_of({result, fit.residuals, fit.rank, fit.singular_values, Number(cutoff)});
  if (read_index(fit.rank) < terms) {
    warn(CurrentSpan::get(), [&] {
      return Error("these points do not determine a polynomial of degree {}", terms - 1)
          .hint("lower the degree, or centre x on its mean");
    });
  }
  if (!given["cov"].is<std::string>() && !given.flag("cov")) return result;

  NodePtr covariance =
      solved(matmul(transpose(powers), powers), identity_matrix(terms, DType::float64)) /
      (expand_dims(scales, 1) * scales);
  if (y->ndim() == 2) covariance = expand_dims(covariance, 2);
  if (given["cov"].is<std::string>() && given.choice("cov", "unscaled") == 0)
    return tuple_of({result, covariance});
  if (fit.residuals->size() == 0)
    throw given.error("cov", "the covariance needs more distinct points than the {} coefficients",
                      terms);
  return tuple_of({result, covariance * fit.residuals / (x->size() - terms)});
}

Value polyder(const Arguments& given) {
  NodePtr polynomial = given.vector();
  for (Index left = given.count("m"); left > 0 && polynomial->size() > 0; --left) {
    polynomial =
        slice_along(polynomial * reversed_along(counting(polynomial->size()), 0), 0, 0, -1);
    exec::limit_growth(polynomial);
  }
  return polynomial;
}

Value polyint(const Arguments& given) {
  NodePtr polynomial = given.vector();
  const Index times = given.count("m");
  constexpr Index most_times = 1000;  // About where NumPy's recursion fails.
  if (times > most_times)
    throw given.error("m", "m is {}, past the limit of {}", times, most_times);
  const NodePtr constants = given.vector("k");
  if (constants->size() != 1 && constants->size() < times)
    throw given.error("k", "k must be one constant, or one for each integration");
  for (Index done = 0; done < times; ++done) {
    const Index which = done % constants->size();
    polynomial = concatenate({polynomial / (reversed_along(counting(polynomial->size()), 0) + 1),
                              slice_along(constants, 0, which, which + 1)},
                             0);
    exec::limit_growth(polynomial);
  }
  return polynomial;
}

Value combined(const Arguments& given, std::string_view ufunc) {
  const NodePtr first = given.vector("a1");
  const NodePtr second = given.vector("a2");
  const auto aligned = [&](const NodePtr& polynomial) {
    return zero_padded(polynomial, 0, std::max(first->size(), second->size()) - polynomial->size(),
                       0);
  };
  return each(ufunc, aligned(first), aligned(second));
}

NodePtr without_leading_zeros(const NodePtr& polynomial) {
  return exec::holds_anywhere(polynomial)
             ? slice_along(polynomial, 0, read_index(reduce_argmax(not_equal(polynomial, 0), {})))
             : zeros({polynomial->dtype(), {1}});
}

Value polydiv(const Arguments& given) {
  NodePtr rest = given.vector("u") * 1.0;
  const NodePtr divisor = given.vector("v") * 1.0;
  std::vector<NodePtr> quotient;
  while (rest->size() >= std::max<Index>(divisor->size(), 1)) {
    quotient.push_back(slice_along(rest, 0, 0, 1) / subscript(divisor, {Index{0}}));
    rest = slice_along(
        rest - zero_padded(quotient.back() * divisor, 0, 0, rest->size() - divisor->size()), 0, 1);
    exec::compute(std::array{quotient.back(), rest});
  }
  // As in NumPy, leading terms of the remainder that are only rounding error are dropped.
  const Index kept_terms = without_leading_zeros(less(1e-8, each("absolute", rest)))->size();
  return tuple_of({quotient.empty() ? zeros({rest->dtype(), {1}}) : concatenate(quotient, 0),
                   slice_along(zero_padded(rest, 0, 1, 0), 0, -kept_terms)});
}

Value roots(const Arguments& given) {
  const NodePtr whole = without_leading_zeros(given.vector()) * 1.0;
  const NodePtr polynomial = reversed_along(without_leading_zeros(reversed_along(whole, 0)), 0);
  const Index degree = polynomial->size() - 1;
  const NodePtr top =
      expand_dims(-slice_along(polynomial, 0, 1) / subscript(polynomial, {Index{0}}), 0);
  const NodePtr companion =
      slice_along(concatenate({top, identity_matrix(degree, whole->dtype())}, 0), 0, 0, degree);
  const NodePtr found =
      zero_padded(in_precision_of(whole->dtype(), eigensystem(companion, false)[0]), 0, 0,
                  whole->size() - polynomial->size());
  return is_complex(whole->dtype()) || exec::holds_anywhere(each("imag", found))
             ? found
             : each("real", found);
}

Value poly(const Arguments& given) {
  const NodePtr zeros_given = given.array()->ndim() == 2
                                  ? eigensystem(square_matrices_argument(given), false)[0]
                                  : given.vector() * 1.0;
  if (zeros_given->size() == 0) return Number(1.0);
  NodePtr polynomial = full({zeros_given->dtype(), {1}}, true);
  for (const NodePtr& root : to_arrays(zeros_given)) {
    polynomial = zero_padded(polynomial, 0, 0, 1) - zero_padded(polynomial, 0, 1, 0) * root;
    exec::compute({&polynomial, 1});
  }
  const bool come_in_conjugate_pairs =
      !exec::holds_anywhere(not_equal(sorted(zeros_given), sorted(conjugated(zeros_given))));
  return come_in_conjugate_pairs ? each("real", polynomial) : polynomial;
}

}  // namespace

Builtins polynomial_functions() {
  return {
      {"polyval", "p, x:array",
       "The value at x of a polynomial, whose coefficients run from the highest power down.",
       "polyval([3, 0, 1], 5)", polyval},
      {"polyfit", "x:paired, y:paired, deg, rcond=None, full=False, w:paired=None, cov=False",
       "The polynomial of that degree that is nearest to the points, in least squares.",
       "polyfit([0, 1, 2], [1, 3, 5], 1)", polyfit},
      {"polyder", "p, m=1", "The mth derivative.", "polyder([1, 1, 1, 1])", polyder},
      {"polyint", "p, m=1, k:array=0", "The mth antiderivative, with constants `k`.",
       "polyint([3, 2, 1])", polyint},
      {"polyadd", "a1, a2:array", "The sum of two polynomials.", "polyadd([1, 2], [9, 5, 4])",
       [](const Arguments& given) { return combined(given, "add"); }},
      {"polysub", "a1, a2:array", "The difference of two polynomials.",
       "polysub([9, 5, 4], [1, 2])",
       [](const Arguments& given) { return combined(given, "subtract"); }},
      {"polymul", "a1, a2:array", "The product of two polynomials.", "polymul([1, 1], [1, -1])",
       [](const Arguments& given) {
         return convolved(without_leading_zeros(given.vector("a1")),
                          without_leading_zeros(given.vector("a2")), Overlapping::full);
       }},
      {"polydiv", "u, v:array", "The quotient and remainder of two polynomials.",
       "polydiv([3, 5, 2], [2, 1])", polydiv},
      {"roots", "p", "The zeros of a polynomial, in no set order.", "sort(roots([1, -3, 2]))",
       roots},
      {"poly", "seq_of_zeros", "The polynomial with these zeros, or a matrix's characteristic one.",
       "poly([1, 2])", poly},
  };
}

}  // namespace ndc::library
