#pragma once

#include "engine/core/interrupt.h"

// Eigen has no way to cancel a decomposition, but it asserts something for every block that it
// touches. The build puts this before each file of the folder, and so before Eigen's headers.
#define eigen_assert(condition) ndc::throw_if_interrupted()
