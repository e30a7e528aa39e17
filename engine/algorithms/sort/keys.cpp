#include "engine/algorithms/sort/keys.h"

#include "engine/algorithms/sort/text_ranks.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {
namespace {

NodePtr keys_of(const NodePtr& array, std::string_view ufunc) {
  const bool is_key =
      kind_of(array->dtype()) == DTypeKind::unsigned_integer && array->dtype() != DType::uint8;
  return is_key ? array : each(ufunc, array);
}

}  // namespace

NodePtr reversible_keys(const NodePtr& array) { return keys_of(array, "sort_key"); }

NodePtr ranking_keys(const NodePtr& array) {
  return keys_of(is_text(array->dtype()) ? RankedText(array).ranks : array, "rank_key");
}

void restore_from_keys(DType dtype, const std::byte* keys, std::byte* out, Index count) {
  cpu::kernels().from_keys(dtype)(&keys, out, count);
}

}  // namespace ndc::algorithms
