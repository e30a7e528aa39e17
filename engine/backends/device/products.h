#pragma once

#include "engine/backends/device/pass.h"
#include "engine/backends/device/source/kernel_text.h"

// A matrix product is a sum of products over the axes (stack.., rows, columns, depth). It runs as
// any reduction does, except that large ones are given to the driver's BLAS.

namespace ndc::device {

/// The operands have the same stack, and the same dtype as the result. See MatrixProducts for
/// `is_for_float16`.
void run_matrix_product(Device& device, const SourcePtr& left, const SourcePtr& right,
                        bool is_for_float16, const Target& target, const Settings& settings);

/// `loop` has the dtype of the product, and the lengths of those axes.
bool suits_blas(Device& device, const ArrayType& loop);

/// The largest part of a block whose `fullness` is at most 1, with sides as near to equal as can
/// be.
Shape product_block(Shape block, bool uses_blas,
                    const std::function<double(const Shape&)>& fullness);

/// Queues one batch.
void multiply(Device& device, const Binding& batch, bool adds_to_result, bool is_for_float16);

}  // namespace ndc::device
