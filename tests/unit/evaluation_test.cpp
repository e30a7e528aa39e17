#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/storage/stored_array.h"
#include "tests/unit/reference_array.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

using Values = std::vector<double>;

/// A lazy array and what it should hold. All values are small whole numbers, so sums are exact.
struct Twin {
  NodePtr lazy;
  ReferenceArray wanted;
};

class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {}

  Twin build() {
    Twin twin = input(random_.shape(4, 9));
    for (Index steps = random_.between(1, 9); steps > 0; --steps) {
      const auto step =
          random_.one_of({&RandomProgram::combine, &RandomProgram::slice, &RandomProgram::turn,
                          &RandomProgram::regroup, &RandomProgram::reduce, &RandomProgram::patch,
                          &RandomProgram::append});
      const Twin next = (this->*step)(twin);
      twin = next.lazy->shape() != twin.lazy->shape() && is_broadcast_of(twin, next) &&
                     random_.between(0, 1) == 0
                 ? difference(twin, next)
                 : next;
    }
    return twin;
  }

 private:
  static bool is_broadcast_of(const Twin& large, const Twin& small) {
    return std::equal(large.wanted.shape.begin(), large.wanted.shape.end(),
                      small.wanted.shape.begin(), small.wanted.shape.end(),
                      [](Index full, Index own) { return own == full || own == 1; });
  }

  static Twin difference(const Twin& left, const Twin& right) {
    return {apply_ufunc("subtract", {left.lazy, right.lazy}),
            ReferenceArray::generate(left.wanted.shape, [&](const Shape& position) {
              return left.wanted.at(position) - right.wanted.at(position);
            })};
  }

  Twin input(const Shape& shape) {
    const auto wanted = ReferenceArray::generate(
        shape, [&](const Shape&) { return static_cast<double>(random_.between(-3, 3)); });
    const DType dtype = random_.one_of({DType::int8, DType::int64, DType::float32, DType::float64});
    const auto stored = StoredArray::in_memory({dtype, shape});
    for (std::size_t index = 0; index < wanted.values.size(); ++index) {
      store_number(wanted.values[index], dtype, stored->data() + index * itemsize(dtype));
    }
    return {cast(make_leaf(stored), DType::float64), wanted};
  }

  int axis_of(const Twin& twin) {
    return static_cast<int>(random_.between(0, twin.lazy->ndim() - 1));
  }

  Slice slice_of(Index length) {
    return {random_.between(0, length - 1), {}, random_.one_of<Index>({1, 1, 2, 3, -1, -2})};
  }

  Twin combine(const Twin& twin) {
    Shape shape(twin.wanted.shape.begin() + axis_of(twin), twin.wanted.shape.end());
    for (Index& length : shape) length = random_.between(0, 2) == 0 ? 1 : length;
    return difference(twin, input(shape));
  }

  Twin slice(const Twin& twin) {
    const int axis = axis_of(twin);
    const Slice slice = slice_of(twin.wanted.shape[axis]);
    const Interval chosen = slice.within(twin.wanted.shape[axis]);
    Shape shape = twin.wanted.shape;
    shape[axis] = chosen.count;
    return {subscript_axis(twin.lazy, axis, slice),
            ReferenceArray::generate(shape, [&](Shape position) {
              position[axis] = chosen.start + position[axis] * chosen.step;
              return twin.wanted.at(position);
            })};
  }

  Twin turn(const Twin& twin) {
    const Axes order = random_.permutation(twin.lazy->ndim());
    return {
        transpose(twin.lazy, {order.begin(), order.end()}),
        ReferenceArray::generate(permuted(twin.wanted.shape, order), [&](const Shape& position) {
          Shape before(position.size());
          for (std::size_t axis = 0; axis < order.size(); ++axis)
            before[order[axis]] = position[axis];
          return twin.wanted.at(before);
        })};
  }

  Twin regroup(const Twin& twin) {
    Shape shape{twin.lazy->size()};
    for (int tries = 0; tries < 3; ++tries) {
      const Index factor = random_.between(2, 6);
      if (shape[0] % factor != 0) continue;
      shape[0] /= factor;
      shape.push_back(factor);
    }
    return {reshape(twin.lazy, shape), {shape, twin.wanted.values}};
  }

  Twin reduce(const Twin& twin) {
    Axes axes = random_.permutation(twin.lazy->ndim());
    axes.resize(random_.between(1, std::max<Index>(std::ssize(axes) - random_.between(0, 1), 1)));
    const ReduceOptions options{.axes = Shape(axes.begin(), axes.end()), .keepdims = true};
    const auto by = [&](auto reduction, const std::function<double(const Values&)>& fold) {
      return Twin{cast(reduction(twin.lazy, options), DType::float64),
                  twin.wanted.reduced(axes, fold)};
    };
    switch (random_.between(0, 2)) {
      case 0:
        return by(reduce_sum,
                  [](const Values& all) { return std::accumulate(all.begin(), all.end(), 0.0); });
      case 1:
        return by(reduce_min,
                  [](const Values& all) { return *std::min_element(all.begin(), all.end()); });
      default:
        return by(reduce_argmax, [](const Values& all) {
          return static_cast<double>(std::max_element(all.begin(), all.end()) - all.begin());
        });
    }
  }

  Twin patch(const Twin& twin) {
    std::vector<Subscript> subscripts;
    Region region;
    for (const Index length : twin.wanted.shape) {
      const Slice slice = slice_of(length);
      subscripts.emplace_back(slice);
      region.push_back(slice.within(length));
    }
    const Twin part = input(shape_of(region));
    Twin result{with_assigned(twin.lazy, subscripts, part.lazy), twin.wanted};
    Shape position(region.size());
    do {
      Shape target;
      for (const Interval& range : region)
        target.push_back(range.start + position[target.size()] * range.step);
      result.wanted.values[result.wanted.offset_of(target)] = part.wanted.at(position);
    } while (advance(position, part.wanted.shape));
    return result;
  }

  Twin append(const Twin& twin) {
    const int axis = axis_of(twin);
    const Index split = twin.wanted.shape[axis];
    Shape shape = twin.wanted.shape;
    shape[axis] = random_.between(1, 3);
    const Twin tail = input(shape);
    shape[axis] += split;
    return {concatenate({twin.lazy, tail.lazy}, axis),
            ReferenceArray::generate(shape, [&](Shape position) {
              if (position[axis] < split) return twin.wanted.at(position);
              position[axis] -= split;
              return tail.wanted.at(position);
            })};
  }

  Random random_;
};

NodePtr noise(const Shape& shape, DType dtype) {
  const NodePtr counter = arange(Int128{0}, Int128{element_count(shape)}, Int128{1}, {});
  return reshape(cast(apply_ufunc("sin", {counter}), dtype), shape);
}

NodePtr zscore(const NodePtr& x, Index axis) {
  const ReduceOptions options{.axes = Shape{axis}, .keepdims = true};
  return apply_ufunc(
      "divide", {apply_ufunc("subtract", {x, reduce_mean(x, options)}), reduce_std(x, options)});
}

TEST_CASE("random programs agree with a plain evaluation, whatever the tiles, threads and budget") {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const ChangedSettings changed({.threads = static_cast<int>(random.between(1, 3)),
                                   .memory = random.one_of<Index>({1, 256 * mebibyte}),
                                   .block_elements = random.one_of<Index>({1, 5, 16, 1024}),
                                   .tile_bytes = random.one_of<Index>({64, 500, 4096, mebibyte})});
    const Twin twin = RandomProgram(seed).build();
    REQUIRE(twin.lazy->shape() == twin.wanted.shape);
    Values got;
    if (seed % 2 == 0) {
      for (const Number& number : read_numbers(twin.lazy)) got.push_back(real_value(number));
    } else {
      got.resize(twin.lazy->size());
      bytes_of(twin.lazy).copy(reinterpret_cast<char*>(got.data()), got.size() * sizeof(double));
    }
    REQUIRE(got == twin.wanted.values);
  }
}

TEST_CASE("results have the same bits for any threads and budget") {
  for (const Shape& shape : {Shape{3001, 37}, Shape{3, 40000}, Shape{50000, 2}}) {
    for (const Index axis : {0, 1}) {
      const auto bits = [&](int threads, Index memory) {
        const ChangedSettings changed(
            {.threads = threads, .memory = memory, .tile_bytes = 16 * kibibyte});
        return bytes_of(zscore(noise(shape, DType::float64), axis));
      };
      const std::string alone = bits(1, 256 * mebibyte);
      CHECK((bits(4, 256 * mebibyte) == alone));
      CHECK((bits(3, 200 * kibibyte) == alone));
    }
  }
}

TEST_CASE("buffers stay within a budget that is smaller than every array on the way") {
  constexpr Index budget = 8 * mebibyte;
  const ChangedSettings changed({.threads = 16, .memory = budget});
  for (const Shape& shape : {Shape{4000, 2000}, Shape{100, 80000}, Shape{2, 4000000}}) {
    take_buffer_peak();
    const NodePtr transposed =
        reshape(transpose(zscore(noise(shape, DType::float32), 0)), {-1, 1000});
    const NodePtr squares = reduce_mean(apply_ufunc("square", {transposed}), {});
    CHECK(real_value(read_numbers(squares)[0]) == doctest::Approx(1));
    CHECK(take_buffer_peak() <= budget);
  }
}

TEST_CASE("a step of a stencil does not compute the steps before it again") {
  NodePtr array = noise({100}, DType::float64);
  for (int step = 0; step < 5; ++step) {
    const NodePtr sum =
        apply_ufunc("add", {subscript(array, {Slice{2}}), subscript(array, {Slice{0, -2}})});
    array = with_assigned(array, {Slice{1, -1}}, sum);
    limit_growth(array);
    CHECK_FALSE(array->operands().at(0)->as<op::Patch>());
  }
}

TEST_CASE("a join of many computed columns reads each in a few long runs") {
  constexpr Index rows = 1000;
  constexpr Index columns = 2000;
  std::atomic<Index> reads = 0;
  std::vector<NodePtr> parts;
  for (Index column = 0; column < columns; ++column) {
    const auto read = [&reads, column](const Region& region, std::byte* out) {
      ++reads;
      std::fill_n(reinterpret_cast<Index*>(out), region[0].count, column);
    };
    parts.push_back(make_leaf(
        function_source({DType::int64, {rows, 1}}, {{0, 1}, {1, 1}, {1, 1}}, {}, "column", read)));
  }
  const NodePtr joined = concatenate(parts, 1);
  compute({&joined, 1});
  CHECK(reads <= 4 * columns);
  const std::string bytes = bytes_of(joined);
  for (const Index column : {Index{0}, Index{511}, Index{512}, columns - 1}) {
    Index last = -1;
    std::memcpy(&last, &bytes[((rows - 1) * columns + column) * sizeof last], sizeof last);
    CHECK(last == column);
  }
}

TEST_CASE("float sums are as good as the dtype allows, along every axis") {
  CHECK(outcome_of("mean(full((10 ** 6, 2), 0.1, float32), axis=0)") == "0.1\n0.1");
  CHECK(outcome_of("sum(full((2, 10 ** 6), 0.1), axis=1)") == "100000.0\n100000.0");
  CHECK(outcome_of("sum(full((10 ** 6, 3), 0.1), axis=0)[0]") == "100000.0");
  CHECK(outcome_of("std(float32(4096 + arange(10 ** 6) % 2))") == "0.5");
}

}  // namespace
}  // namespace ndc::testing
