#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The full convolution along `axes`, by Fourier transforms. The other axes broadcast. Both arrays
/// have one dtype, of single or double precision, and one number of axes, and neither is empty. An
/// array that is much longer than the other streams, by overlap-save.
NodePtr fft_convolution(NodePtr x, NodePtr weights, const Axes& axes);

}  // namespace ndc::algorithms
