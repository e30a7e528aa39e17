#include "io/formats/tiff/directories.h"

#include <cmath>

#include "engine/storage/groups/attributes.h"
#include "io/formats/tiff/descriptions.h"
#include "io/formats/tiff/imagej_tags.h"

namespace ndc::io::tiff {
namespace {

/// As tifffile does, this takes a last axis of 3 or 4 small integers for colours.
std::string axes_for(const ArrayType& type, const Json& attributes) {
  const Json& given = field(attributes, "axes");
  if (std::string axes = given.is_string() ? given.get<std::string>() : "";
      axes.size() == type.shape.size() && (axes.ends_with("YX") || axes.ends_with("YXS")))
    return axes;
  if (type.ndim() < 2) return std::string(type.ndim(), 'X');
  const bool has_colours = type.ndim() > 2 && (type.shape.back() == 3 || type.shape.back() == 4) &&
                           (type.dtype == DType::uint8 || type.dtype == DType::uint16);
  const std::string page = has_colours ? "YXS" : "YX";
  return std::string(type.ndim() - page.size(), 'Q') + page;
}

/// The nearest fraction whose parts fit 32 bits, by continued fractions.
std::vector<double> as_fraction(double number) {
  std::vector<double> before{1, 0};
  std::vector<double> best{std::min<double>(std::floor(number), UINT32_MAX), 1};
  for (double rest = number; std::abs(best[0] / best[1] - number) > 1e-15 * number;) {
    rest = 1 / (rest - std::floor(rest));
    const std::vector next{std::floor(rest) * best[0] + before[0],
                           std::floor(rest) * best[1] + before[1]};
    if (!(std::max(next[0], next[1]) <= UINT32_MAX)) break;
    before = std::exchange(best, next);
  }
  return best;
}

void set(Tags& tags, int own_code, TagType type, std::vector<double> numbers) {
  tags.erase(own_code);
  tags.emplace(own_code, Tag{type, std::move(numbers)});
}

}  // namespace

Directories::Directories(std::string name, ArrayType type, const Metadata& metadata)
    : name_(std::move(name)),
      type_(std::move(type)),
      attributes_(attributes_as_json(metadata)),
      axes_(axes_for(type_, attributes_)) {
  for (const NamedTag& tag : named_tags())
    numbers_.emplace(tag.name, numbers_of_attribute(metadata, tag.name));
  find_format();
}

Directories Directories::with_rows(Index rows) const {
  Directories longer = *this;
  longer.type_.shape[0] = rows;
  longer.find_format();
  return longer;
}

void Directories::find_format() {
  const auto length_of = [&](char letter) {
    return axes_.find(letter) != axes_.npos ? type_.shape[axes_.rfind(letter)] : 1;
  };
  format_ = {length_of('Y'), length_of('X'),
             axes_.ends_with("YXS") || axes_.ends_with("SYX") ? length_of('S') : 1};
  format_.is_planar = axes_.ends_with("SYX");
  format_.bits = type_.dtype == DType::boolean ? 1 : static_cast<int>(8 * itemsize(type_.dtype));
  if (std::max(format_.height, format_.width) > UINT32_MAX || format_.samples > UINT16_MAX)
    throw Error("cannot save {}: shape {} is too large for TIFF", name_, type_.shape);
}

/// Those that every page has.
Tags Directories::image_tags() const {
  enum Photometric : std::uint8_t { white_is_zero, black_is_zero, rgb, palette, ycbcr = 6 };
  const Index samples = format_.samples;
  const std::vector<double> given = numbers_of("PhotometricInterpretation");
  const std::vector<double> colours = numbers_of("ColorMap");
  const bool has_colour_map = format_.bits <= 16 && colours.size() == std::size_t{3}
                                                                          << format_.bits;
  // How many samples each interpretation takes, from white_is_zero to CIELAB.
  constexpr std::array<Index, 9> needed{1, 1, 3, 1, 1, 4, 3, 0, 3};
  auto photometric = given.size() == 1 && given[0] >= 0 && given[0] < needed.size()
                         ? static_cast<std::size_t>(given[0])
                         : std::size_t{rgb};
  if (needed[photometric] == 0 || needed[photometric] > samples ||
      (photometric == palette && !has_colour_map) || (given.empty() && samples > 4))
    photometric = black_is_zero;
  Tags tags;
  const auto each = [&](double number) { return std::vector<double>(samples, number); };
  const DTypeKind kind = kind_of(type_.dtype);
  set(tags, code::width, TagType::uint32, {static_cast<double>(format_.width)});
  set(tags, code::height, TagType::uint32, {static_cast<double>(format_.height)});
  set(tags, code::bits_per_sample, TagType::uint16, each(format_.bits));
  set(tags, code::photometric, TagType::uint16, {static_cast<double>(photometric)});
  set(tags, code::samples_per_pixel, TagType::uint16, {static_cast<double>(samples)});
  set(tags, code::planar_configuration, TagType::uint16, {format_.is_planar ? 2. : 1});
  set(tags, code::sample_format, TagType::uint16,
      each(kind == DTypeKind::signed_integer ? 2
           : kind == DTypeKind::real         ? 3
           : kind == DTypeKind::complex      ? 6
                                             : 1));
  if (photometric == ycbcr) set(tags, code::ycbcr_subsampling, TagType::uint16, {1, 1});
  if (has_colour_map) set(tags, code::colour_map, TagType::uint16, colours);
  if (std::vector<double> extra = numbers_of("ExtraSamples"); samples > needed[photometric]) {
    if (std::ssize(extra) != samples - needed[photometric])
      extra.assign(samples - needed[photometric], photometric == rgb && samples == 4 ? 2 : 0);
    set(tags, code::extra_samples, TagType::uint16, extra);
  }
  const Json& unit = field(attributes_, "pixel_unit");
  set(tags, code::resolution_unit, TagType::uint16, {unit == "inch" ? 2. : unit == "cm" ? 3 : 1});
  for (const auto& [own_code, name] :
       {std::pair(code::x_resolution, "pixel_size_x"), {code::y_resolution, "pixel_size_y"}}) {
    const Json& size = field(attributes_, name);
    set(tags, own_code, TagType::rational,
        as_fraction(size.is_number() && size > 0 ? 1 / size.get<double>() : 1));
  }
  return tags;
}

/// Those of `page_texts` that are lists, with an item for each page.
Tags Directories::tags_of_page(std::size_t page) const {
  const Index pages = type_.size() / element_count(format_.shape());
  Tags tags;
  for (const auto& [own_code, name] : page_texts) {
    const Json& all = field(attributes_, name);
    if (all.is_array() && std::ssize(all) == pages && all[page].is_string() &&
        !all[page].get_ref<const std::string&>().empty())
      tags.emplace(own_code, Tag{TagType::text, {}, all[page].get<std::string>()});
  }
  return tags;
}

/// Those of the first page alone.
Tags Directories::describing_tags() const {
  Tags tags;
  Json others = attributes_;
  for (const auto& [own_code, name, type] : named_tags()) {
    const Json& value = field(attributes_, name);
    const std::vector<double> numbers = numbers_of(name);
    others.erase(name);
    if (own_code == code::photometric || own_code == code::colour_map ||
        own_code == code::extra_samples || value.is_null() ||
        (own_code == code::date_time && value.is_array()))
      continue;
    if (type == TagType::text) {
      tags.emplace(
          own_code,
          Tag{type, {}, value.is_string() ? value.get<std::string>() : document_text(value)});
    } else if (!numbers.empty() && (type == TagType::float64 || std::ranges::min(numbers) >= 0)) {
      set(tags, own_code, type, numbers);
    }
  }
  Json own = field(others, "ImageDescription");
  tags.merge(tags_of_page(0));
  if (const auto first = tags.extract(code::description)) own = first.mapped().text;
  others.erase("ImageDescription");
  const std::string name = lower_case(name_);
  const std::string shape = description_for(
      type_, axes_, others, name.ends_with(".ome.tif") || name.ends_with(".ome.tiff"));
  // tifffile looks for its JSON in a second description too, where others read only the first.
  Strings texts{shape};
  if (own.is_string())
    texts.insert(shape.starts_with('{') ? texts.begin() : texts.end(), own.get<std::string>());
  for (const std::string& text : texts)
    tags.emplace(code::description, Tag{TagType::text, {}, text});
  if (shape.starts_with("ImageJ=")) add_imagej_tags(attributes_, tags);
  return tags;
}

Strips Directories::plain_strips(Index offset) const {
  const Index length = format_.width * format_.samples / planes();
  const Index plane_bytes = format_.height * ceil_div(length * format_.bits, 8);
  Strips strips{format_.height, {}, offset};
  for (Index left = type_.size() / length / format_.height; left > 0; --left)
    strips.places.emplace_back(std::exchange(strips.end, strips.end + plane_bytes), plane_bytes);
  return strips;
}

/// Returns where they end.
Index Directories::emit(Index offset, const Strips& strips, const std::string& codec, bool is_big,
                        const EmitBytes& take) const {
  Tags later = image_tags();
  set(later, code::compression, TagType::uint16,
      {codec.empty()     ? 1.
       : codec == "gzip" ? 8
                         : 50000});
  set(later, code::rows_per_strip, TagType::uint32, {static_cast<double>(strips.rows)});
  Tags tags = describing_tags();
  tags.insert(later.begin(), later.end());
  const Index in_a_page = format_.height / strips.rows * planes();
  std::string bytes;
  for (auto place = strips.places.begin(); place != strips.places.end(); tags = later) {
    std::array<std::vector<double>, 2> lists;
    for (const auto end = place + in_a_page; place != end; ++place) {
      lists[0].push_back(static_cast<double>(place->first));
      lists[1].push_back(static_cast<double>(place->second));
    }
    set(tags, code::strip_offsets, TagType::uint64, lists[0]);
    set(tags, code::strip_byte_counts, TagType::uint64, lists[1]);
    if (const Index page = (place - strips.places.begin()) / in_a_page - 1; page > 0)
      tags.merge(tags_of_page(page));
    const bool is_last = place == strips.places.end();
    bytes += directory_bytes(tags, offset + std::ssize(bytes), is_big, is_last);
    if (std::ssize(bytes) < mebibyte && !is_last) continue;
    offset += std::ssize(bytes);
    take(std::exchange(bytes, {}));
  }
  return offset;
}

void Directories::write(const File& file, Index offset, const Strips& strips,
                        const std::string& codec) const {
  const auto write_as = [&](bool is_big) {
    return emit(offset, strips, codec, is_big, writing_to(borrowed(file), offset));
  };
  const bool is_big = strips.end > UINT32_MAX || write_as(false) > UINT32_MAX;
  if (is_big) write_as(true);
  const std::string header =
      is_big ? std::string("II+\0\x08\0\0\0", 8) + number_as_bytes(offset, 8, false)
             : std::string("II*\0", 4) + number_as_bytes(offset, 4, false);
  file.write_at(0, bytes_of(header));
}

Index Directories::most_bytes() const {
  return emit(0, plain_strips(0), "", true, [](std::string_view /*bytes*/) {});
}

}  // namespace ndc::io::tiff
