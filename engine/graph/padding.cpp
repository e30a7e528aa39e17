#include "engine/graph/padding.h"

#include "engine/graph/creation.h"
#include "engine/graph/views.h"

namespace ndc::graph {

NodePtr zero_padded(const NodePtr& array, int axis, Index before, Index after) {
  const auto margin = [&](Index width) {
    return zeros({array->dtype(), with_length(array->shape(), axis, width)});
  };
  return concatenate({margin(before), array, margin(after)}, axis);
}

}  // namespace ndc::graph
