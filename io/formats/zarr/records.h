#pragma once

#include "io/codecs/element.h"
#include "io/formats/zarr/hierarchy.h"

// A table as an array of records, which is how anndata keeps one that is no data frame.

namespace ndc::io::zarr {

/// The layout of a row. Throws unless the table has one axis, and each cell is a number or a
/// string.
Element record_for(const Member& table, const std::string& address);

/// Sets the data type and the fill value in the metadata of a new array.
void describe_record(const Element& record, Node& node);

/// Calls `visit` for each chunk of so many rows, before it is compressed. The last one is padded.
void for_each_record_chunk(const Member& table, const Element& record, Index rows,
                           const std::function<void(Index first_row, const std::string&)>& visit);

}  // namespace ndc::io::zarr
