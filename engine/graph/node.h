#pragma once

#include <algorithm>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/backends/cpu/reducer.h"
#include "engine/base/span.h"
#include "engine/graph/index_map.h"
#include "engine/ops/ufunc.h"

namespace ndc {

class Node;
struct Placement;
class StoredArray;
using NodePtr = std::shared_ptr<Node>;

/// Work that no loop over tiles describes, such as a scan or a sort. It is a stage of its own.
struct Routine {
  std::string_view name;
  std::vector<ArrayType> results;
  /// Fills the results, which are allocated. Their bits may not depend on threads or the budget.
  std::function<void(std::span<const SourcePtr> operands, std::span<StoredArray* const> results)>
      run;
  /// Whether it has one result, writes each element once and reads none back, so that the elements
  /// can go straight to a file.
  bool streams = false;
  /// Whether, for these operands, `run` shares its work among ranks. If not, one rank runs it.
  std::function<bool(std::span<const SourcePtr> operands)> divides = {};
};

namespace op {

struct Leaf {
  SourcePtr source;
};

/// A kernel, element by element. The operands have its dtypes, and broadcast to the node's shape.
struct Map {
  std::string_view name;  ///< A ufunc's, mostly.
  Kernel kernel = nullptr;
  bool watches = false;           ///< Whether the kernel looks out for lost values.
  std::string_view part_of = {};  ///< The operation that a warning should name, if not this one.
  Span span = CurrentSpan::get();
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
  Span span = CurrentSpan::get();
};

struct Concatenate {
  int axis = 0;
};

/// The first operand, with a region replaced by the second.
struct Patch {
  Region region;
};

/// The operand, stored, for a reader that comes back to its elements.
struct Materialize {
  /// If set, the elements must be resident, and this is what a refusal blames.
  std::string_view in_memory_for = {};
  /// If set, it is stored only if so many reads at random would cost more than reading all of it.
  std::optional<Index> scattered_reads = {};
};

/// Computed region by region, as it is read, from the sources of the operands.
struct Derive {
  std::function<SourcePtr(const std::vector<SourcePtr>&)> open;
};

/// One of the results of a Routine on the operands.
struct Call {
  struct Shared {
    Routine routine;
    std::vector<std::weak_ptr<Node>> results;  ///< They all settle when one is needed.
    Span span = CurrentSpan::get();
  };
  std::shared_ptr<const Shared> shared;
};

}  // namespace op

/// A lazy array. Its type is complete from the start, and its value never changes.
class Node {
 public:
  using Operation = std::variant<op::Leaf, op::Map, op::View, op::Reshape, op::Reduce,
                                 op::Concatenate, op::Patch, op::Materialize, op::Derive, op::Call>;

  Node(ArrayType type, Operation operation, std::vector<NodePtr> operands);

  const ArrayType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int ndim() const { return type_.ndim(); }
  Index size() const { return type_.size(); }
  /// A negative axis counts from the end. Throws if there is no such axis.
  Index length(Index axis) const { return shape()[normalize_axis(axis, ndim())]; }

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

  /// What keeping the elements would have saved so far, in elements computed.
  Index work_spent() const { return work_spent_; }
  void spend(Index work) { work_spent_ += std::min(work, Index{1} << 32); }

  /// Null for the usual one; see placement.h.
  const Placement* placement() const { return placement_.get(); }
  void place(std::shared_ptr<const Placement> placement) { placement_ = std::move(placement); }

  /// Becomes a leaf over its computed elements, so that no later use computes them again.
  void become_leaf(SourcePtr result);

 private:
  void sum_weights();

  ArrayType type_;
  Operation operation_;
  std::vector<NodePtr> operands_;
  std::shared_ptr<const Placement> placement_;
  Index weight_ = 1;
  Index work_spent_ = 0;
};

/// Validates the type. An empty array is always a leaf, so nothing downstream meets an empty loop.
NodePtr make_node(ArrayType type, Node::Operation operation, std::vector<NodePtr> operands);

NodePtr make_leaf(SourcePtr source);

/// A node for each result.
std::vector<NodePtr> call_routine(Routine routine, const std::vector<NodePtr>& operands);

NodePtr materialized(const NodePtr& array, const op::Materialize& how = {});

}  // namespace ndc
