#include "engine/algorithms/linalg/products.h"
#include "engine/backends/device/products.h"
#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/transfer.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "tests/unit/device_support.h"

#include <map>

namespace ndc::testing {
namespace {

/// OpenCL, with a BLAS that insists on its contract, and with memory that others may have taken.
class StandInDriver final : public device::Driver {
 public:
  using Handle = device::Handle;
  using End = device::Fence;

  static inline Index free_bytes = 0;
  static inline Index products = 0;
  static inline Index refusals = 0;

  explicit StandInDriver(int number) : real_(device::opencl_platform.open(number)) {}

  Handle allocate_on_device(Index bytes) override {
    if (bytes > free_bytes) return ++refusals, 0;
    const Handle memory = real_->allocate_on_device(bytes);
    free_bytes -= sizes_[memory] = bytes;
    return memory;
  }
  void release_on_device(Handle memory) override {
    free_bytes += sizes_.extract(memory).mapped();
    real_->release_on_device(memory);
  }

  bool has_blas() override { return true; }

  End multiply(const device::MatrixProducts& given, Fences after) override {
    for (const End& event : after) wait(event);
    const std::vector<double> left = elements_of(given.left, given.rows, given.depth);
    const std::vector<double> right = elements_of(given.right, given.depth, given.columns);
    std::vector<double> result = elements_of(given.result, given.rows, given.columns);
    REQUIRE(given.result.column_stride == 1);
    Shape at(4);
    do {
      const auto place = [&](const device::MatrixProducts::Matrices& of, Index row, Index column) {
        return of.offset + at[0] * of.stride + row * of.row_stride + column * of.column_stride;
      };
      double& sum = result.at(place(given.result, at[1], at[2]));
      if (at[3] == 0 && !given.adds_to_result) sum = 0;
      sum += left.at(place(given.left, at[1], at[3])) * right.at(place(given.right, at[3], at[2]));
    } while (advance(at, {given.count, given.rows, given.columns, given.depth}));
    ++products;
    End end = upload(given.result.memory, 0, std::as_bytes(std::span(result)), {});
    wait(end);
    return end;
  }

  std::byte* allocate(Index size, Index alignment) override {
    return real_->allocate(size, alignment);
  }
  void release(std::byte* data, Index size) override { real_->release(data, size); }
  Compiled compile(const std::string& source) override { return real_->compile(source); }
  Handle load(const std::string& binary) override { return real_->load(binary); }
  End upload(Handle memory, Index offset, std::span<const std::byte> data, Fences after) override {
    return real_->upload(memory, offset, data, after);
  }
  End download(Handle memory, Index offset, std::span<std::byte> data, Fences after) override {
    return real_->download(memory, offset, data, after);
  }
  End launch(Handle kernel, Index groups, std::span<std::uint64_t> arguments,
             Fences after) override {
    return real_->launch(kernel, groups, arguments, after);
  }
  void wait(const End& event) override { real_->wait(event); }

 private:
  std::vector<double> elements_of(const device::MatrixProducts::Matrices& of, Index rows,
                                  Index columns) {
    REQUIRE((of.column_stride == 1 ? of.row_stride >= columns
                                   : of.row_stride == 1 && of.column_stride >= rows));
    REQUIRE(of.stride >= 0);
    std::vector<double> all(sizes_.at(of.memory) / sizeof(double));
    wait(download(of.memory, 0, std::as_writable_bytes(std::span(all)), {}));
    return all;
  }

  std::shared_ptr<device::Driver> real_;
  std::map<Handle, Index> sizes_;
};

/// Small whole numbers, so that any order of adding gives the same, as one of several views.
NodePtr random_matrices(Random& random, const Shape& stack, Index rows, Index columns) {
  Shape shape = followed_by(stack, {rows, columns});
  for (std::size_t axis = 0; axis < stack.size(); ++axis)
    shape[axis] = random.one_of<Index>({1, stack[axis]});
  const bool is_transposed = random.between(0, 1) == 1;
  if (is_transposed) std::swap(shape[stack.size()], shape.back());
  const auto array = StoredArray::in_memory({DType::float64, shape});
  std::generate_n(reinterpret_cast<double*>(array->data()), element_count(shape),
                  [&] { return random.between(-9, 9); });
  const int ndim = static_cast<int>(shape.size());
  IndexMap map = broadcast_map(shape, ndim);
  if (random.between(0, 3) == 0)
    map.back() = AxisMap::along(ndim - 1, shape.back(), shape.back() - 1, -1);
  for (AxisMap& entry : std::span(map).last(is_transposed ? 2 : 0))
    if (entry.axis != AxisMap::fixed) entry.axis = 2 * ndim - 3 - entry.axis;
  return view(make_leaf(array), followed_by(stack, {rows, columns}), map);
}

TEST_CASE("products go to BLAS in blocks that shrink when memory is short" *
          doctest::test_suite("device")) {
  const device::Platform platform{"opencl", nullptr,
                                  [](int number) -> std::shared_ptr<device::Driver> {
                                    return std::make_shared<StandInDriver>(number);
                                  }};
  device::ChosenDevice chosen = device::choose_device("opencl");
  chosen.platform = &platform;
  // As in the program, it is never destroyed.
  static auto& device = *new device::Device(chosen);
  device.limit_memory(settings());
  StandInDriver::free_bytes = 300 * kibibyte;
  Random random(7);
  for (int trial = 0; trial < 12; ++trial) {
    const Shape stack = trial < 3 ? Shape() : random.one_of<Shape>({{}, {}, {3}, {2, 3}});
    const Index depth = trial == 0 ? 17000 : trial == 1 ? 1 : random.between(100, 200);
    const Index side = trial == 0 ? 8 : trial == 1 ? 520 : random.between(60, 90);
    const NodePtr left = random_matrices(random, stack, side, depth);
    const NodePtr right = random_matrices(random, stack, depth, side + 3);
    const NodePtr wanted = algorithms::matmul(left, right);
    const auto result = StoredArray::in_memory(wanted->type());
    // Every other element of a box, as when a slice is assigned to.
    const Shape& shape = wanted->shape();
    const bool has_gaps = trial == 2;
    device::DeviceBox gaps;
    if (has_gaps) {
      gaps = device::allocate_box(device, {DType::float64, followed_by(shape, {2})},
                                  c_order(wanted->ndim() + 1));
      gaps.strides.pop_back();
    }
    device::run_matrix_product(device, streamed_source(left), streamed_source(right), false,
                               {has_gaps ? nullptr : result.get(), gaps}, settings());
    if (has_gaps) device::download(device, gaps, whole_region(shape), *result, settings());
    INFO(trial);
    CHECK((bytes_of(make_leaf(result)) == bytes_of(wanted)));
  }
  device.finish();
  device.staging() = {};
  CHECK(StandInDriver::products > 12);
  CHECK(StandInDriver::refusals > 0);
}

}  // namespace

}  // namespace ndc::testing
