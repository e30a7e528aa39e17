#include "engine/algorithms/gather/advanced_indexing.h"

#include <algorithm>

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

const NodePtr* array_in(const Selector& selector) { return std::get_if<NodePtr>(&selector); }

template <class Kind>
bool is_basic(const Selector& selector) {
  return std::get_if<Kind>(std::get_if<Subscript>(&selector)) != nullptr;
}

bool is_mask(const Selector& selector) {
  return array_in(selector) != nullptr && (*array_in(selector))->dtype() == DType::boolean;
}

bool has_arrays(const std::vector<Selector>& selectors) {
  return std::any_of(selectors.begin(), selectors.end(), array_in);
}

std::vector<Subscript> basic_subscripts(const std::vector<Selector>& selectors) {
  std::vector<Subscript> subscripts;
  subscripts.reserve(selectors.size());
  for (const Selector& selector : selectors) subscripts.push_back(std::get<Subscript>(selector));
  return subscripts;
}

int axes_taken_by(const Selector& selector) {
  if (is_mask(selector)) return (*array_in(selector))->ndim();
  return is_basic<NewAxis>(selector) || is_basic<Ellipsis>(selector) ? 0 : 1;
}

void require_fitting_mask(const NodePtr& mask, const Shape& shape, int axis) {
  if (axis + mask->ndim() <= std::ssize(shape) &&
      std::equal(mask->shape().begin(), mask->shape().end(), shape.begin() + axis))
    return;
  throw index_error("a mask of shape {} does not fit an array of shape {}{}", mask->shape(), shape,
                    axis > 0 ? formatted(" at axis {}", axis) : "");
}

/// An index with arrays, as a basic index that keeps their axes whole, and then indices.
struct SplitIndex {
  std::vector<Subscript> subscripts;
  Indices indices;

  SplitIndex(const Shape& shape, const std::vector<Selector>& selectors) : shape_(shape) {
    int taken = 0;
    for (const Selector& selector : selectors) taken += axes_taken_by(selector);
    if (taken > std::ssize(shape))
      throw index_error("too many indices: {} for an array of shape {}", taken, shape);

    indices.are_local = true;
    int runs = 0;
    bool in_run = false;
    for (const Selector& selector : selectors) {
      // Beside an array, an integer is one too.
      const bool is_index = array_in(selector) != nullptr || is_basic<Index>(selector);
      runs += is_index && !in_run ? 1 : 0;
      in_run = is_index;
      is_index ? add_indices(selector)
               : add_basic(selector, static_cast<int>(shape.size()) - taken);
    }
    indices.place = runs == 1 ? indices.axes.front() : 0;
  }

  /// Keeps of each axis only what its indices span, if they are few. An assignment can then change
  /// that part in place.
  void narrow() {
    // Finding a span takes about as long as copying so many elements.
    constexpr Index elements_per_search = 16384;
    for (std::size_t number = 0; number < places_.size(); ++number) {
      NodePtr& positions = indices.positions[number];
      Subscript& kept = subscripts[places_[number]];
      if (!std::holds_alternative<Slice>(kept) || positions->size() == 0 ||
          element_count(shape_) < elements_per_search + 16 * positions->size())
        continue;
      const auto [low, high] = extremes_of(positions);
      const auto first = static_cast<Index>(integer_value(low));
      kept = Slice{first, static_cast<Index>(integer_value(high)) + 1};
      positions = positions - first;
    }
  }

 private:
  void add_basic(const Selector& selector, int spare_axes) {
    subscripts.push_back(std::get<Subscript>(selector));
    const int spanned = is_basic<Ellipsis>(selector) ? spare_axes : 1;
    view_axis_ += spanned;
    axis_ += is_basic<NewAxis>(selector) ? 0 : spanned;
    if (axis_ > std::ssize(shape_)) throw index_error("an index can have only one '...'");
  }

  void add_indices(const Selector& selector) {
    const NodePtr* given = array_in(selector);
    const NodePtr array =
        given ? *given
              : constant(Int128{std::get<Index>(std::get<Subscript>(selector))}, DType::int64);
    if (!is_mask(selector)) {
      indices.are_local = indices.are_local && array->size() == 1;
      return add_axis(Slice{}, checked_positions(array, axis_, shape_.at(axis_)));
    }
    if (array->ndim() == 0) return add_axis(NewAxis{}, flat_nonzero(array));
    require_fitting_mask(array, shape_, axis_);
    for (NodePtr& positions : nonzero(array)) add_axis(Slice{}, std::move(positions));
  }

  void add_axis(const Subscript& whole, NodePtr positions) {
    places_.push_back(subscripts.size());
    subscripts.push_back(whole);
    indices.axes.push_back(view_axis_++);
    indices.positions.push_back(std::move(positions));
    axis_ += std::holds_alternative<Slice>(whole) ? 1 : 0;
  }

  const Shape& shape_;
  std::vector<std::size_t> places_;  ///< Of the subscript for each of the indices.
  int axis_ = 0;
  int view_axis_ = 0;
};

/// The mask, if that is the whole index.
NodePtr lone_mask(const NodePtr& array, const std::vector<Selector>& selectors) {
  if (selectors.size() != 1 || !is_mask(selectors[0])) return nullptr;
  require_fitting_mask(*array_in(selectors[0]), array->shape(), 0);
  return *array_in(selectors[0]);
}

}  // namespace

NodePtr indexed(const NodePtr& array, const std::vector<Selector>& selectors) {
  if (!has_arrays(selectors)) return subscript(array, basic_subscripts(selectors));
  if (const NodePtr mask = lone_mask(array, selectors); mask && mask->ndim() == array->ndim())
    return selected(array, mask);
  const SplitIndex index(array->shape(), selectors);
  return gather(subscript(array, index.subscripts), index.indices);
}

NodePtr with_indexed(const NodePtr& array, const std::vector<Selector>& selectors,
                     const NodePtr& value) {
  if (!has_arrays(selectors)) return with_assigned(array, basic_subscripts(selectors), value);
  if (const NodePtr mask = lone_mask(array, selectors);
      mask && value->ndim() <= array->ndim() - mask->ndim()) {
    const Shape rest(array->shape().begin() + mask->ndim(), array->shape().end());
    return where(reshape(mask, followed_by(mask->shape(), Shape(rest.size(), 1))),
                 broadcast_to(cast(value, array->dtype()), rest), array);
  }
  SplitIndex index(array->shape(), selectors);
  index.narrow();
  return with_assigned(array, index.subscripts,
                       scatter_assigned(subscript(array, index.subscripts), index.indices, value));
}

NodePtr with_applied_at(const Ufunc& ufunc, const NodePtr& array,
                        const std::vector<Selector>& selectors,
                        const std::optional<Operand>& values) {
  if (!has_arrays(selectors)) {
    std::vector<Operand> operands(values ? 2 : 1, values.value_or(NodePtr()));
    operands[0] = indexed(array, selectors);
    return with_indexed(array, selectors, apply_ufunc(ufunc, operands));
  }
  SplitIndex index(array->shape(), selectors);
  index.narrow();
  return with_assigned(
      array, index.subscripts,
      scatter_combined(ufunc, subscript(array, index.subscripts), index.indices, values));
}

NodePtr checked_positions(const NodePtr& positions, int axis, Index length) {
  if (positions->size() == 0) return cast(positions, DType::int64);
  if (is_inexact(positions->dtype()))
    throw index_error("an index must be of integers or bools, but this is of {}",
                      positions->dtype())
        .hint("convert positions with astype(int), or make a mask by comparing, as in i == 1");
  const auto [low, high] = extremes_of(positions);
  require_in_bounds(integer_value(high), axis, length);
  require_in_bounds(integer_value(low), axis, length);
  const NodePtr wide = cast(positions, DType::int64);
  return integer_value(low) < 0 ? where(less(wide, 0), wide + length, wide) : wide;
}

std::pair<Number, Number> extremes_of(const NodePtr& array) {
  const std::array ends{reduce_min(array, {}), reduce_max(array, {})};
  exec::compute(ends);
  return {exec::read_number(ends[0]), exec::read_number(ends[1])};
}

Indices indices_along(const Shape& shape, int axis, const NodePtr& positions) {
  Indices indices{c_order(static_cast<int>(shape.size())), {}};
  for (const int next : indices.axes)
    indices.positions.push_back(next == axis ? positions : counting_along(next, shape));
  return indices;
}

}  // namespace ndc::algorithms
