#pragma once

#include <optional>

#include "engine/graph/node.h"
#include "engine/types/scalar.h"

namespace ndc::graph {

/// NumPy's `arange`, with the same rounding. Elements are made as they are read.
NodePtr arange(const Number& start, const Number& stop, const Number& step,
               std::optional<DType> dtype);

/// A 1-D array whose elements are made, by position, as they are read.
NodePtr generated(std::string description, DType dtype, Index count,
                  std::function<void(const Interval&, std::byte*)> generate);

/// Writes the positions themselves, as int64.
void write_positions(const Interval& positions, std::byte* out);

/// 0, 1, .. count - 1, as int64.
NodePtr counting(Index count);

/// Each element's position along `axis`, with length 1 on the other axes.
NodePtr counting_along(int axis, const Shape& shape);

NodePtr full(const ArrayType& type, const Number& value);
NodePtr zeros(const ArrayType& type);
NodePtr identity_matrix(Index size, DType dtype);
NodePtr index_array(const std::vector<Index>& values);

}  // namespace ndc::graph
