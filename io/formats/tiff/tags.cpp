#include "io/formats/tiff/tags.h"

#include <algorithm>

#include "engine/base/error.h"
#include "io/store/byte_reader.h"

namespace ndc::io::tiff {
namespace {

/// Of one number. 0 for a type that is not read.
Index size_of_tag_type(TagType type) {
  switch (type) {
    case TagType::bytes:
    case TagType::text: return 1;
    case TagType::uint16: return 2;
    case TagType::directory:
    case TagType::uint32:
    case TagType::rational: return 4;
    case TagType::float64:
    case TagType::big_directory:
    case TagType::uint64: return 8;
  }
  return 0;
}

bool describes_image(int wanted) {
  constexpr std::array others{code::description,     code::x_resolution,     code::y_resolution,
                              code::resolution_unit, code::metamorph_planes, code::sub_directories,
                              code::imagej_counts,   code::imagej_metadata};
  return std::ranges::count(others, wanted) > 0 ||
         std::ranges::count(named_tags(), wanted, &NamedTag::code) > 0;
}

}  // namespace

std::span<const NamedTag> named_tags() {
  static constexpr std::array table = std::to_array<NamedTag>({
      {code::photometric, "PhotometricInterpretation", TagType::uint16},
      {269, "DocumentName", TagType::text},
      {271, "Make", TagType::text},
      {272, "Model", TagType::text},
      {274, "Orientation", TagType::uint16},
      {code::date_time, "DateTime", TagType::text},
      {315, "Artist", TagType::text},
      {code::colour_map, "ColorMap", TagType::uint16},
      {code::extra_samples, "ExtraSamples", TagType::uint16},
      {33432, "Copyright", TagType::text},
      {33550, "ModelPixelScale", TagType::float64},
      {33922, "ModelTiepoint", TagType::float64},
      {34264, "ModelTransformation", TagType::float64},
      {34735, "GeoKeyDirectory", TagType::uint16},
      {34736, "GeoDoubleParams", TagType::float64},
      {34737, "GeoAsciiParams", TagType::text},
      {42112, "GDAL_METADATA", TagType::text},
      {42113, "GDAL_NODATA", TagType::text},
  });
  return table;
}

Tags read_tags(const File& file, Index directory) {
  constexpr Index most_bytes = 64 * mebibyte;
  const bool big_endian = file.has_at(0, "MM");
  const Index word = file.has_at(big_endian ? 3 : 2, "+") ? 8 : 4;
  ByteReader entries(file, directory, big_endian);
  Tags tags;
  Index room = most_bytes;
  for (Index left = entries.number(word == 8 ? 8 : 2); left > 0; --left) {
    const auto own_code = static_cast<int>(entries.number(2));
    Tag tag{static_cast<TagType>(entries.number(2))};
    const std::uint64_t count = number_in(entries.take(word), big_endian);
    std::string bytes = entries.take(word);
    const Index size = size_of_tag_type(tag.type);
    const Index each = size * (tag.type == TagType::rational ? 2 : 1);
    if (!describes_image(own_code) || size == 0 || count > static_cast<std::uint64_t>(room / each))
      continue;
    const Index total = static_cast<Index>(count) * each;
    room -= total;
    const auto offset = static_cast<Index>(number_in(bytes, big_endian) & INT64_MAX);
    bytes = total <= word ? bytes.substr(0, total) : file.bytes_at(offset, total);
    if (std::ssize(bytes) < total)
      throw Error("{} is truncated: it lacks the value of tag {}", file.name(), own_code);
    if (tag.type == TagType::text) tag.text = bytes.substr(0, bytes.find('\0'));
    if (tag.type == TagType::bytes) tag.text = bytes;
    for (Index at = 0; at < total && size > 1; at += size) {
      const std::uint64_t bits = number_in(std::string_view(bytes).substr(at, size), big_endian);
      tag.numbers.push_back(tag.type == TagType::float64 ? std::bit_cast<double>(bits)
                                                         : static_cast<double>(bits));
    }
    tags.emplace(own_code, std::move(tag));
  }
  return tags;
}

std::string directory_bytes(const Tags& tags, Index offset, bool is_big, bool is_last) {
  const Index word = is_big ? 8 : 4;
  std::string entries = number_as_bytes(tags.size(), is_big ? 8 : 2, false);
  const Index values_at = offset + std::ssize(entries) + std::ssize(tags) * (4 + 2 * word) + word;
  std::string values;
  for (const auto& [own_code, tag] : tags) {
    const TagType type = tag.type == TagType::uint64 && !is_big ? TagType::uint32 : tag.type;
    std::string bytes = type == TagType::text ? tag.text + '\0' : tag.text;
    for (const double number : tag.numbers)
      bytes += number_as_bytes(type == TagType::float64 ? std::bit_cast<std::uint64_t>(number)
                                                        : static_cast<std::uint64_t>(number),
                               size_of_tag_type(type), false);
    const Index count =
        std::ssize(bytes) / size_of_tag_type(type) / (type == TagType::rational ? 2 : 1);
    entries += number_as_bytes(own_code, 2, false) +
               number_as_bytes(static_cast<int>(type), 2, false) +
               number_as_bytes(count, word, false);
    if (std::ssize(bytes) <= word) {
      entries.append(bytes).append(word - bytes.size(), '\0');
      continue;
    }
    entries += number_as_bytes(values_at + values.size(), word, false);
    values.append(bytes).append(bytes.size() % 2, '\0');
  }
  return entries + number_as_bytes(is_last ? 0 : values_at + values.size(), word, false) + values;
}

}  // namespace ndc::io::tiff
