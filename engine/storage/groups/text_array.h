#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/storage/groups/metadata.h"

namespace ndc {

using Strings = std::vector<std::string>;

/// An array of strings. It can be listed, indexed, compared and copied, but not computed on.
struct TextArray {
  std::string address;
  Shape shape;

  /// `count` strings, at least one, from position `first` in C order. Thread-safe.
  std::function<Strings(Index first, Index count)> read;

  /// If the file gives each string the same number of bytes, that number, so that a copy can too.
  Index fixed_bytes = 0;
  bool declares_utf8 = true;

  /// Why it is text, where the user may have expected numbers.
  std::string why_text = {};

  MetadataReader metadata = no_metadata;

  Index size() const { return element_count(shape); }

  /// Calls `visit(first, strings)` for all the strings, in order, a few thousand at a time.
  void for_each_batch(const std::function<void(Index, const Strings&)>& visit) const;
};
using TextPtr = std::shared_ptr<const TextArray>;

/// How many strings are worth reading at once.
inline constexpr Index text_batch = 4096;

TextPtr shared(TextArray text);

TextPtr text_in_memory(std::string address, Shape shape, Strings strings);

/// The strings at these positions, which may come in any order and repeat.
Strings strings_at(const TextArray& text, const std::vector<Index>& positions);

}  // namespace ndc
