#pragma once

#include "engine/graph/elementwise.h"

namespace ndc::graph {

// Notation for composing functions from ufuncs. C++ numbers are plain numbers, and so are weak.
// Comparisons have names, because `<` and `==` on a NodePtr compare pointers.

struct Term {
  Operand operand;

  Term(Operand value) : operand(std::move(value)) {}
  Term(NodePtr array) : operand(std::move(array)) {}
  Term(Number number) : operand(number) {}
  template <std::floating_point T>
  Term(T number) : operand(Number(double{number})) {}
  template <std::signed_integral T>
  Term(T number) : operand(Number(Int128{number})) {}
};

/// The ufunc of that name, on each element.
NodePtr each(std::string_view ufunc, const Term& x);
NodePtr each(std::string_view ufunc, const Term& x, const Term& y);

NodePtr operator-(const Term& x);
NodePtr operator~(const Term& x);
NodePtr operator+(const Term& x, const Term& y);
NodePtr operator-(const Term& x, const Term& y);
NodePtr operator*(const Term& x, const Term& y);
NodePtr operator/(const Term& x, const Term& y);
NodePtr operator%(const Term& x, const Term& y);
NodePtr operator&(const Term& x, const Term& y);
NodePtr operator|(const Term& x, const Term& y);

NodePtr equal(const Term& x, const Term& y);
/// As `isnan`, but it takes text too.
NodePtr is_nan(const Term& x);
NodePtr equal_or_both_nan(const Term& x, const Term& y);
NodePtr not_equal(const Term& x, const Term& y);
NodePtr less(const Term& x, const Term& y);
NodePtr less_equal(const Term& x, const Term& y);

NodePtr where(const Term& condition, const Term& x, const Term& y);
NodePtr clipped(const Term& x, const Term& low, const Term& high);

/// Leaves a real array as it is.
NodePtr conjugated(const NodePtr& array);

/// `abs(x) ** 2`, without the square root.
NodePtr squared_magnitude(const NodePtr& array);

/// Keeps infinities apart, which `real + imag * 1j` would not.
NodePtr complex_from(const NodePtr& real, const NodePtr& imag);

/// The dtype itself if it is a float or complex one, and otherwise float64.
DType inexact_dtype(DType dtype);

/// As float64 or complex128.
NodePtr in_double_precision(const NodePtr& array);

/// `exact`, a 64-bit integer result of `operation`, with a warning wherever it is far from
/// `estimate`, the same result in float64.
NodePtr overflow_checked(std::string_view operation, const NodePtr& exact, const NodePtr& estimate);

}  // namespace ndc::graph
