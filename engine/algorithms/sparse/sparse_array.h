#pragma once

#include <functional>
#include <vector>

#include "engine/graph/node.h"

// Sparse arrays are made of ordinary lazy arrays, so the one evaluator computes them. Everything in
// this folder costs time and memory in proportion to the stored values, never to the shape.

namespace ndc::algorithms {

/// For each axis, a 1-D array of int64. They have one length.
using Positions = std::vector<NodePtr>;

/// Zero but at its positions, which are in range and all different. It has at least one axis.
struct SparseArray {
  Shape shape;
  Positions positions;
  NodePtr values;
  bool is_ordered = true;  ///< Whether the positions are in C order.

  int ndim() const { return static_cast<int>(shape.size()); }
  Index count() const { return values->size(); }
  ArrayType type() const { return {values->dtype(), shape}; }

  SparseArray with_values(NodePtr others) const {
    return {shape, positions, std::move(others), is_ordered};
  }

  /// Each position as one number, counted in C order.
  NodePtr flat_positions() const;

  /// The same along only some axes, in their order.
  NodePtr flat_positions(const Axes& axes) const;
};

SparseArray sparse_from_dense(const NodePtr& array);

/// From 1-D arrays of one length, in any order. Values that share a position are summed. Throws
/// unless the positions are integers within the shape.
SparseArray sparse_from_entries(const Shape& shape, Positions positions, NodePtr values);

/// The integers as int64. Throws, calling them `what`, unless all are from `low` to `high`.
NodePtr checked_integers(const NodePtr& integers, std::string_view what, Index low, Index high);

/// The entries with these numbers, in their order.
SparseArray entries_at(const SparseArray& array, const NodePtr& numbers, bool is_ascending);

/// The entries for which `mask` is not zero.
SparseArray entries_where(const SparseArray& array, const NodePtr& mask);

SparseArray in_c_order(const SparseArray& array);

/// Computes the positions, and the values if their graph is large. Calling this on each new array
/// bounds the depth of all graphs.
void limit_growth(const SparseArray& array);

/// All the elements, made as they are read. Its size in bytes may be past 64 bits.
NodePtr dense_form(const SparseArray& array);

/// The same for an array that is got only if an element is read. Its parts must be leaves.
NodePtr dense_form(const ArrayType& type, std::function<SparseArray()> open);

}  // namespace ndc::algorithms
