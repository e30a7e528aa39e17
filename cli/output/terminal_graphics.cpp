#include "cli/output/terminal_graphics.h"

#include <map>
#include <unordered_map>

#include "cli/output/graphics_protocol.h"
#include "cli/output/streams.h"
#include "cli/plots/picture_drawing.h"
#include "cli/plots/raster.h"

namespace ndc::cli {
namespace {

/// `q=2` stops the terminal from answering, which would land in the next prompt.
std::string kitty_image(const Bitmap& bitmap) {
  constexpr std::size_t chunk = 4096;
  const std::string data = base64_png(bitmap);
  std::string text;
  for (std::size_t at = 0; at < data.size(); at += chunk) {
    text += control_string(formatted("_G{}q=2,m={};{}", at == 0 ? "a=T,f=100," : "",
                                     at + chunk < data.size() ? 1 : 0, data.substr(at, chunk)));
  }
  return text;
}

/// An image of at most 256 colours.
struct Paletted {
  /// For each colour, the sums of its pixels' red, green and blue, and their number.
  std::vector<std::array<Index, 4>> sums;
  std::vector<std::uint8_t> pixels;
};

/// Colours that share a cube of that side become one. Nothing if too many are left.
std::optional<Paletted> with_colours_merged(const Bitmap& bitmap, int side) {
  Paletted image;
  std::unordered_map<int, std::size_t> numbers;
  for (const auto [red, green, blue] : bitmap.pixels()) {
    const std::size_t number =
        numbers.try_emplace(red / side << 16 | green / side << 8 | blue / side, numbers.size())
            .first->second;
    if (number > 255) return std::nullopt;
    image.sums.resize(numbers.size());
    auto& sum = image.sums[number];
    sum = {sum[0] + red, sum[1] + green, sum[2] + blue, sum[3] + 1};
    image.pixels.push_back(number);
  }
  return image;
}

std::string run_length_encoded(std::string_view sixels) {
  std::string text;
  while (!sixels.empty()) {
    const std::size_t run = std::min(sixels.find_first_not_of(sixels[0]), sixels.size());
    text += run > 3 ? formatted("!{}{}", run, sixels[0]) : std::string(run, sixels[0]);
    sixels.remove_prefix(run);
  }
  return text;
}

/// Each band of six rows is painted once for each colour in it.
std::string sixel_image(const Bitmap& bitmap) {
  std::optional<Paletted> image;
  for (int side = 1; !image; side += 1 + side / 4) image = with_colours_merged(bitmap, side);
  std::string text = formatted("P0;1q\"1;1;{};{}", bitmap.width(), bitmap.height());
  for (std::size_t number = 0; number < image->sums.size(); ++number) {
    const auto& sum = image->sums[number];
    const auto percent = [&](int channel) { return (100 * sum[channel] / sum[3] + 127) / 255; };
    text += formatted("#{};2;{};{};{}", number, percent(0), percent(1), percent(2));
  }
  for (Index top = 0; top < bitmap.height(); top += 6) {
    std::map<int, std::string> bands;
    for (Index row = top; row < std::min(top + 6, bitmap.height()); ++row) {
      for (Index column = 0; column < bitmap.width(); ++column) {
        std::string& band =
            bands.try_emplace(image->pixels[row * bitmap.width() + column], bitmap.width(), '?')
                .first->second;
        band[column] = static_cast<char>(band[column] + (1 << (row - top)));
      }
    }
    if (top > 0) text += '-';
    for (const auto& [number, band] : bands)
      text += formatted("#{}{}$", number, run_length_encoded(trimmed_end(band, "?")));
  }
  return control_string(text);
}

}  // namespace

std::optional<std::string> picture_graphics(const Picture& picture, const Terminal& terminal) {
  if (terminal.colours == Terminal::Colours::none) return std::nullopt;
  const std::optional<TerminalGraphics> graphics = terminal_graphics();
  if (!graphics) return std::nullopt;
  const bool is_sixel = graphics->protocol == GraphicsProtocol::sixel;
  // xterm cuts a larger image.
  const Index longest_side = is_sixel ? 1000 : 4000;
  const Index em = std::clamp<Index>(graphics->cell_height * 7 / 10, 10, 40);
  const Index width = std::min(terminal.columns * graphics->cell_width, longest_side);
  const Index height = std::min((terminal.lines - 2) * graphics->cell_height, longest_side);
  // The room that labels need is known only once they have been laid out.
  Room room{std::min(width - 14 * em, 64 * em), std::min(height - 8 * em, 44 * em), em};
  for (int attempt = 0; attempt < 3 && std::min(room.width, room.height) >= 8 * em; ++attempt) {
    const Drawing drawing = picture_drawing(picture, room);
    if (drawing.width <= width && drawing.height <= height)
      return is_sixel ? sixel_image(rasterised(drawing)) : kitty_image(rasterised(drawing));
    if (drawing.width > width)
      room.width = room.width * width / drawing.width - (drawing.width - width) / 2 - em;
    if (drawing.height > height) room.height -= drawing.height - height + em;
  }
  return std::nullopt;
}

}  // namespace ndc::cli
