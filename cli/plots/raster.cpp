#include "cli/plots/raster.h"

#include <cmath>

#include "cli/plots/font.h"
#include "engine/base/interrupt.h"
#include "io/formats/json.h"
#include "io/formats/png/picture_file.h"

namespace ndc::cli {
namespace {

class Rasteriser {
 public:
  explicit Rasteriser(const Bitmap& bitmap) : bitmap_(bitmap) {}

  void operator()(const Drawing::Fill& fill) const {
    for (Index row = fill.area.top; row < fill.area.bottom(); ++row) {
      for (Index column = fill.area.left; column < fill.area.right(); ++column)
        blend(column, row, fill.colour);
    }
  }

  void operator()(const Drawing::Image& image) const {
    for (Index row = 0; row < image.bitmap.height(); ++row) {
      for (Index column = 0; column < image.bitmap.width(); ++column)
        blend(image.left + column, image.top + row, image.bitmap.at(column, row));
    }
  }

  void operator()(const Drawing::Text& text) const {
    const Index start = -text_width(text.text, text.size) * static_cast<Index>(text.anchor) / 2;
    render_text(text.text, text.size, [&](Index x, Index y, int coverage) {
      blend(text.x + (text.is_vertical ? y : start + x),
            text.y + (text.is_vertical ? -1 - start - x : y), Drawing::ink, coverage);
    });
  }

  /// Segments are gathered in a mask, or their edges would darken where they overlap.
  void operator()(const Drawing::Stroke& stroke) const {
    std::vector<std::uint8_t> mask(bitmap_.pixels().size());
    for (const Vertex& vertex : stroke.path) {
      throw_if_interrupted();
      cover(mask, vertex.is_joined ? *(&vertex - 1) : vertex, vertex, stroke.width / 2 + 0.5);
    }
    for (Index at = 0; at < std::ssize(mask); ++at) {
      if (mask[at] != 0) blend(at % bitmap_.width(), at / bitmap_.width(), stroke.colour, mask[at]);
    }
  }

 private:
  void blend(Index column, Index row, Rgb colour, int coverage = 255) const {
    if (column < 0 || column >= bitmap_.width() || row < 0 || row >= bitmap_.height()) return;
    Rgb& pixel = bitmap_.at(column, row);
    for (std::size_t channel = 0; channel < pixel.size(); ++channel)
      pixel[channel] = (colour[channel] * coverage + pixel[channel] * (255 - coverage) + 127) / 255;
  }

  /// A pixel is covered as far as its middle is within `reach` of the segment.
  void cover(std::vector<std::uint8_t>& mask, const Vertex& from, const Vertex& to,
             double reach) const {
    const double run = to.x - from.x;
    const double rise = to.y - from.y;
    const double squared_length = std::max(run * run + rise * rise, 1e-12);
    const auto pixel_at = [](double place, Index count) {
      return std::clamp<Index>(static_cast<Index>(place), 0, count - 1);
    };
    const Index last_row = pixel_at(std::max(from.y, to.y) + reach, bitmap_.height());
    for (Index row = pixel_at(std::min(from.y, to.y) - reach, bitmap_.height()); row <= last_row;
         ++row) {
      const double y = static_cast<double>(row) + 0.5 - from.y;
      // Only this part of the segment is near the row.
      const double first = run * (rise == 0 ? 0 : std::clamp((y - reach) / rise, 0.0, 1.0));
      const double second = run * (rise == 0 ? 1 : std::clamp((y + reach) / rise, 0.0, 1.0));
      const Index last_column = pixel_at(from.x + std::max(first, second) + reach, bitmap_.width());
      for (Index column = pixel_at(from.x + std::min(first, second) - reach, bitmap_.width());
           column <= last_column; ++column) {
        const double x = static_cast<double>(column) + 0.5 - from.x;
        const double along = std::clamp((x * run + y * rise) / squared_length, 0.0, 1.0);
        const double distance =
            std::sqrt(std::pow(x - along * run, 2) + std::pow(y - along * rise, 2));
        std::uint8_t& coverage = mask[row * bitmap_.width() + column];
        coverage = std::max(
            coverage, static_cast<std::uint8_t>(255 * std::clamp(reach - distance, 0.0, 1.0)));
      }
    }
  }

  const Bitmap& bitmap_;
};

}  // namespace

Bitmap rasterised(const Drawing& drawing) {
  Bitmap bitmap(drawing.width, drawing.height);
  for (const auto& shape : drawing.shapes) std::visit(Rasteriser(bitmap), shape);
  return bitmap;
}

std::string base64_png(const Bitmap& bitmap) {
  return io::as_base64(io::png_bytes(bitmap.source()->type(), bitmap.source()->resident()));
}

}  // namespace ndc::cli
