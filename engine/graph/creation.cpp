#include "engine/graph/creation.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/storage/stored_array.h"
#include "engine/types/casting.h"

namespace ndc::graph {
namespace {

class GeneratedSource final : public Source {
 public:
  GeneratedSource(const ArrayType& type, std::string description,
                  std::function<void(const Interval&, std::byte*)> generate)
      : Source(type, {{0}, {1}, {1}}),
        description_(std::move(description)),
        generate_(std::move(generate)) {}

  void read(const Region& region, std::byte* out) const override { generate_(region[0], out); }
  bool is_generated() const override { return true; }
  std::string describe() const override { return description_; }

 private:
  std::string description_;
  std::function<void(const Interval&, std::byte*)> generate_;
};

Index count_steps(const Number& start, const Number& stop, const Number& step, bool exact) {
  if (!is_nonzero(step)) throw Error("the step of arange cannot be zero");
  if (exact) {
    const Int128 stride = integer_value(step);
    const Int128 distance = integer_value(stop) - integer_value(start);
    const Int128 count = (distance + stride + (stride > 0 ? -1 : 1)) / stride;
    if (count < Int128{1} << 62) return count > 0 ? static_cast<Index>(count) : 0;
  } else {
    const double distance = real_value(stop) - real_value(start);
    const double ratio = distance / real_value(step);
    if (ratio == 0) return distance != 0 && !std::signbit(ratio) ? 1 : 0;  // It may underflow.
    if (ratio < 0x1p62) return ratio > 0 ? static_cast<Index>(std::ceil(ratio)) : 0;
  }
  throw Error("this arange has no length that fits in 64 bits");
}

}  // namespace

NodePtr generated(std::string description, DType dtype, Index count,
                  std::function<void(const Interval&, std::byte*)> generate) {
  const ArrayType type{dtype, {count}};
  type.validate();
  if (count == 0) return zeros(type);
  return make_leaf(
      std::make_shared<GeneratedSource>(type, std::move(description), std::move(generate)));
}

void write_positions(const Interval& positions, std::byte* out) {
  auto* values = reinterpret_cast<Index*>(out);
  const auto [start, length, step] = positions;
  for (Index index = 0; index < length; ++index) values[index] = start + index * step;
}

NodePtr counting(Index count) {
  NodePtr array = generated(formatted("arange({})", count), DType::int64, count, write_positions);
  if (count == 0) return array;
  return make_node(array->type(), op::Leaf{array->as<op::Leaf>()->source, true}, {});
}

NodePtr counting_along(int axis, const Shape& shape) {
  return along_axis(counting(shape[axis]), axis, static_cast<int>(shape.size()));
}

NodePtr full(const ArrayType& type, const Number& value) {
  type.validate();
  return broadcast_to(constant(value, type.dtype), type.shape);
}

NodePtr zeros(const ArrayType& type) { return full(type, false); }

NodePtr identity_matrix(Index size, DType dtype) {
  return cast(equal(counting_along(0, {size, size}), counting(size)), dtype);
}

NodePtr index_array(const std::vector<Index>& values) {
  const auto array = StoredArray::in_memory({DType::int64, {std::ssize(values)}});
  std::copy(values.begin(), values.end(), reinterpret_cast<Index*>(array->data()));
  return make_leaf(array);
}

NodePtr arange(const Number& start, const Number& stop, const Number& step,
               std::optional<DType> dtype) {
  DType natural = DType::int64;
  bool exact = true;
  for (const Number& number : {start, stop, step}) {
    if (is_complex(default_dtype(number))) throw Error("arange needs real numbers");
    natural = promote(natural, default_dtype(number));
    exact = exact && is_integral(default_dtype(number)) && std::fabs(real_value(number)) < 0x1p100;
  }
  const DType result = dtype.value_or(natural);
  const ArrayType positions{DType::int64, {count_steps(start, stop, step, exact)}};
  positions.validate();
  if (result == DType::boolean && positions.size() > 2) {
    throw Error("an arange of bool can have at most 2 elements");
  }
  // Positions are worked out modulo 2**64. Only a narrower dtype can tell that it wrapped.
  const Span span = CurrentSpan::get();
  const CurrentSpan wraps_on_purpose({});
  NodePtr values = counting(positions.size());
  if (positions.size() == 0) return cast(values, result);
  if (positions.size() == 1) return reshape(constant(start, result), {1});

  // NumPy stores the first two elements, and takes the step from their difference.
  const Number first = rounded_to(start, result);
  const Number second = rounded_to(exact ? Number(integer_value(start) + integer_value(step))
                                         : Number(real_value(start) + real_value(step)),
                                   result);
  const auto wrapped = [](Int128 value) { return Number(Int128{static_cast<Index>(value)}); };
  const bool real = is_inexact(result);
  const Number offset = real ? real_value(first) : wrapped(integer_value(first));
  const Number scale = real ? real_value(second) - real_value(first)
                            : wrapped(integer_value(second) - integer_value(first));
  if (real) values = cast(values, computed_as(real_part_of(result)));
  if (real_value(scale) != 1) values = apply_ufunc("multiply", {values, scale});
  if (real_value(offset) != 0 || real_value(scale) < 0)
    values = apply_ufunc("add", {values, offset});
  const CurrentSpan checked(result == widest_of_kind(result) || result == DType::complex64 ? Span()
                                                                                           : span);
  return cast(values, result, "arange");
}

}  // namespace ndc::graph
