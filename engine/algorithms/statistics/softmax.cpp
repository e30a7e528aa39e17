#include "engine/algorithms/statistics/softmax.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/algorithms/lanes.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

/// The block kernels of the steps, which work on a row while it is in the L1 cache.
template <class T>
class SoftmaxKernels {
 public:
  void run(const T* x, T* out, T* spare, Index length) const {
    fill(spare, length, folded(maximum_, x, spare, length));
    apply(subtract_, x, spare, out, length);
    apply(exp_, out, out, out, length);
    fill(spare, length, folded(add_, out, spare, length));
    apply(divide_, out, spare, out, length);
  }

 private:
  static Kernel kernel_of(std::string_view name) {
    const Ufunc& ufunc = ufunc_named(name);
    return loop_with(ufunc, std::vector(ufunc.arity, dtype_of<T>), dtype_of<T>).kernel;
  }

  static void apply(Kernel kernel, const T* x, const T* y, T* out, Index count) {
    const std::array operands{reinterpret_cast<const std::byte*>(x),
                              reinterpret_cast<const std::byte*>(y)};
    kernel(operands.data(), reinterpret_cast<std::byte*>(out), count);
  }

  /// Copies of whole vectors are several times as fast as a loop over elements at -O2.
  static void fill(T* out, Index count, T value) {
    std::array<T, 32> values;
    values.fill(value);
    Index done = 0;
    for (; done + std::ssize(values) <= count; done += std::ssize(values))
      std::memcpy(out + done, values.data(), sizeof values);
    std::fill(out + done, out + count, value);
  }

  /// It folds the end onto the start, so a sum is pairwise. The first fold leaves a power of two,
  /// since a kernel is slow on elements that do not fill a vector.
  static T folded(Kernel kernel, const T* x, T* spare, Index length) {
    auto kept = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(length)) / 2);
    if (kept > 0) std::copy(x + length - kept, x + kept, spare + length - kept);
    for (; kept > 0; length = kept, kept /= 2, x = spare)
      apply(kernel, x, x + kept, spare, length - kept);
    return x[0];
  }

  Kernel maximum_ = kernel_of("maximum");
  Kernel subtract_ = kernel_of("subtract");
  Kernel exp_ = kernel_of("exp");
  Kernel add_ = kernel_of("add");
  Kernel divide_ = kernel_of("divide");
};

}  // namespace

NodePtr softmax_of_rows(const NodePtr& array) {
  const ArrayType row{array->dtype(), {array->length(-1)}};
  return visit_type(Types<float, double>{}, row.dtype, [&]<class T>() {
    const auto run = [row, kernels = SoftmaxKernels<T>()](const LaneBatch& batch) {
      ScratchFrame frame;
      auto* const spare = reinterpret_cast<T*>(frame.take(row.nbytes()));
      for (Index lane = 0; lane < batch.count; ++lane)
        kernels.run(batch.operands[0].at<T>(lane), batch.results[0].at<T>(lane), spare,
                    row.shape[0]);
    };
    return map_rows_lazily(array, {"softmax", {row}, row.nbytes(), run});
  });
}

}  // namespace ndc::algorithms
