#pragma once

#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/core/span.h"
#include "engine/cpu/reducer.h"
#include "engine/graph/index_map.h"
#include "engine/ufunc/ufunc.h"

namespace ndc {

namespace op {

struct Leaf {
  SourcePtr source;
};

/// A kernel, element by element. The operands have its dtypes, and broadcast to the node's shape.
struct Map {
  const Ufunc* ufunc = nullptr;  ///< Null for a cast.
  Kernel kernel = nullptr;
  Span span = {};
};

struct View {
  IndexMap map;
};

/// The same elements in C order.
struct Reshape {};

/// The node keeps the reduced axes, with length 1.
struct Reduce {
  std::string_view name;
  Reducer reducer;
  Axes axes;                     ///< Ascending.
  bool needs_positions = false;  ///< It must meet the elements of a tile in C order.
};

struct Concatenate {
  int axis = 0;
};

/// The first operand, with a region replaced by the second.
struct Patch {
  Region region;
};

}  // namespace op

class Node;
using NodePtr = std::shared_ptr<Node>;

/// A lazy array. Its type is complete from the start, and its value never changes.
class Node {
 public:
  using Operation = std::variant<op::Leaf, op::Map, op::View, op::Reshape, op::Reduce,
                                 op::Concatenate, op::Patch>;

  Node(ArrayType type, Operation operation, std::vector<NodePtr> operands);

  const ArrayType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int ndim() const { return type_.ndim(); }
  Index size() const { return type_.size(); }

  const Operation& operation() const { return operation_; }
  const std::vector<NodePtr>& operands() const { return operands_; }

  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&operation_);
  }

  /// A bound on the work for each element, and on the depth of the graph below.
  Index weight() const { return weight_; }

  /// Lowers weight() for the nodes below that have settled since this one was made.
  void reweigh();

  /// Becomes a leaf over its computed elements, so that no later use computes them again.
  void settle(SourcePtr result);

 private:
  void sum_weights();

  ArrayType type_;
  Operation operation_;
  std::vector<NodePtr> operands_;
  Index weight_ = 1;
};

/// Validates the type. An empty array is always a leaf, so nothing downstream meets an empty loop.
NodePtr make_node(ArrayType type, Node::Operation operation, std::vector<NodePtr> operands);

NodePtr make_leaf(SourcePtr source);

}  // namespace ndc
