#pragma once

#include <string_view>

#include "engine/base/interrupt.h"

// Eigen has no way to cancel a decomposition, but each of its steps passes some assertion. Testing
// for Ctrl-C in all of them would double the time, so only those before a whole product, update or
// rotation do. The build puts this before each file of the folder, and so before Eigen's headers.

namespace ndc::algorithms {

consteval bool asserts_once_a_step(std::string_view file) {
  return file.ends_with("/GeneralBlockPanelKernel.h") || file.ends_with("/GeneralMatrixVector.h") ||
         file.ends_with("/SelfadjointMatrixVector.h") || file.ends_with("/Product.h") ||
         file.ends_with("/Jacobi.h");
}

}  // namespace ndc::algorithms

#define eigen_assert(condition) \
  (ndc::algorithms::asserts_once_a_step(__FILE__) ? ndc::throw_if_interrupted() : void())
