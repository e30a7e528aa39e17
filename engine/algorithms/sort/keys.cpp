#include "engine/algorithms/sort/keys.h"

#include "engine/backends/cpu/kernel_set.h"

namespace ndc {
namespace {

NodePtr keys_of(const NodePtr& array, bool equals_share_keys) {
  const DType dtype =
      find_dtype(NumberKind::unsigned_integer, std::max<Index>(itemsize(array->dtype()), 2))
          .value();
  if (dtype == array->dtype()) return array;
  return make_node({dtype, array->shape()},
                   op::Map{"sort_key", kernels().to_keys(array->dtype(), equals_share_keys)},
                   {array});
}

}  // namespace

NodePtr reversible_keys(const NodePtr& array) { return keys_of(array, false); }

NodePtr ranking_keys(const NodePtr& array) { return keys_of(array, true); }

void restore_from_keys(DType dtype, const std::byte* keys, std::byte* out, Index count) {
  kernels().from_keys(dtype)(&keys, out, count);
}

}  // namespace ndc
