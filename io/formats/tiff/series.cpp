#include "io/formats/tiff/series.h"

#include <algorithm>
#include <cmath>

#include "engine/base/warnings.h"
#include "io/codecs/recode.h"
#include "io/formats/tiff/descriptions.h"
#include "io/store/xml.h"

namespace ndc::io::tiff {
namespace {

Json number_or_text(std::string_view text) {
  const std::optional<double> number = whole_text_as<double>(text);
  return number && std::isfinite(*number) ? Json(*number) : Json(text);
}

Index count_in(std::string_view text, Index otherwise) {
  return text.empty() ? otherwise : whole_text_as<int>(text).value_or(-1);
}

/// The attribute `name` is a length in `unit`. This gives it in `pixel_unit`, or drops it if either
/// unit is unknown.
void convert_to_pixel_unit(Json& attributes, const char* name, const std::string& unit) {
  static const std::map<std::string, double> nanometres{
      {"pm", 1e-3}, {"Å", 0.1},      {"nm", 1},         {"µm", 1e3},
      {"um", 1e3},  {"micron", 1e3}, {"\\u00B5m", 1e3}, {"mm", 1e6},
      {"cm", 1e7},  {"in", 2.54e7},  {"inch", 2.54e7},  {"m", 1e9}};
  if (!field(attributes, name).is_number()) return;
  const Json wanted = *attributes.emplace("pixel_unit", unit).first;
  if (wanted == unit) return;
  const auto from = nanometres.find(unit);
  const auto to =
      wanted.is_string() ? nanometres.find(wanted.get<std::string>()) : nanometres.end();
  if (from == nanometres.end() || to == nanometres.end()) {
    attributes.erase(name);
  } else {
    attributes[name] = attributes[name].get<double>() * from->second / to->second;
  }
}

/// Leaves out the `leading` axes of length 1. Nothing if a length is bad, or the pages are unlike.
std::optional<Series> stack_of(std::vector<Page> pages, const Shape& leading,
                               const std::string& letters) {
  const PageFormat format = pages[0].format;
  if (!std::ranges::all_of(pages, [&](const Page& page) { return page.format == format; }))
    return std::nullopt;
  const bool is_reduced = pages[0].is_reduced;
  Series series{std::move(pages), {}, "", Json::object(), is_reduced};
  for (std::size_t axis = 0; axis < leading.size(); ++axis) {
    if (leading[axis] < 1) return std::nullopt;
    if (leading[axis] == 1) continue;
    series.shape.push_back(leading[axis]);
    series.axes += letters[axis];
  }
  series.shape = followed_by(series.shape, format.shape());
  series.axes += format.axes();
  ArrayType{DType::complex128, series.shape}.validate();
  return series;
}

std::optional<Json> shape_document(const std::string& text) {
  if (!text.starts_with('{')) return std::nullopt;
  try {
    Json document = parse_document(text, "");
    const Json& shape = field(document, "shape");
    if (!shape.is_array() ||
        !std::all_of(shape.begin(), shape.end(), std::mem_fn(&Json::is_number_unsigned)))
      return std::nullopt;
    ArrayType{DType::complex128, shape.get<Shape>()}.validate();
    return std::optional<Json>(std::in_place, std::move(document));
  } catch (const Error&) {
    return std::nullopt;  // It is some other program's.
  }
}

Strings descriptions_in(const Tags& tags) {
  Strings found;
  for (auto [next, end] = tags.equal_range(code::description); next != end; ++next)
    found.push_back(next->second.text);
  return found;
}

/// tifffile begins each series with its shape, as JSON.
std::vector<Series> shaped_series(const File& file, const std::vector<Page>& pages) {
  std::vector<Series> all;
  for (auto next = pages.begin(); next != pages.end();) {
    std::optional<Json> document;
    for (const std::string& text : descriptions_in(read_tags(file, next->directory))) {
      if (!document) document = shape_document(text);
    }
    const Shape page = next->format.shape();
    ArrayType{DType::complex128, page}.validate();
    const Shape shape = document ? field(*document, "shape").get<Shape>() : Shape{0};
    const Index count = element_count(shape) / element_count(page);
    if (count == 0 || element_count(shape) % element_count(page) != 0) return {};
    const Index present = field(*document, "truncated") == true ? 1 : count;
    if (present > pages.end() - next && all.empty() && pages.size() > 1 && !next->data)
      throw Error("{} is truncated: it has {} of its {} pages", file.name(), pages.size(), count);
    const auto end = next + std::min(present, pages.end() - next);
    std::optional<Series> series = stack_of({std::exchange(next, end), end}, {}, "");
    if (!series) return {};
    const Json& axes = field(*document, "axes");
    const bool ends_in_page =
        shape.size() >= page.size() && std::equal(page.rbegin(), page.rend(), shape.rbegin());
    series->axes = axes.is_string() && axes.get<std::string>().size() == shape.size()
                       ? axes.get<std::string>()
                   : ends_in_page ? std::string(shape.size() - page.size(), 'Q') + series->axes
                                  : "";
    series->shape = shape;
    for (const char* name : {"shape", "axes", "truncated"}) document->erase(name);
    series->attributes = std::move(*document);
    all.push_back(std::move(*series));
  }
  return all;
}

std::vector<Series> imagej_series(const std::string& text, std::vector<Page> pages) {
  std::map<std::string, std::string> settings;
  for (const std::string_view line : split_text(text, "\n")) {
    if (const std::size_t equals = line.find('='); equals != line.npos)
      settings[std::string(line.substr(0, equals))] = trimmed(line.substr(equals + 1), " \r");
  }
  std::map<char, Index> lengths{{'T', count_in(settings["frames"], 1)},
                                {'Z', count_in(settings["slices"], 1)},
                                {'C', count_in(settings["channels"], 1)}};
  const PageFormat format = pages[0].format;
  const Index images = count_in(settings["images"], 1);
  if (lengths['C'] == format.samples && (format.is_planar || images == lengths['T'] * lengths['Z']))
    lengths['C'] = 1;
  std::string letters = upper_case(settings["order"]);
  std::ranges::reverse(letters);
  if (!std::ranges::is_permutation(letters, std::string_view("TZC"))) letters = "TZC";
  Shape leading{lengths[letters[0]], lengths[letters[1]], lengths[letters[2]]};
  if (std::ranges::min(leading) < 1) return {};
  ArrayType{DType::uint8, leading}.validate();
  if (element_count(leading) == 1) {
    leading = {pages.size() > 1 || !pages[0].data ? std::ssize(pages) : images};
    letters = "I";
  }
  pages.erase(pages.begin() + std::min(element_count(leading), std::ssize(pages)), pages.end());
  std::optional<Series> series = stack_of(std::move(pages), leading, letters);
  if (!series) return {};
  series->attributes["ImageJ"] = settings["ImageJ"];
  for (const Synonym& synonym : synonyms) {
    if (*synonym.imagej != '\0' && !settings[synonym.imagej].empty())
      series->attributes[synonym.attribute] = number_or_text(settings[synonym.imagej]);
  }
  // ImageJ escapes what is not ASCII.
  if (settings["unit"] == "\\u00B5m") series->attributes["pixel_unit"] = "µm";
  if (!settings["zunit"].empty())
    convert_to_pixel_unit(series->attributes, "pixel_size_z", settings["zunit"]);
  for (const std::string_view key : split_text(imagej_plain_keys)) {
    if (const std::string& value = settings[std::string(key)]; !value.empty())
      series->attributes[std::string(key)] = number_or_text(value);
  }
  return {std::move(*series)};
}

/// Nothing unless this file has every plane.
std::optional<Series> ome_image(const XmlElement& pixels, const std::string& own_id,
                                const std::vector<Page>& pages) {
  std::string letters = pixels.attribute("DimensionOrder");
  if (!letters.starts_with("XY") ||
      !std::ranges::is_permutation(letters, std::string_view("XYZCT")))
    return std::nullopt;
  letters = {letters[4], letters[3], letters[2]};
  const std::vector<XmlElement> channels = xml_elements(pixels.content, "Channel");
  const Index samples = std::max<Index>(
      channels.empty() ? 1 : count_in(channels[0].attribute("SamplesPerPixel"), 1), 1);
  Shape leading;
  Index count = 1;
  for (const char letter : letters) {
    leading.push_back(count_in(pixels.attribute(formatted("Size{}", letter)), 1) /
                      (letter == 'C' ? samples : 1));
    count *= leading.back();
    if (count < 1 || count > std::ssize(pages)) return std::nullopt;
  }
  std::vector<std::optional<Page>> planes(count);
  std::vector<XmlElement> runs = xml_elements(pixels.content, "TiffData");
  if (runs.empty()) runs.emplace_back();
  for (const XmlElement& run : runs) {
    const std::vector<XmlElement> ids = xml_elements(run.content, "UUID");
    if (!ids.empty() && !own_id.empty() && ids[0].text() != own_id) return std::nullopt;
    Index plane = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Index first = count_in(run.attribute(formatted("First{}", letters[axis])), 0);
      if (first < 0 || first >= leading[axis]) return std::nullopt;
      plane = plane * leading[axis] + first;
    }
    Index page = count_in(run.attribute("IFD"), 0);
    for (Index left = count_in(
             run.attribute("PlaneCount"),
             count_in(run.attribute("NumPlanes"), run.attribute("IFD").empty() ? count : 1));
         left > 0 && plane < count && !planes[plane] && page >= 0 && page < std::ssize(pages);
         --left)
      planes[plane++] = pages[page++];
  }
  std::vector<Page> chosen;
  for (const std::optional<Page>& plane : planes) {
    if (!plane) return std::nullopt;
    chosen.push_back(*plane);
  }
  std::optional<Series> series = stack_of(std::move(chosen), leading, letters);
  if (!series) return std::nullopt;
  series->attributes["OME"] = "2016-06";
  for (const Synonym& synonym : synonyms) {
    if (const std::string value = pixels.attribute(synonym.ome); !value.empty())
      series->attributes[synonym.attribute] = number_or_text(value);
  }
  if (std::ranges::any_of(channels,
                          [](const XmlElement& one) { return !one.attribute("Name").empty(); })) {
    for (const XmlElement& channel : channels)
      series->attributes["channel_names"].push_back(channel.attribute("Name"));
  }
  for (const Synonym& size : std::span(synonyms).first(3)) {
    const std::string unit = pixels.attribute(formatted("{}Unit", size.ome));
    convert_to_pixel_unit(series->attributes, size.attribute, unit.empty() ? "µm" : unit);
  }
  return series;
}

/// Whether ndc's own order of pages is the one that such a description gives.
bool has_planes_in_order(const Series& series, const std::vector<Page>& pages) {
  return std::ranges::equal(series.pages, pages, {}, &Page::directory, &Page::directory);
}

std::vector<Series> ome_series(const File& file, const std::string& xml,
                               const std::vector<Page>& pages) {
  const std::vector<XmlElement> roots = xml_elements(xml, "OME");
  const std::vector<XmlElement> images = xml_elements(xml, "Pixels");
  std::vector<Series> all;
  Index planes = 0;
  for (const XmlElement& pixels : images) {
    std::optional<Series> series =
        ome_image(pixels, roots.empty() ? "" : roots[0].attribute("UUID"), pages);
    if (series && (planes += std::ssize(series->pages)) <= std::ssize(pages))
      all.push_back(std::move(*series));
  }
  if (all.empty() && !images.empty())
    warn(Error("{} lacks some planes of its OME image, so its own pages are read as a stack",
               file.name())
             .hint("to stack several files, name them by a glob in quotes"));
  if (images.size() == 1 && !all.empty() && has_planes_in_order(all[0], pages) && is_utf8(xml))
    all[0].attributes["ome_xml"] = xml;
  return all;
}

/// A series for each format of page.
std::vector<Series> generic_series(const std::vector<Page>& pages, const Tags& tags) {
  // MetaMorph keeps all its planes behind one page.
  if (const auto planes = tags.find(code::metamorph_planes);
      planes != tags.end() && pages.size() == 1) {
    if (std::optional<Series> series =
            stack_of(pages, {std::ssize(planes->second.numbers) / 2}, "I"))
      return {std::move(*series)};
  }
  std::map<PageFormat, std::size_t> positions;
  std::vector<std::vector<Page>> groups;
  for (const Page& page : pages) {
    const auto [position, is_new] = positions.emplace(page.format, groups.size());
    (is_new ? groups.emplace_back() : groups[position->second]).push_back(page);
  }
  std::vector<Series> all;
  all.reserve(groups.size());
  for (const std::vector<Page>& group : groups)
    all.push_back(stack_of(group, {std::ssize(group)}, "I").value());
  return all;
}

bool is_ome_description(const std::string& text) {
  return trimmed_end(text, " \r\n\t").ends_with("OME>");
}

}  // namespace

bool is_shape_description(const std::string& text) {
  return text.starts_with("ImageJ=") || is_ome_description(text) || shape_document(text);
}

std::vector<Series> find_series(const File& file, const std::vector<Page>& pages) {
  const Tags tags = read_tags(file, pages[0].directory);
  std::vector<Series> all = shaped_series(file, pages);
  for (const std::string& text : descriptions_in(tags)) {
    if (all.empty() && is_ome_description(text)) all = ome_series(file, text, pages);
  }
  for (const std::string& text : descriptions_in(tags)) {
    if (all.empty() && text.starts_with("ImageJ=")) all = imagej_series(text, pages);
  }
  return all.empty() ? generic_series(pages, tags) : all;
}

}  // namespace ndc::io::tiff
