#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/storage/source.h"
#include "engine/storage/text.h"

// Arrays of text to and from strings, which is how formats read and write them.

namespace ndc {

using Strings = std::vector<std::string>;
using NullableStrings = std::vector<std::optional<std::string>>;

/// Gives `count` strings, at least one, from position `first` in C order. Thread-safe.
using ReadStrings = std::function<Strings(Index first, Index count)>;

SourcePtr text_source(std::string address, const Shape& shape, ReadStrings read,
                      const StringStorage& storage = {});

/// A null becomes `gap`.
SourcePtr nullable_text_source(std::string address, const Shape& shape,
                               std::function<NullableStrings(Index first, Index count)> read,
                               const StringStorage& storage = {}, Text gap = missing_text);

/// Its empty strings are `empty_cell`.
SourcePtr cell_text_source(std::string address, const Shape& shape, ReadStrings read);

SourcePtr text_in_memory(std::string address, const Shape& shape, Strings strings,
                         const StringStorage& storage = {});

/// How many strings are worth reading at once.
inline constexpr Index text_batch = 4096;

/// `count` strings from position `first` in C order. A missing one is empty.
Strings read_strings(const Source& text, Index first, Index count);
NullableStrings read_nullable_strings(const Source& text, Index first, Index count);
/// The same, but an `empty_cell` is missing too, as in pandas.
NullableStrings read_strings_or_gaps(const Source& text, Index first, Index count);

/// Calls `visit(first, strings)` for all the strings, in order, a few thousand at a time.
void for_each_batch(const Source& text, const std::function<void(Index, const Strings&)>& visit);

/// Calls `visit(first, count)` for such batches.
void for_each_batch_range(const Source& text, const std::function<void(Index, Index)>& visit);

/// In bytes. 0 if there are none.
Index longest_string_in(const Source& text);

StringStorage string_storage_of(const Source& text);

}  // namespace ndc
