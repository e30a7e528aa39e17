#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/storage/source.h"

// Arrays of text to and from strings, which is how formats read and write them.

namespace ndc {

using Strings = std::vector<std::string>;

/// Gives `count` strings, at least one, from position `first` in C order. Thread-safe.
using ReadStrings = std::function<Strings(Index first, Index count)>;

SourcePtr text_source(std::string address, const Shape& shape, ReadStrings read,
                      const StringStorage& storage = {});

SourcePtr text_in_memory(std::string address, const Shape& shape, Strings strings,
                         const StringStorage& storage = {});

/// How many strings are worth reading at once.
inline constexpr Index text_batch = 4096;

/// `count` strings from position `first` in C order.
Strings read_strings(const Source& text, Index first, Index count);

/// Calls `visit(first, strings)` for all the strings, in order, a few thousand at a time.
void for_each_batch(const Source& text, const std::function<void(Index, const Strings&)>& visit);

/// In bytes. 0 if there are none.
Index longest_string_in(const Source& text);

StringStorage string_storage_of(const Source& text);

}  // namespace ndc
