#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "engine/graph/node.h"
#include "engine/ufunc/number.h"

namespace ndc {

using Operand = std::variant<NodePtr, Number>;

/// A 0-d array. Throws if the number does not fit.
NodePtr constant(const Number& number, DType dtype);

/// An unsafe cast; see require_cast() for the other rules.
NodePtr cast(const NodePtr& array, DType dtype);

/// Promotes and broadcasts as NumPy does. `span` is blamed for a fault while it runs.
NodePtr apply_ufunc(const Ufunc& ufunc, std::vector<Operand> operands, const Span& span = {});
NodePtr apply_ufunc(std::string_view name, std::vector<Operand> operands, const Span& span = {});

/// Does nothing for Fault::none.
void throw_fault(Fault fault, const Span& span);

}  // namespace ndc
