#include "engine/algorithms/scan/running_fold.h"

#include <cstring>

#include "engine/graph/reductions.h"

namespace ndc::algorithms {

RunningFold::RunningFold(const Ufunc& ufunc, DType dtype) {
  const bool widens = &ufunc == &ufunc_named("add") && is_inexact(dtype);
  const Loop& loop = folding_loop(ufunc, widens ? promote(dtype, DType::float64) : dtype, {});
  map_ = map_of(ufunc, loop);
  kernel_ = map_.kernel_in(loop);
  running_ = loop.running_kernel;
  dtype_ = loop.kernel_dtype(loop.output);
}

void RunningFold::run(const std::byte* x, std::byte* out, Index rows, Index row_bytes,
                      bool are_first, std::byte* last) const {
  const Index width = row_bytes / itemsize(dtype_);
  if (are_first) {
    std::memcpy(out, x, row_bytes);
  } else {
    combine(last, x, out, width);
  }
  if (running_ != nullptr && width < narrow) {
    const Fault fault = running_(x + row_bytes, out + row_bytes, (rows - 1) * width, width);
    if (map_.is_checked) report(fault);
  } else {
    for (Index row = row_bytes; row < rows * row_bytes; row += row_bytes)
      combine(out + row - row_bytes, x + row, out + row, width);
  }
  std::memcpy(last, out + (rows - 1) * row_bytes, row_bytes);
}

void RunningFold::combine(const std::byte* earlier, const std::byte* values, std::byte* out,
                          Index count) const {
  const std::array operands{earlier, values};
  report(kernel_(operands.data(), out, count));
}

void RunningFold::report(Fault fault) const {
  if (fault != Fault::none) map_.report(fault, dtype_);
}

}  // namespace ndc::algorithms
