#include <algorithm>
#include <cmath>

#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/operators.h"
#include "engine/library/table.h"

// Python's `math` takes and gives plain numbers, and raises where NumPy gives NaN or an infinity.

namespace ndc::library {
namespace {

std::string_view name_in_math(const Arguments& given) {
  return given.function_name().substr(std::string_view("math.").size());
}

Number checked_result(double result, std::initializer_list<double> operands, bool may_overflow) {
  const bool is_new_nan =
      std::isnan(result) && std::ranges::none_of(operands, [](double x) { return std::isnan(x); });
  const bool is_new_infinity = std::isinf(result) && std::ranges::all_of(operands, [](double x) {
                                 return std::isfinite(x);
                               });
  if (is_new_infinity && may_overflow)
    throw Error("math range error").as(ExceptionClass::overflow_error);
  if (is_new_nan || is_new_infinity) throw Error("math domain error");
  return result;
}

Value real_function(const Arguments& given) {
  struct Row {
    std::string_view name;
    double (*apply)(double);
    bool may_overflow = false;
  };
  static constexpr std::array rows = std::to_array<Row>({
      {"sqrt", ::sqrt},
      {"exp", ::exp, true},
      {"sin", ::sin},
      {"cos", ::cos},
      {"tan", ::tan},
      {"asin", ::asin},
      {"acos", ::acos},
      {"atan", ::atan},
      {"sinh", ::sinh, true},
      {"cosh", ::cosh, true},
      {"tanh", ::tanh},
      {"asinh", ::asinh},
      {"acosh", ::acosh},
      {"atanh", ::atanh},
      {"log2", ::log2},
      {"log10", ::log10},
      {"log1p", ::log1p},
      {"expm1", ::expm1, true},
      {"exp2", ::exp2, true},
      {"cbrt", ::cbrt},
      {"fabs", ::fabs},
      {"erf", ::erf},
      {"erfc", ::erfc},
      {"gamma", ::tgamma, true},
      {"lgamma", ::lgamma},
      {"degrees", [](double x) { return x * (180 / M_PI); }},
      {"radians", [](double x) { return x * (M_PI / 180); }},
  });
  const Row& row = *std::ranges::find(rows, name_in_math(given), &Row::name);
  const double x = given.real("x");
  return checked_result(row.apply(x), {x}, row.may_overflow && x != 0);
}

Value function_of_two(const Arguments& given) {
  const std::string_view name = name_in_math(given);
  const double x = given.real("x");
  const double y = given.real("y");
  return checked_result(name == "pow"     ? std::pow(x, y)
                        : name == "atan2" ? std::atan2(x, y)
                        : name == "fmod"  ? std::fmod(x, y)
                                          : std::copysign(x, y),
                        {x, y}, x != 0);
}

Value logarithm(const Arguments& given) {
  const auto log_of = [&](std::string_view parameter) {
    return checked_result(std::log(given.real(parameter)), {given.real(parameter)}, false);
  };
  return given.has("base") ? apply_binary("/", log_of("x"), log_of("base")) : log_of("x");
}

Value whole_part(const Arguments& given) {
  const Number number = given.get("x", to_number);
  const auto* const real = std::get_if<double>(&number);
  const std::string_view name = name_in_math(given);
  if (real == nullptr || name == "trunc") return integer(integer_value(number));
  return integer(integer_value(name == "floor" ? std::floor(*real) : std::ceil(*real)));
}

Value classify(const Arguments& given) {
  const std::string_view name = name_in_math(given);
  const double x = given.real("x");
  return boolean(name == "isnan"   ? std::isnan(x)
                 : name == "isinf" ? std::isinf(x)
                                   : std::isfinite(x));
}

Value are_close(const Arguments& given) {
  const double a = given.real("a");
  const double b = given.real("b");
  const double tolerance =
      std::max(given.real("rel_tol") * std::max(std::abs(a), std::abs(b)), given.real("abs_tol"));
  return boolean(a == b || (std::isfinite(a) && std::isfinite(b) && std::abs(a - b) <= tolerance));
}

Value euclidean_length(const std::vector<Value>& parts) {
  long double length = 0;
  for (const Value& part : parts)
    length = std::hypot(length, static_cast<long double>(to_real(part)));
  return Number(static_cast<double>(length));
}

Value distance(const Arguments& given) {
  std::vector<Value> parts = given.get("p", items_of);
  const std::vector<Value> others = given.get("q", items_of);
  if (parts.size() != others.size())
    throw Error("both points must have the same number of dimensions");
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    parts[axis] = Number(to_real(parts[axis]) - to_real(others[axis]));
  return euclidean_length(parts);
}

/// Shewchuk's method: the partial sums hold the exact sum, without overlapping.
Value exact_sum(const Arguments& given) {
  std::vector<double> partials;
  double special = 0;
  for (const Value& item : given.get({}, items_of)) {
    double x = to_real(item);
    if (!std::isfinite(x)) special += std::exchange(x, 0);
    std::size_t kept = 0;
    for (double y : partials) {
      if (std::abs(x) < std::abs(y)) std::swap(x, y);
      const double high = real_value(checked_result(x + y, {x, y}, true));
      if (const double low = y - (high - x); low != 0) partials[kept++] = low;
      x = high;
    }
    partials.resize(kept);
    partials.push_back(x);
  }
  double high = 0;
  double low = 0;
  for (; !partials.empty() && low == 0; partials.pop_back()) {
    const double before = std::exchange(high, high + partials.back());
    low = partials.back() - (high - before);
  }
  // What lies further down decides a sum that is halfway between two floats.
  if (!partials.empty() && (low < 0) == (partials.back() < 0) && (high + 2 * low) - high == 2 * low)
    high += 2 * low;
  return Number(special != 0 ? special : high);
}

Value product_of_items(const Arguments& given) {
  Value product = given["start"];
  for (const Value& item : given.get({}, items_of)) product = apply_binary("*", product, item);
  return product;
}

/// The ways to choose `k` of `n`. Each step is exact, and one that passes 128 bits throws.
Value choices(Index n, Index k, bool order_matters) {
  if (k > n) return integer(0);
  Value ways = integer(1);
  for (Index step = 0; step < (order_matters ? k : std::min(k, n - k)); ++step) {
    ways = apply_binary("*", ways, integer(n - step));
    if (!order_matters) ways = apply_binary("//", ways, integer(step + 1));
  }
  return ways;
}

Value common_divisor_or_multiple(const Arguments& given) {
  const bool is_divisor = name_in_math(given) == "gcd";
  Value result = integer(is_divisor ? 0 : 1);
  for (const Value& item : given.rest()) {
    const Int128 next = to_index(item) < 0 ? -Int128{to_index(item)} : to_index(item);
    Int128 divisor = integer_value(to_number(result));
    for (Int128 rest = next; rest != 0;) divisor = std::exchange(rest, divisor % rest);
    result = is_divisor || divisor == 0 ? integer(divisor)
                                        : apply_binary("*", result, integer(next / divisor));
  }
  return result;
}

}  // namespace

Builtins math_functions() {
  Builtins functions{
      {"math.sqrt math.exp math.exp2 math.expm1 math.log2 math.log10 math.log1p math.cbrt "
       "math.fabs math.sin math.cos "
       "math.tan math.asin math.acos math.atan math.sinh math.cosh math.tanh math.asinh math.acosh "
       "math.atanh "
       "math.degrees math.radians math.erf math.erfc math.gamma math.lgamma",
       "x", "Of one number, as a plain float. Outside the domain it is an error, and not NaN.",
       "math.sqrt(2)", real_function},
      {"math.pow math.atan2 math.fmod math.copysign", "x, y", "The same, of two.",
       "math.pow(2, 10)", function_of_two},
      {"math.log", "x, base=None", "The natural logarithm, or that to a base.", "math.log(8, 2)",
       logarithm},
      {"math.floor math.ceil math.trunc", "x", "As a plain integer.", "math.floor(-2.5)",
       whole_part},
      {"math.isnan math.isinf math.isfinite", "x", "As a plain bool.", "math.isinf(math.inf)",
       classify},
      {"math.isclose", "a, b, *, rel_tol=1e-09, abs_tol=0.0",
       "Whether they differ by little beside the larger one.", "math.isclose(0.1 + 0.2, 0.3)",
       are_close},
      {"math.hypot", "*parts", "The length of a vector.", "math.hypot(3, 4)",
       [](const Arguments& given) { return euclidean_length(given.rest()); }},
      {"math.dist", "p, q", "The distance between two points.", "math.dist((0, 0), (3, 4))",
       distance},
      {"math.modf", "x", "The fraction and the whole part.", "math.modf(2.5)",
       [](const Arguments& given) {
         double whole = 0;
         const double fraction = std::modf(given.real("x"), &whole);
         return tuple_of({Number(fraction), Number(whole)});
       }},
      {"math.fsum", "items", "The sum, correctly rounded.", "math.fsum((1e20, 1, -1e20))",
       exact_sum},
      {"math.prod", "items, *, start=1", "The product of the items.", "math.prod((2, 3, 4))",
       product_of_items},
      {"math.factorial", "n", "The product of the integers from 1 to n.", "math.factorial(20)",
       [](const Arguments& given) { return choices(given.count("n"), given.count("n"), true); }},
      {"math.comb math.perm", "n, k", "The ways to choose k of n, without or with regard to order.",
       "math.comb(5, 2)",
       [](const Arguments& given) {
         return choices(given.count("n"), given.count("k"), name_in_math(given) == "perm");
       }},
      {"math.gcd math.lcm", "*integers",
       "The greatest common divisor, or the least common multiple.", "math.gcd(12, 18)",
       common_divisor_or_multiple},
      {"math.isqrt", "n", "The whole part of the square root.", "math.isqrt(17)",
       [](const Arguments& given) {
         return integer(static_cast<Index>(std::sqrt(static_cast<long double>(given.count("n")))));
       }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
