#pragma once

#include <string_view>

#include "cli/plots/colours.h"
#include "engine/storage/stored_array.h"

namespace ndc::cli {

/// White pixels to paint on, from the top left. What falls outside is lost.
class Canvas {
 public:
  static constexpr Index letter_width = 12;
  static constexpr Index letter_height = 14;
  static constexpr Rgb ink{50, 50, 50};

  Canvas(Index width, Index height);

  void fill(Index left, Index top, Index width, Index height, Rgb colour = ink);

  /// It has only what numbers and "NaN" are spelled with.
  void write(Index left, Index top, std::string_view text);

  /// uint8 rows by columns by red, green and blue.
  SourcePtr pixels() const { return pixels_; }

 private:
  Index width_;
  Index height_;
  std::shared_ptr<StoredArray> pixels_;
};

}  // namespace ndc::cli
