#pragma once

#include <variant>
#include <vector>

#include "cli/plots/colours.h"
#include "engine/storage/stored_array.h"

// A picture that has been laid out, which can become pixels or SVG. Lengths are in pixels, from the
// top left.

namespace ndc::cli {

/// Pixels that start white.
class Bitmap {
 public:
  Bitmap(Index width, Index height)
      : width_(width),
        height_(height),
        array_(StoredArray::in_memory({DType::uint8, {height, width, 3}})) {
    std::ranges::fill(pixels(), Rgb{255, 255, 255});
  }

  Index width() const { return width_; }
  Index height() const { return height_; }
  std::span<Rgb> pixels() const {
    return {reinterpret_cast<Rgb*>(array_->data()), static_cast<std::size_t>(width_ * height_)};
  }
  Rgb& at(Index column, Index row) const { return pixels()[row * width_ + column]; }

  /// uint8 rows by columns by red, green and blue.
  SourcePtr source() const { return array_; }

 private:
  Index width_;
  Index height_;
  std::shared_ptr<StoredArray> array_;
};

struct Vertex {
  double x;
  double y;
  bool is_joined = false;  ///< To the one before. One that is joined to none is a dot.
};
using Path = std::vector<Vertex>;

struct Rectangle {
  Index left;
  Index top;
  Index width;
  Index height;

  Index right() const { return left + width; }
  Index bottom() const { return top + height; }
};

struct Drawing {
  struct Fill {
    Rectangle area;
    Rgb colour;
  };

  /// With round ends and corners.
  struct Stroke {
    Path path;
    double width;
    Rgb colour;
  };

  /// One line, in the font of font.h.
  struct Text {
    enum class Anchor : std::uint8_t { start, middle, end };

    std::string text;
    Index x;  ///< Of the anchor, which is on the baseline.
    Index y;
    Index size;
    Anchor anchor = Anchor::start;
    bool is_vertical = false;  ///< Whether it reads from the bottom to the top.
  };

  struct Image {
    Index left;
    Index top;
    Bitmap bitmap;
  };

  static constexpr Rgb ink{40, 40, 40};

  Index width = 0;
  Index height = 0;
  std::vector<std::variant<Fill, Stroke, Text, Image>> shapes = {};  ///< Later ones lie on top.
};

}  // namespace ndc::cli
