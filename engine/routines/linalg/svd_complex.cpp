#include "engine/routines/linalg/svd.h"

namespace ndc {

template std::vector<NodePtr> singular_factors_of<Complex128>(const NodePtr&, Vectors);

}  // namespace ndc
