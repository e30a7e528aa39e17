#pragma once

#include "io/codecs/element.h"

// Text and tables as the records that a file holds.

namespace ndc::io {

/// A layout without gaps for the rows of an array, text or a table. Strings without a fixed size
/// become `loose_text`, which is utf32 or text_pointer; for utf32 they are read to find the
/// longest.
Element packed_element(const Member& member, Element::Kind loose_text);

/// As read_strings(), for a format that has no missing strings. It warns if there are any.
Strings read_strings_to_store(const Source& text, Index first, Index count);

struct PackedRows {
  Index first;
  Index count;
  const std::byte* records;
  Index text_bytes;  ///< Of the strings that the records point to.
};

/// Calls `visit` for all the rows, in order. The records, and their strings, last for that call.
/// The `text_pointer` of a missing string is null.
void pack_rows(const Member& member, const Element& element,
               const std::function<void(const PackedRows&)>& visit);

/// All the rows at once, for something as small as an attribute. It may not be empty.
void pack_whole(const Member& member, const Element& element,
                const std::function<void(const PackedRows&)>& visit);

}  // namespace ndc::io
