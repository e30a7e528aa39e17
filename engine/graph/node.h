#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include "engine/base/settings.h"
#include "engine/base/span.h"
#include "engine/graph/index_map.h"
#include "engine/ops/reduction.h"
#include "engine/ops/scalars.h"

namespace ndc {
class StoredArray;
}  // namespace ndc

namespace ndc::graph {

class Node;
struct Placement;
using NodePtr = std::shared_ptr<Node>;

/// Work that no loop over tiles describes, such as a scan or a sort. It is a stage of its own.
struct Routine {
  using Operands = std::span<const SourcePtr>;

  std::string_view name;
  std::vector<ArrayType> results;
  /// Fills the results, which are allocated. Their bits may not depend on threads or the budget.
  std::function<void(Operands operands, std::span<StoredArray* const> results, const Settings&)>
      run;
  /// Whether it has one result, writes each element once and reads none back, so that the elements
  /// can go straight to a file.
  bool streams = false;
  /// Whether, for these operands, `run` hands all its work to the scheduler as tasks. If not, it
  /// runs locally.
  std::function<bool(Operands operands, const Settings&)> divides = {};
  /// If set, its one result is the product of two stacks of matrices, which a device can compute.
  /// The operands were cast from this dtype, and the result will be cast to it.
  std::optional<DType> product_dtype = {};
};

namespace op {

struct Leaf {
  SourcePtr source;
  bool is_iota = false;  ///< Its elements are 0, 1, 2 .. as int64, which a loop's index also gives.
};

/// A ufunc, element by element. The operands and the node have the dtypes of one of its kernels,
/// and the operands broadcast to the node's shape.
struct Map {
  const Ufunc* ufunc = nullptr;
  bool is_checked = false;        ///< Whether it must report overflow and other lost values.
  std::string_view part_of = {};  ///< The operation that a warning should name, if not this one.
  /// The last operand, if the program gave it as a plain real number.
  std::optional<double> plain_operand = {};
  Span span = CurrentSpan::get();

  Kernel kernel_in(const Loop& loop) const {
    return is_checked ? loop.checked_kernel : loop.kernel;
  }
  /// Turns what its kernel met into an Error or a warning.
  void report(Fault fault, DType result) const;
};

struct View {
  IndexMap map;
};

/// The same elements in C order.
struct Reshape {};

/// The node keeps the reduced axes, with length 1.
struct Reduce {
  Reduction reduction;
  Axes axes;  ///< Ascending.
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
  /// If set, the elements must be resident, and an error about memory names this work.
  std::string_view in_memory_for = {};
  /// If set, it is stored only if so many reads at random would cost more than reading all of it.
  std::optional<Index> scattered_reads = {};
};

/// Computed region by region, as it is read, from the sources of the operands.
struct Derive {
  std::function<SourcePtr(const std::vector<SourcePtr>&, const Settings&)> open;
  /// If set, the last axis runs over a window that slides along this axis of the only operand.
  std::optional<int> window_axis = {};
  /// If not empty, a region needs so many more positions of the first operand along each axis.
  Shape halo = {};
};

/// One of the results of a Routine on the operands.
struct Call {
  struct Shared {
    Routine routine;
    std::vector<std::weak_ptr<Node>> results;  ///< All are computed when one is needed.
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

  /// Lowers weight() for the nodes below that were materialised since this one was made, and for
  /// those that its ufuncs share.
  void reweigh();

  /// No node below it has ever been larger, in bytes.
  Index largest_below() const { return largest_below_; }

  /// Whether it is a step of a loop that waits to be computed with the next ones.
  bool is_deferred() const { return is_deferred_; }
  void set_deferred(bool is_deferred) { is_deferred_ = is_deferred; }

  /// What materialising the elements would have saved so far, in elements computed.
  Index work_spent() const { return work_spent_; }
  void spend(Index work) { work_spent_ += std::min(work, Index{1} << 32); }

  /// Null for the usual one; see placement.h.
  const Placement* placement() const { return placement_.get(); }
  void place(std::shared_ptr<const Placement> placement) { placement_ = std::move(placement); }

  /// Becomes a leaf over its computed elements, so that no later use computes them again.
  void become_leaf(SourcePtr result);

  /// Takes the operation of a node with the same type and elements, which a rewrite has made.
  void become(const NodePtr& equivalent, std::string_view rewrite);
  /// The name of the rewrite that gave it its operation, if one did.
  std::string_view rewritten_by() const { return rewritten_by_; }
  /// Notes that the rewrites are being tried on it, and gives whether they had been before.
  bool mark_as_rewritten() { return std::exchange(is_marked_, true); }

 private:
  friend void for_each_node(std::span<const NodePtr> roots,
                            const std::function<bool(const NodePtr&)>& visit);

  void sum_weights();
  void reweigh(std::unordered_set<const Node*>& done);

  ArrayType type_;
  Operation operation_;
  std::vector<NodePtr> operands_;
  std::shared_ptr<const Placement> placement_;
  Index weight_ = 1;
  Index work_spent_ = 0;
  std::string_view rewritten_by_;
  Index largest_below_ = 0;
  std::uint64_t last_walk_ = 0;  ///< The number of the for_each_node() that last came here.
  bool is_marked_ = false;
  bool is_deferred_ = false;
};

/// Validates the type. An empty array is always a leaf, so nothing downstream meets an empty loop.
NodePtr make_node(ArrayType type, Node::Operation operation, std::vector<NodePtr> operands);

/// While one lives, make_node() asks `evaluate` for the value of each new node with at most
/// `most_elements`. That gives null for one that should stay lazy.
struct EagerEvaluation {
  using Evaluate = NodePtr (*)(const ArrayType&, const Node::Operation&,
                               const std::vector<NodePtr>&);

  EagerEvaluation(Evaluate evaluate, Index most_elements);
  ~EagerEvaluation();
  EagerEvaluation(const EagerEvaluation&) = delete;
  EagerEvaluation& operator=(const EagerEvaluation&) = delete;

  /// Null unless one lives and gives a value.
  static NodePtr value_of(const ArrayType& type, const Node::Operation& operation,
                          const std::vector<NodePtr>& operands);

  /// 0 if none lives.
  static Index limit();

 private:
  Index outer_limit_;
};

NodePtr make_leaf(SourcePtr source);

/// Visits each node once, before its operands. It leaves out what is below one for which `visit`
/// gives false. `visit` may not start another such walk.
void for_each_node(std::span<const NodePtr> roots,
                   const std::function<bool(const NodePtr&)>& visit);

bool depends_on(const NodePtr& node, const NodePtr& other);

/// The operands of the node, and of the ufuncs that fuse with it, other than those ufuncs. It gives
/// each once, and counts the ufuncs.
std::pair<std::vector<NodePtr>, Index> inputs_of_ufuncs(const Node& node);

/// A node for each result.
std::vector<NodePtr> call_routine(Routine routine, const std::vector<NodePtr>& operands);

/// The same elements, which the plan computes once and stores.
NodePtr materialized(const NodePtr& array, const op::Materialize& how = {});

}  // namespace ndc::graph
