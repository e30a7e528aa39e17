#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "engine/graph/node.h"
#include "engine/ops/resolve.h"

namespace ndc::graph {

using Operand = std::variant<NodePtr, Number>;

/// A 0-d array. Throws if the number does not fit.
NodePtr constant(const Number& number, DType dtype);

/// An unsafe cast among numbers; see require_cast() for the other rules, and conversion.h for the
/// other dtypes. See op::Map for `part_of`.
NodePtr cast(const NodePtr& array, DType dtype, std::string_view part_of = {});

/// A constant() or a cast().
NodePtr as_array(const Operand& operand, DType dtype);

struct UfuncOptions {
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
  /// Where this is false the result is arbitrary, and raises no Fault.
  NodePtr where = nullptr;
  std::string_view part_of = {};
};

/// Promotes and broadcasts as NumPy does.
NodePtr apply_ufunc(const Ufunc& ufunc, std::vector<Operand> operands,
                    const UfuncOptions& options = {});
NodePtr apply_ufunc(std::string_view name, std::vector<Operand> operands);

/// For operands that are in the dtypes of one of the ufunc's kernels, whose result has other
/// parameters than theirs. The first has the result's shape.
NodePtr apply_kernel(const Ufunc& ufunc, std::vector<NodePtr> operands, DType result);

OperandType operand_type(const Operand& operand);

/// One of the ufunc's loops, overflow-checked if a warning at the CurrentSpan would be shown.
op::Map map_of(const Ufunc& ufunc, const Loop& loop, std::string_view part_of = {});

}  // namespace ndc::graph
