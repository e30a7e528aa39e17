#include "engine/backends/cpu/kernels/fold_columns.h"

namespace ndc::cpu::NDC_ISA {
namespace {

/// The state is one element, and a binary kernel combines whole rows of them.
struct CombinedRows {
  Kernel combine;
  Index input_size;
  Index state_size;
  Index lanes;

  explicit CombinedRows(const Reducer& reducer)
      : combine(reducer.combine),
        input_size(reducer.plane_itemsize),
        state_size(input_size),
        lanes(4096 / input_size) {}

  void add_rows(States states, Index seen, const std::byte* data, Index rows, Index width) const {
    const Index row_bytes = width * input_size;
    if (seen == 0) std::memcpy(states.data, data, row_bytes);
    for (Index row = seen == 0 ? 1 : 0; row < rows; ++row) {
      const std::array<const std::byte*, 2> operands{states.data, data + row * row_bytes};
      combine(operands.data(), states.data, width);
    }
  }

  void merge(States states, Index seen, States later, Index /*later_seen*/, Index width) const {
    add_rows(states, seen, later.data, 1, width);
  }

  void finish(States states, std::byte* out, Index width) const {
    std::memcpy(out, states.data, width * state_size);
  }
};

}  // namespace

Reducer kernel_reducer(DType dtype, Kernel combine) {
  return ColumnReducer<CombinedRows>::make(dtype, 1, combine);
}

}  // namespace ndc::cpu::NDC_ISA
