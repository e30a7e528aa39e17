#pragma once

#include "io/codecs/element.h"
#include "io/conventions/convention.h"

namespace ndc::io {

/// Bools from bytes, as MATLAB, xarray and PyTables store them.
SourcePtr as_logical(const SourcePtr& bytes);

/// PyTables stores a bool as a bitfield of one byte, in an array or in a column. This gives
/// `member` itself if it is neither such an array nor a table.
Member with_bitfields_as_bools(const Member& member, const Element& element);

/// xarray stores bools as int8, with the attribute `dtype`.
Decoded decode_xarray_bools(const SourcePtr& bytes);

}  // namespace ndc::io
