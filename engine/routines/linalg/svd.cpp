#include "engine/routines/linalg/svd.h"

#include "engine/graph/formula.h"

namespace ndc {

std::vector<NodePtr> singular_factors(const NodePtr& matrix, Vectors vectors) {
  return (is_complex(matrix->dtype())
              ? singular_factors_of<Complex128>
              : singular_factors_of<double>)(in_double_precision(matrix), vectors);
}

}  // namespace ndc
