#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "engine/base/index.h"
#include "engine/types/element_types.h"

// The elements of text. As in DuckDB and NumPy's StringDType, each takes 16 bytes, so that the
// engine moves them as it does numbers. One of up to 15 bytes holds them itself. A longer one
// points to a copy of them, and so means nothing to another process.

namespace ndc {

/// A missing value, as in a categorical. It is viewed and compared as the empty string, and is kept
/// apart from it only so that gaps can be found, and saved as gaps.
inline constexpr Text missing_text{.low = 1, .high = 0};

constexpr bool is_missing(const Text& text) {
  return text.high == 0 && text.low == missing_text.low;
}

/// An empty cell of a CSV or FITS table, or a null string of HDF5, which could mean either. It is
/// the empty string to everything but is_missing_or_empty_cell().
inline constexpr Text empty_cell{.low = 2, .high = 0};

constexpr bool is_missing_or_empty_cell(const Text& text) {
  return text.high == 0 && text.low != 0;
}

/// Inside a TemporaryText it lasts as long as that. Otherwise it lasts until the process ends, and
/// what outgrows a share of the budget is kept in a spill file. Thread-safe.
Text make_text(std::string_view bytes);

/// It may point into the element itself.
std::string_view view_of(const Text& text);

bool are_equal(const Text& first, const Text& second);

/// By code point: negative if the first comes before the second, and 0 if they are equal.
int compare(const Text& first, const Text& second);

/// Missing if either is.
Text concatenated(const Text& first, const Text& second);

/// Owns the text that its thread makes while it lives. No element that is made meanwhile may be
/// kept.
class TemporaryText {
 public:
  TemporaryText();
  ~TemporaryText();
  TemporaryText(const TemporaryText&) = delete;
  TemporaryText& operator=(const TemporaryText&) = delete;

  char* take(Index bytes);

 private:
  TemporaryText* outer_;
  std::vector<std::vector<char>> blocks_;
  Index free_bytes_ = 0;  ///< At the start of the last block.
};

}  // namespace ndc
