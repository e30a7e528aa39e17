#include "cli/plots/canvas.h"

#include <cstring>

namespace ndc::cli {
namespace {

constexpr std::string_view letters = "0123456789.-eNa";
constexpr std::array<std::string_view, 7> font{
    ".###. ..#.. .###. ####. ...#. ##### .###. ##### .###. .###. ..... ..... ..... #...# .....",
    "#...# .##.. #...# ....# ..##. #.... #.... ....# #...# #...# ..... ..... ..... ##..# .....",
    "#...# #.#.. ....# ....# .#.#. ####. #.... ...#. #...# #...# ..... ..... .###. ##..# .###.",
    "#...# ..#.. ..##. .###. #..#. ....# ####. ...#. .###. .#### ..... .#### #...# #.#.# ....#",
    "#...# ..#.. .#... ....# ##### ....# #...# ..#.. #...# ....# ..... ..... ##### #..## .####",
    "#...# ..#.. #.... ....# ...#. #...# #...# ..#.. #...# ....# ..#.. ..... #.... #..## #...#",
    ".###. ##### ##### ####. ...#. .###. .###. ..#.. .###. .###. ..#.. ..... .###. #...# .####",
};

}  // namespace

Canvas::Canvas(Index width, Index height)
    : width_(width),
      height_(height),
      pixels_(StoredArray::in_memory({DType::uint8, {height, width, 3}})) {
  fill(0, 0, width, height, {255, 255, 255});
}

void Canvas::fill(Index left, Index top, Index width, Index height, Rgb colour) {
  for (Index row = std::max<Index>(top, 0); row < std::min(top + height, height_); ++row) {
    for (Index column = std::max<Index>(left, 0); column < std::min(left + width, width_); ++column)
      std::memcpy(pixels_->data() + 3 * (row * width_ + column), colour.data(), colour.size());
  }
}

void Canvas::write(Index left, Index top, std::string_view text) {
  constexpr Index dot = 2;
  constexpr Index pitch = letter_width / dot;
  for (const char letter : text) {
    const auto start = static_cast<Index>(letters.find(letter)) * pitch;
    for (Index row = 0; start >= 0 && row < std::ssize(font); ++row) {
      for (Index column = 0; column < pitch - 1; ++column) {
        if (font[row][start + column] == '#') fill(left + dot * column, top + dot * row, dot, dot);
      }
    }
    left += letter_width;
  }
}

}  // namespace ndc::cli
