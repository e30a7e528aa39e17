#include <cmath>

#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "io/conventions/saving/appending.h"
#include "io/formats/strips.h"
#include "io/formats/tiff/descriptions.h"
#include "io/formats/tiff/tiff.h"
#include "io/store/replacement.h"

// The pixels come first, from all threads, and the directories after them, when it is known whether
// they need BigTIFF. libtiff could only take one strip after another.

namespace ndc::io::tiff {
namespace {

constexpr Index pixels_at = 16;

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

class TiffWriter {
 public:
  TiffWriter(FilePtr file, const Item& item)
      : file_(std::move(file)),
        item_(item),
        type_(item.numbers.value().type),
        attributes_(attributes_as_json(item.metadata)),
        axes_(axes_for(type_, attributes_)) {
    const auto length_of = [&](char letter) {
      return axes_.find(letter) != axes_.npos ? type_.shape[axes_.rfind(letter)] : 1;
    };
    format_ = {length_of('Y'), length_of('X'),
               axes_.ends_with("YXS") || axes_.ends_with("SYX") ? length_of('S') : 1};
    format_.is_planar = axes_.ends_with("SYX");
    format_.bits = type_.dtype == DType::boolean ? 1 : static_cast<int>(8 * itemsize(type_.dtype));
    if (std::max(format_.height, format_.width) > UINT32_MAX || format_.samples > UINT16_MAX)
      throw Error("cannot save {}: shape {} is too large for TIFF", file_->name(), type_.shape);
  }

  void write(const std::optional<Compression>& compression) {
    Tags tags = image_tags();
    Tags first = describing_tags();
    const bool compresses =
        compression && compression->codec != "none" && format_.bits > 1 && type_.ndim() > 1;
    const std::string codec = !compresses ? "" : compression->codec == "zstd" ? "zstd" : "gzip";
    const Strips strips =
        compresses ? write_strips(*item_.numbers, static_cast<int>(axes_.rfind('Y')),
                                  CodecPipeline({{&codec_named(codec),
                                                  {codec == compression->codec
                                                       ? static_cast<unsigned>(compression->level)
                                                       : 1}}}),
                                  file_, pixels_at)
                   : write_plain();
    set(tags, 259, TagType::uint16, {codec.empty() ? 1. : codec == "gzip" ? 8 : 50000});
    set(tags, 278, TagType::uint32, {static_cast<double>(strips.rows)});
    first.insert(tags.begin(), tags.end());
    if (!write_directories(first, tags, strips, false))
      write_directories(first, tags, strips, true);
  }

 private:
  static void set(Tags& tags, int own_code, TagType type, std::vector<double> numbers) {
    tags.erase(own_code);
    tags.emplace(own_code, Tag{type, std::move(numbers)});
  }

  Index planes() const { return format_.is_planar ? format_.samples : 1; }

  /// Those that every page has.
  Tags image_tags() const {
    enum Photometric : std::uint8_t { white_is_zero, black_is_zero, rgb, palette };
    const Index samples = format_.samples;
    const std::vector<double> given =
        numbers_of_attribute(item_.metadata, "PhotometricInterpretation");
    const std::vector<double> colours = numbers_of_attribute(item_.metadata, "ColorMap");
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
    set(tags, 256, TagType::uint32, {static_cast<double>(format_.width)});
    set(tags, 257, TagType::uint32, {static_cast<double>(format_.height)});
    set(tags, 258, TagType::uint16, each(format_.bits));
    set(tags, code::photometric, TagType::uint16, {static_cast<double>(photometric)});
    set(tags, 277, TagType::uint16, {static_cast<double>(samples)});
    set(tags, 284, TagType::uint16, {format_.is_planar ? 2. : 1});
    set(tags, 339, TagType::uint16,
        each(kind == DTypeKind::signed_integer ? 2
             : kind == DTypeKind::real         ? 3
             : kind == DTypeKind::complex      ? 6
                                               : 1));
    if (photometric == 6) set(tags, 530, TagType::uint16, {1, 1});
    if (has_colour_map) set(tags, code::colour_map, TagType::uint16, colours);
    if (std::vector<double> extra = numbers_of_attribute(item_.metadata, "ExtraSamples");
        samples > needed[photometric]) {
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

  /// Those of the first page alone.
  Tags describing_tags() const {
    Tags tags;
    Json others = attributes_;
    for (const auto& [own_code, name, type] : named_tags()) {
      const Json& value = field(attributes_, name);
      const std::vector<double> numbers = numbers_of_attribute(item_.metadata, name);
      others.erase(name);
      if (own_code == code::photometric || own_code == code::colour_map ||
          own_code == code::extra_samples || value.is_null())
        continue;
      if (type == TagType::text) {
        tags.emplace(
            own_code,
            Tag{type, {}, value.is_string() ? value.get<std::string>() : document_text(value)});
      } else if (!numbers.empty() && (type == TagType::float64 || std::ranges::min(numbers) >= 0)) {
        set(tags, own_code, type, numbers);
      }
    }
    const Json own = field(others, "ImageDescription");
    others.erase("ImageDescription");
    const std::string name = lower_case(file_->name());
    const std::string shape = description_for(
        type_, axes_, others, name.ends_with(".ome.tif") || name.ends_with(".ome.tiff"));
    // tifffile looks for its JSON in a second description too, where others read only the first.
    Strings texts{shape};
    if (own.is_string())
      texts.insert(shape.starts_with('{') ? texts.begin() : texts.end(), own.get<std::string>());
    for (const std::string& text : texts)
      tags.emplace(code::description, Tag{TagType::text, {}, text});
    return tags;
  }

  /// A strip for each plane.
  Strips write_plain() const {
    const Index length = format_.width * format_.samples / planes();
    const Index plane_bytes = format_.height * ceil_div(length * format_.bits, 8);
    Strips strips{format_.height, {}, pixels_at};
    for (Index left = type_.size() / length / format_.height; left > 0; --left)
      strips.places.emplace_back(std::exchange(strips.end, strips.end + plane_bytes), plane_bytes);
    if (format_.bits > 1) {
      FileSink sink({file_, pixels_at, type_, file_->name()});
      item_.numbers->fill(sink);
      return strips;
    }
    const EmitBytes write = writing_to(file_, pixels_at);
    Index column = 0;
    unsigned bits = 0;
    emit_numbers(*item_.numbers, [&](std::string_view flags) {
      std::string packed;
      for (const char flag : flags) {
        bits |= static_cast<unsigned>(flag) << (7 - column % 8);
        if ((column = (column + 1) % length) % 8 == 0)
          packed += static_cast<char>(std::exchange(bits, 0));
      }
      write(packed);
    });
    return strips;
  }

  /// False if they would end past 4 GiB, and that needs BigTIFF.
  bool write_directories(Tags tags, const Tags& later, const Strips& strips, bool is_big) const {
    const Index in_a_page = format_.height / strips.rows * planes();
    const Index start = round_up(strips.end, 8);
    Index offset = start;
    std::string bytes;
    for (auto place = strips.places.begin(); place != strips.places.end(); tags = later) {
      std::array<std::vector<double>, 2> lists;
      for (const auto end = place + in_a_page; place != end; ++place) {
        lists[0].push_back(static_cast<double>(place->first));
        lists[1].push_back(static_cast<double>(place->second));
      }
      set(tags, 273, TagType::uint64, lists[0]);
      set(tags, 279, TagType::uint64, lists[1]);
      bytes +=
          directory_bytes(tags, offset + std::ssize(bytes), is_big, place == strips.places.end());
      if (!is_big && offset + std::ssize(bytes) > UINT32_MAX) return false;
      if (std::ssize(bytes) < mebibyte && place != strips.places.end()) continue;
      file_->write_at(std::exchange(offset, offset + std::ssize(bytes)), bytes_of(bytes));
      bytes.clear();
    }
    const std::string header =
        is_big ? std::string("II+\0\x08\0\0\0", 8) + number_as_bytes(start, 8, false)
               : std::string("II*\0", 4) + number_as_bytes(start, 4, false);
    file_->write_at(0, bytes_of(header));
    return true;
  }

  FilePtr file_;
  const Item& item_;
  ArrayType type_;
  Json attributes_;
  std::string axes_;
  PageFormat format_;
};

}  // namespace
}  // namespace ndc::io::tiff

namespace ndc::io {

void write_tiff(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  if (!item.numbers || item.numbers->type.size() == 0)
    throw Error("cannot save {}: TIFF holds only numbers, and at least one",
                replacement.draft()->name());
  tiff::TiffWriter(replacement.draft(), item)
      .write(options.compression ? options.compression : encoding_in(item.metadata).compression);
}

std::optional<Appender> append_to_tiff(const Replacement& replacement, const Item& item,
                                       const StoreOptions& options) {
  const std::string& name = replacement.draft()->name();
  if (!is_tiff(*replacement.original())) throw not_in_format(name, "TIFF");
  const Member old = open_tiff(replacement.original(), {});
  if (metadata_of(old).parts)
    throw Error("cannot append to {}: the images after its first series would be lost", name);
  Item longer = appended(old, item);
  longer.metadata = without_attributes(std::move(longer.metadata), {"ome_xml"});
  write_tiff(replacement, longer, options);
  return std::nullopt;
}

}  // namespace ndc::io
