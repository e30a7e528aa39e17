#include "engine/graph/formula.h"

#include "engine/base/warnings.h"

namespace ndc::graph {

NodePtr each(std::string_view ufunc, const Term& x) { return apply_ufunc(ufunc, {x.operand}); }
NodePtr each(std::string_view ufunc, const Term& x, const Term& y) {
  return apply_ufunc(ufunc, {x.operand, y.operand});
}

NodePtr operator-(const Term& x) { return each("negative", x); }
NodePtr operator~(const Term& x) { return each("invert", x); }
NodePtr operator+(const Term& x, const Term& y) { return each("add", x, y); }
NodePtr operator-(const Term& x, const Term& y) { return each("subtract", x, y); }
NodePtr operator*(const Term& x, const Term& y) { return each("multiply", x, y); }
NodePtr operator/(const Term& x, const Term& y) { return each("divide", x, y); }
NodePtr operator%(const Term& x, const Term& y) { return each("remainder", x, y); }
NodePtr operator&(const Term& x, const Term& y) { return each("bitwise_and", x, y); }
NodePtr operator|(const Term& x, const Term& y) { return each("bitwise_or", x, y); }

NodePtr equal(const Term& x, const Term& y) { return each("equal", x, y); }
NodePtr is_nan(const Term& x) {
  return each(is_text(operand_type(x.operand).dtype) ? "ismissing" : "isnan", x);
}

NodePtr equal_or_both_nan(const Term& x, const Term& y) {
  return equal(x, y) | (is_nan(x) & is_nan(y));
}
NodePtr not_equal(const Term& x, const Term& y) { return each("not_equal", x, y); }
NodePtr less(const Term& x, const Term& y) { return each("less", x, y); }
NodePtr less_equal(const Term& x, const Term& y) { return each("less_equal", x, y); }

NodePtr where(const Term& condition, const Term& x, const Term& y) {
  return apply_ufunc("where", {condition.operand, x.operand, y.operand});
}

NodePtr clipped(const Term& x, const Term& low, const Term& high) {
  return each("minimum", each("maximum", x, low), high);
}

NodePtr conjugated(const NodePtr& array) {
  return is_complex(array->dtype()) ? each("conjugate", array) : array;
}

NodePtr squared_magnitude(const NodePtr& array) {
  if (!is_complex(array->dtype())) return each("square", array);
  return each("square", each("real", array)) + each("square", each("imag", array));
}

NodePtr complex_from(const NodePtr& real, const NodePtr& imag) {
  const DType dtype = promote(promote(real->dtype(), imag->dtype()), DType::complex64);
  return each("complex_from_parts", cast(real, real_part_of(dtype)),
              cast(imag, real_part_of(dtype)));
}

DType inexact_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }

NodePtr in_double_precision(const NodePtr& array) {
  return cast(array, promote(array->dtype(), DType::float64));
}

NodePtr overflow_checked(std::string_view operation, const NodePtr& exact,
                         const NodePtr& estimate) {
  if (!warns_at(CurrentSpan::get())) return exact;
  // Wrapping moves a value by a multiple of 2**64.
  const NodePtr is_far = ~less(each("absolute", estimate - exact), 0x1p63);
  return apply_ufunc(ufunc_named("flag_overflow"), {exact, is_far}, {.part_of = operation});
}

}  // namespace ndc::graph
