#include "cli/plots/font.h"

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

#include <cmath>
#include <memory>
#include <utility>

#include "engine/ops/letter_case.h"

extern "C" const unsigned char ndc_font_file[];  // NOLINT(modernize-avoid-c-arrays)

namespace ndc::cli {
namespace {

/// stb_truetype does not check what it reads, so it must never get a user's font.
const stbtt_fontinfo* builtin_font() {
  static const stbtt_fontinfo font = [] {
    stbtt_fontinfo info{};
    stbtt_InitFont(&info, ndc_font_file, 0);
    return info;
  }();
  return &font;
}

float font_scale(Index size) {
  return stbtt_ScaleForMappingEmToPixels(builtin_font(), static_cast<float>(size));
}

/// Gives each glyph and where it starts, and then returns where the last ends.
float place_glyphs(std::string_view text, Index size,
                   const std::function<void(int, float)>& visit) {
  int pen = 0;
  int before = 0;
  for (const char32_t point : ops::code_points(text)) {
    const int glyph = stbtt_FindGlyphIndex(builtin_font(), static_cast<int>(point));
    pen += stbtt_GetGlyphKernAdvance(builtin_font(), std::exchange(before, glyph), glyph);
    visit(glyph, font_scale(size) * static_cast<float>(pen));
    int advance = 0;
    stbtt_GetGlyphHMetrics(builtin_font(), glyph, &advance, nullptr);
    pen += advance;
  }
  return font_scale(size) * static_cast<float>(pen);
}

/// As much of the start of a line as fits, and at least one character.
std::string_view fitting_start(std::string_view line, Index size, Index width) {
  // A binary search. No letter is narrower than a pixel, which bounds it for a very long line.
  Index fits = 1;
  for (Index fails = std::min(character_count(line), width) + 1; fails - fits > 1;) {
    const Index middle = (fits + fails) / 2;
    (text_width(first_characters(line, middle), size) <= width ? fits : fails) = middle;
  }
  return first_characters(line, fits);
}

}  // namespace

Index text_width(std::string_view text, Index size) {
  return static_cast<Index>(std::ceil(place_glyphs(text, size, [](int, float) {})));
}

std::vector<std::string> wrapped_lines(std::string_view text, Index size, Index width) {
  constexpr std::size_t most_lines = 4;
  std::vector<std::string> lines;
  while (!text.empty() && lines.size() < most_lines) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    std::string_view line = fitting_start(whole, size, width);
    if (line.size() < whole.size()) line = line.substr(0, whole.rfind(' ', line.size()));
    lines.emplace_back(line);
    text.remove_prefix(line.size());
    if (text.starts_with(' ') || text.starts_with('\n')) text.remove_prefix(1);
  }
  if (!text.empty()) lines.back() += "…";
  return lines;
}

void render_text(std::string_view text, Index size,
                 const std::function<void(Index, Index, int)>& paint) {
  const float scale = font_scale(size);
  place_glyphs(text, size, [&](int glyph, float start) {
    int width = 0;
    int height = 0;
    int left = 0;
    int top = 0;
    const float whole = std::floor(start);
    const std::unique_ptr<unsigned char, void (*)(unsigned char*)> coverage(
        stbtt_GetGlyphBitmapSubpixel(builtin_font(), scale, scale, start - whole, 0, glyph, &width,
                                     &height, &left, &top),
        [](unsigned char* bitmap) { stbtt_FreeBitmap(bitmap, nullptr); });
    for (int at = 0; coverage && at < width * height; ++at)
      paint(static_cast<Index>(whole) + left + at % width, top + at / width, coverage.get()[at]);
  });
}

}  // namespace ndc::cli
