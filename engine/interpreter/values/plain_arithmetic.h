#pragma once

#include "engine/ops/scalars.h"
#include "engine/ops/ufunc.h"

namespace ndc::interpreter {

// An operator's ufunc on plain numbers, giving a plain number as in Python. Integers are exact, and
// throw past 128 bits. Dividing by zero gives what it gives for arrays.

Number apply_plain(const Ufunc& ufunc, const Number& operand);
Number apply_plain(const Ufunc& ufunc, const Number& left, const Number& right);

}  // namespace ndc::interpreter
