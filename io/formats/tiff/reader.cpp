#include <cmath>
#include "engine/base/warnings.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "io/codecs/codec.h"
#include "io/conventions/cf_packing.h"
#include "io/formats/tiff/imagej_tags.h"
#include "io/formats/tiff/series.h"
#include "io/formats/tiff/tiff.h"

namespace ndc::io::tiff {
namespace {

/// Adds what the tags say, unless the description has said it.
void add_tag_attributes(const Tags& tags, const PageFormat& format, Json& attributes) {
  constexpr int jpeg = 7;
  constexpr int ycbcr = 6;
  constexpr int rgb = 2;
  for (const auto& [own_code, name, type] : named_tags()) {
    const auto found = tags.find(own_code);
    if (found == tags.end() || found->second.type == TagType::bytes ||
        (found->second.type == TagType::text) != (type == TagType::text))
      continue;
    const std::vector<double>& numbers = found->second.numbers;
    Json value = Json::array();
    for (const double number : numbers)
      value.push_back(found->second.type == TagType::uint16 ? Json(static_cast<int>(number))
                                                            : Json(number));
    attributes[name] = type == TagType::text ? Json(found->second.text)
                       : numbers.size() == 1 ? value[0]
                                             : value;
  }
  Json& photometric = attributes["PhotometricInterpretation"];
  if (format.compression == jpeg && format.photometric == ycbcr) photometric = rgb;
  if (photometric.is_null() || (photometric == 1 && format.samples == 1))
    attributes.erase("PhotometricInterpretation");
  for (auto [next, end] = tags.equal_range(code::description); next != end; ++next) {
    if (!next->second.text.empty() && !is_shape_description(next->second.text))
      attributes.emplace("ImageDescription", next->second.text);
  }
  const auto numbers_at = [&](int wanted) {
    return tags.contains(wanted) ? tags.find(wanted)->second.numbers : std::vector<double>();
  };
  const std::vector<double> unit = numbers_at(code::resolution_unit);
  const bool has_unit = unit != std::vector{1.0} && !attributes.contains("pixel_unit");
  for (const auto& [own_code, name] :
       {std::pair(code::x_resolution, "pixel_size_x"), {code::y_resolution, "pixel_size_y"}}) {
    const std::vector<double> ratio = numbers_at(own_code);
    if (ratio.size() != 2 || ratio[0] == 0 || ratio[1] == 0 ||
        (ratio[0] == ratio[1] && !attributes.contains("pixel_unit") && (!has_unit || unit.empty())))
      continue;
    attributes.emplace(name, ratio[1] / ratio[0]);
    if (has_unit) attributes["pixel_unit"] = unit == std::vector{3.0} ? "cm" : "inch";
  }
}

/// For a plain stack, whose pages may each have tags of their own.
void add_page_attributes(const File& file, const Series& series, Json& attributes) {
  const auto colours_in = [](const Tags& tags) {
    return tags.contains(code::colour_map) ? tags.find(code::colour_map)->second.numbers
                                           : std::vector<double>();
  };
  const auto text_of = [](const Tags& tags, int wanted) {
    for (auto [next, end] = tags.equal_range(wanted); next != end; ++next) {
      if (!is_shape_description(next->second.text)) return next->second.text;
    }
    return std::string();
  };
  // Most writers describe only the first page.
  const Tags second = read_tags(file, series.pages[1].directory);
  if (colours_in(second).empty() && text_of(second, code::description).empty() &&
      text_of(second, code::date_time).empty())
    return;
  std::map<std::string, Strings> texts;
  bool has_other_colours = false;
  for (const Page& page : series.pages) {
    const Tags tags = read_tags(file, page.directory);
    for (const auto& [own_code, name] : page_texts) texts[name].push_back(text_of(tags, own_code));
    has_other_colours = has_other_colours || colours_in(tags) != colours_in(second);
  }
  for (const auto& [name, all] : texts) {
    if (!all[1].empty() && std::ranges::count(all, all[0]) < std::ssize(all))
      attributes[name] = all;
  }
  if (has_other_colours)
    warn(Error("the pages of {} have different colour maps, and only the first is read",
               file.name()));
}

/// The pixels keep their values, as in tifffile, but those that GDAL would mask give a warning.
SourcePtr warning_of_nodata(const SourcePtr& pixels, double nodata) {
  const DType dtype = pixels->type().dtype;
  const bool may_occur = dtype == DType::float32 ? std::isfinite(static_cast<float>(nodata))
                         : dtype == DType::float64
                             ? std::isfinite(nodata)
                             : is_integer(dtype) && !number_bytes(nodata, dtype).empty();
  return may_occur ? warning_of_fill(pixels, nodata, "is its GDAL_NODATA") : pixels;
}

SourcePtr open_series(const FilePtr& file, const Series& series, const std::string& address,
                      bool raw) {
  const PageFormat& format = series.pages[0].format;
  Json attributes = series.attributes;
  const Tags tags = read_tags(*file, series.pages[0].directory);
  add_tag_attributes(tags, format, attributes);
  if (series.pages.size() > 1 &&
      series.shape == followed_by({std::ssize(series.pages)}, format.shape()) &&
      !attributes.contains("ImageJ") && !attributes.contains("OME"))
    add_page_attributes(*file, series, attributes);
  attributes.update(imagej_attributes(tags));
  if (!series.axes.empty()) attributes["axes"] = series.axes;
  Metadata metadata{attributes_from_json(attributes, address)};
  const std::optional<double> nodata =
      whole_text_as<double>(lone_string(find_attribute(metadata, "GDAL_NODATA")));

  const Shape page = format.shape();
  const bool ends_in_page = series.shape.size() >= page.size() &&
                            std::equal(page.rbegin(), page.rend(), series.shape.rbegin());
  const Shape leading = ends_in_page ? without_last(series.shape, static_cast<int>(page.size()))
                                     : Shape{element_count(series.shape) / element_count(page)};
  SourcePtr pixels = open_pages(file, series.pages, leading, nodata.value_or(0), address);
  if (nodata && !raw) pixels = warning_of_nodata(pixels, *nodata);
  if (!ends_in_page) pixels = with_address(reshaped_source(pixels, series.shape), address);
  if (const std::string codec = format.codec_name(); !codec.empty()) {
    metadata.filters = {codec};
    metadata.encoding =
        shared(Encoding{.compression = parse_compression(codec == "zstd" ? codec : "gzip")});
  }
  if (format.bits % 8 != 0) metadata.stored_as = counted(format.bits, "bit") + " each";
  return std::get<SourcePtr>(with_metadata(pixels, [metadata] { return metadata; }));
}

}  // namespace
}  // namespace ndc::io::tiff

namespace ndc::io {

bool is_tiff(const File& file) {
  using namespace std::string_view_literals;
  const std::string start = file.bytes_at(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

Member open_tiff(const FilePtr& file, const ReadOptions& options) {
  using namespace tiff;
  const std::vector<Series> all = find_series(*file, read_pages(file));
  SourcePtr first = open_series(file, all[0], file->name(), options.raw);
  if (all.size() == 1) return first;
  Listing listing{file->name() + ":"};
  for (const Series& series : all) {
    const std::string number = std::to_string(listing.members.size());
    listing.members.emplace_back(
        number, [file, series, raw = options.raw, address = listing.address + number]() -> Member {
          return open_series(file, series, address, raw);
        });
  }
  Metadata metadata = first->metadata();
  metadata.parts = listed_group(std::move(listing));
  metadata.stored_as = formatted("the first of {} series", all.size());
  metadata.is_first_part =
      !std::all_of(all.begin() + 1, all.end(), std::mem_fn(&Series::is_reduced));
  if (metadata.is_first_part) {
    first = checked_on_first_read(first, [name = file->name(), count = all.size()] {
      warn(Error("{} has {} series of images, and only the first is read", name, count)
               .hint("name one by its number, as in {}:0", name));
    });
  }
  return with_metadata(first, [metadata] { return metadata; });
}

}  // namespace ndc::io
