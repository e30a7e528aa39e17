#pragma once

#include <functional>

#include "engine/storage/source.h"
#include "engine/types/element_types.h"

// Arrays as their elements in C order, as a reshape sees them and most formats store them.

namespace ndc {

/// Calls `visit` with the few boxes that, one after another, make up `count` elements from `first`.
void for_each_box(const Shape& shape, Index first, Index count,
                  const std::function<void(const Region&)>& visit);

/// Reads a region densely in C order, whatever the source's own order.
void read_in_c_order(const Source& source, const Region& region, std::byte* out);

/// Reads `count` elements from position `first`.
void read_run(const Source& source, Index first, Index count, std::byte* out);

/// The integers, float32 and float64, which C++ has types for.
using OrdinaryReals = Join<Integers, Types<float, double>>;
bool is_ordinary_real(DType dtype);

/// As read_run(), for such a dtype or bool. On x86-64 and arm64, a long double holds each exactly.
std::vector<long double> read_exactly(const Source& source, Index first, Index count);

/// Writes `count` elements, which may be none, from position `first` of an array of that type.
void write_run(Sink& sink, const ArrayType& type, Index first, Index count, const std::byte* data);

/// Calls `visit(first, count)` for consecutive runs that cover `total` items. Meanwhile the chunks
/// that one run decodes are kept for the next.
void for_each_run(Index total, Index bytes_per_item,
                  const std::function<void(Index, Index)>& visit);

/// Copies all the elements in order, without the engine.
void copy_elements(const Source& source, Sink& sink);

/// The same elements, where axis `n` is the source's `axes[n]`.
SourcePtr with_axes(const SourcePtr& source, const Axes& axes);

}  // namespace ndc
