#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

enum class Mode : std::uint8_t {
  constant,
  empty,
  edge,
  wrap,
  reflect,
  symmetric,
  linear_ramp,
  maximum,
  minimum,
  mean,
  median
};

/// One side of one axis.
struct Margin {
  int axis;
  bool is_after;
  Index width;
};

class Padder {
 public:
  explicit Padder(const Arguments& given)
      : given_(given),
        mode_(static_cast<Mode>(given.choice(
            "mode",
            "constant empty edge wrap reflect symmetric linear_ramp maximum minimum mean median"))),
        is_odd_(given.choice("reflect_type", "even odd") == 1),
        type_(given.array()->type()) {
    require_use("constant_values", mode_ == Mode::constant);
    require_use("end_values", mode_ == Mode::linear_ramp);
    require_use("reflect_type", mode_ == Mode::reflect || mode_ == Mode::symmetric);
    require_use("stat_length", mode_ >= Mode::maximum);
  }

  NodePtr padded() const {
    NodePtr array = given_.array();
    for (int axis = 0; axis < array->ndim(); ++axis) {
      std::vector<NodePtr> parts{array};
      for (const bool is_after : {false, true}) {
        Margin margin{axis, is_after, 0};
        margin.width = to_index(setting("pad_width", margin));
        if (margin.width < 0)
          throw given_.error("pad_width", "a width cannot be negative, but is {}", margin.width);
        if (margin.width == 0) continue;
        const NodePtr filling = broadcast_to(cast(filling_of(array, margin), type_.dtype),
                                             with_length(array->shape(), axis, margin.width));
        parts.insert(is_after ? parts.end() : parts.begin(), filling);
      }
      array = concatenate(std::move(parts), axis);
      exec::limit_growth(array);
    }
    return array;
  }

 private:
  void require_use(std::string_view parameter, bool is_used) const {
    if (!is_used && given_.find(parameter) != nullptr)
      throw given_.error(parameter, "{} means nothing to the mode '{}'", parameter,
                         to_string(given_["mode"]));
  }

  /// An argument that is one value, a pair for the two sides, or a pair for each axis.
  NodePtr setting(std::string_view parameter, const Margin& margin,
                  std::optional<DType> dtype = {}) const {
    return given_.get(parameter, [&](const Value& value) {
      return subscript(broadcast_to(to_array(value, dtype), {type_.ndim(), 2}),
                       {Index{margin.axis}, Index{margin.is_after}});
    });
  }

  NodePtr filling_of(const NodePtr& array, const Margin& margin) const {
    if (mode_ == Mode::constant || mode_ == Mode::empty)
      return setting("constant_values", margin, type_.dtype);
    const Index length = array->length(margin.axis);
    if (length == 0) throw Error("axis {} is empty, so only a constant can pad it", margin.axis);
    // Everything is worked out as if for the far side.
    const auto oriented = [&](const NodePtr& part) {
      return margin.is_after ? part : reversed_along(part, margin.axis);
    };
    return oriented(continuation(oriented(array), margin, length));
  }

  NodePtr continuation(const NodePtr& array, const Margin& margin, Index length) const {
    NodePtr edge = slice_along(array, margin.axis, -1);
    if (mode_ == Mode::edge) return edge;
    if (mode_ == Mode::wrap)
      return gather_nearby(array, margin.axis, counting(margin.width) % length);
    if (mode_ == Mode::reflect || mode_ == Mode::symmetric)
      return reflection(array, margin, length);
    if (mode_ == Mode::linear_ramp) {
      const DType dtype = inexact_dtype(type_.dtype);
      const NodePtr ramp =
          spaced_evenly(setting("end_values", margin, dtype),
                        cast(subscript_axis(edge, margin.axis, 0), dtype), margin.width, false);
      return move_axis(reversed_along(is_inexact(type_.dtype) ? ramp : each("floor", ramp), 0), 0,
                       margin.axis);
    }
    const Index counted_in =
        given_.has("stat_length") ? to_index(setting("stat_length", margin)) : length;
    if (counted_in < 1) throw given_.error("stat_length", "stat_length must be at least 1");
    constexpr std::array names{"max", "min", "mean", "median"};
    const Builtin& statistic =
        *find_function(names[static_cast<int>(mode_) - static_cast<int>(Mode::maximum)]);
    const NodePtr value =
        to_array(call(statistic, {{{}, slice_along(array, margin.axis, -counted_in)},
                                  {"axis", integer(margin.axis)},
                                  {"keepdims", boolean(true)}}));
    return value->dtype() == type_.dtype ? value : each("rint", value);
  }

  NodePtr reflection(const NodePtr& array, const Margin& margin, Index length) const {
    const Index repeated = mode_ == Mode::symmetric ? 1 : 0;
    const Index period = std::max<Index>(2 * (length - 1 + repeated), 1);
    const NodePtr positions = counting(margin.width) + length;
    const NodePtr phase = positions % period;
    const NodePtr is_forward = less(phase, length);
    NodePtr even =
        gather_nearby(array, margin.axis, where(is_forward, phase, period - repeated - phase));
    if (!is_odd_) return even;
    // Each whole period rises by twice the difference between the ends.
    const CurrentSpan wraps_on_the_way({});
    const auto stretched = [&](const NodePtr& row) {
      return along_axis(row, margin.axis, array->ndim());
    };
    const NodePtr last = slice_along(array, margin.axis, -1);
    const NodePtr rise = 2 * (last - slice_along(array, margin.axis, 0, 1)) *
                         cast(stretched(each("floor_divide", positions, period)), type_.dtype);
    return where(stretched(is_forward), even, 2 * last - even) + rise;
  }

  const Arguments& given_;
  Mode mode_;
  bool is_odd_;
  ArrayType type_;
};

}  // namespace

Builtins padding_functions() {
  return {
      {"pad",
       "array, pad_width, mode='constant', *, constant_values=0, end_values=0, "
       "reflect_type='even', stat_length=None",
       "Adds a border. The modes are constant, edge, wrap, reflect, symmetric, linear_ramp, "
       "maximum, minimum, mean, median and empty.",
       "pad([1, 2, 3], (2, 1), 'reflect')",
       [](const Arguments& given) { return Padder(given).padded(); }, Method::accumulate},
  };
}

}  // namespace ndc::library
