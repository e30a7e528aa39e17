#include "engine/graph/formula.h"

#include <cstring>

#include "engine/base/warnings.h"

namespace ndc {
namespace {

template <class T>
Fault interleave(const std::byte* const* operands, std::byte* result, Index count) {
  const auto* real = reinterpret_cast<const T*>(operands[0]);
  const auto* imag = reinterpret_cast<const T*>(operands[1]);
  auto* out = reinterpret_cast<T*>(result);
  for (Index index = 0; index < count; ++index) {
    out[2 * index] = real[index];
    out[2 * index + 1] = imag[index];
  }
  return Fault::none;
}

Fault copy_unless_flagged(const std::byte* const* operands, std::byte* out, Index count) {
  std::memcpy(out, operands[0], count * sizeof(Index));
  return std::memchr(operands[1], 1, count) != nullptr ? Fault::wrapped : Fault::none;
}

}  // namespace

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
NodePtr equal_or_both_nan(const Term& x, const Term& y) {
  return equal(x, y) | (each("isnan", x) & each("isnan", y));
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
  const Kernel kernel = dtype == DType::complex64 ? interleave<float> : interleave<double>;
  return make_node({dtype, broadcast_shapes(real->shape(), imag->shape())},
                   op::Map{"complex", kernel},
                   {cast(real, real_part_of(dtype)), cast(imag, real_part_of(dtype))});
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
  return make_node(exact->type(), op::Map{operation, copy_unless_flagged, true}, {exact, is_far});
}

}  // namespace ndc
