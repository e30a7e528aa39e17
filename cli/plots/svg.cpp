#include "cli/plots/svg.h"

#include "cli/plots/raster.h"
#include "engine/base/text.h"
#include "engine/ops/letter_case.h"

namespace ndc::cli {
namespace {

std::string svg_colour(Rgb colour) {
  return formatted("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]);
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (char32_t point : ops::code_points(text)) {
    // XML allows none of these, even by number.
    if (point < ' ' || point == 0xFFFE || point == 0xFFFF) point = U'\uFFFD';
    const bool is_plain = point < 0x7F && point != '&' && point != '<' && point != '>';
    escaped += is_plain ? std::string(1, static_cast<char>(point))
                        : formatted("&#{};", std::uint32_t{point});
  }
  return escaped;
}

std::string svg_element(const Drawing::Fill& fill) {
  const auto& [left, top, width, height] = fill.area;
  return formatted(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", left, top, width,
                   height, svg_colour(fill.colour));
}

std::string svg_element(const Drawing::Stroke& stroke) {
  std::string steps;
  for (const Vertex& vertex : stroke.path) {
    steps += formatted("{}{:.2f} {:.2f}", vertex.is_joined ? "L" : "M", vertex.x, vertex.y);
    // A dot is a line of no length.
    if (!vertex.is_joined && (&vertex == &stroke.path.back() || !(&vertex + 1)->is_joined))
      steps += "h0";
  }
  return formatted(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{:g}"/>)", steps,
                   svg_colour(stroke.colour), stroke.width);
}

std::string svg_element(const Drawing::Text& text) {
  constexpr std::array anchors{"start", "middle", "end"};
  return formatted(
      R"(<text x="{}" y="{}" font-size="{}" text-anchor="{}"{}>{}</text>)", text.x, text.y,
      text.size, anchors[static_cast<std::size_t>(text.anchor)],
      text.is_vertical ? formatted(" transform=\"rotate(-90 {} {})\"", text.x, text.y) : "",
      xml_escaped(text.text));
}

std::string svg_element(const Drawing::Image& image) {
  return formatted(R"(<image x="{}" y="{}" width="{}" height="{}" image-rendering="optimizeSpeed" )"
                   R"(style="image-rendering:pixelated" xlink:href="data:image/png;base64,{}"/>)",
                   image.left, image.top, image.bitmap.width(), image.bitmap.height(),
                   base64_png(image.bitmap));
}

}  // namespace

std::string svg_document(const Drawing& drawing) {
  std::string document = formatted(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
      R"(width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="DejaVu Sans, Verdana, sans-serif" )"
      R"(fill="{2}" stroke-linecap="round" stroke-linejoin="round" xml:space="preserve">)"
      "\n{3}\n",
      drawing.width, drawing.height, svg_colour(Drawing::ink),
      svg_element(Drawing::Fill{{0, 0, drawing.width, drawing.height}, {255, 255, 255}}));
  for (const auto& shape : drawing.shapes)
    document += std::visit([](const auto& one) { return svg_element(one); }, shape) + "\n";
  return document + "</svg>\n";
}

}  // namespace ndc::cli
