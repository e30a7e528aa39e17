#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "io/conventions/saving/appending.h"
#include "io/formats/tiff/descriptions.h"
#include "io/formats/tiff/directories.h"
#include "io/formats/tiff/imagej_tags.h"
#include "io/formats/tiff/pages.h"
#include "io/formats/tiff/series.h"
#include "io/formats/tiff/tiff.h"
#include "io/store/replacement.h"

// All threads write pixels, where libtiff could only take one strip after another. The directories
// follow compressed pixels, whose sizes they hold, and precede plain ones, so that more can follow.

namespace ndc::io::tiff {
namespace {

constexpr Index header_bytes = 16;

/// Writes all but the pixels, and returns where those belong.
Index begin_plain(const File& file, const Directories& directories) {
  const Index pixels_at = round_up(header_bytes + directories.most_bytes(), 16);
  directories.write(file, header_bytes, directories.plain_strips(pixels_at), "");
  file.truncate(pixels_at);
  return pixels_at;
}

/// Each row starts a new byte.
void write_bits(const Item::Numbers& numbers, Index row_length, const EmitBytes& write) {
  Index column = 0;
  unsigned bits = 0;
  emit_numbers(numbers, [&](std::string_view flags) {
    std::string packed;
    for (const char flag : flags) {
      bits |= static_cast<unsigned>(flag) << (7 - column % 8);
      if ((column = (column + 1) % row_length) % 8 == 0)
        packed += static_cast<char>(std::exchange(bits, 0));
    }
    write(packed);
  });
}

/// Returns the directories if the file ends in the elements as they are.
std::optional<Directories> write_file(const FilePtr& file, const Item& item,
                                      const StoreOptions& options) {
  if (!item.numbers || item.numbers->type.size() == 0)
    throw Error("cannot save {}: TIFF holds only numbers, and at least one", file->name());
  const Item::Numbers& numbers = *item.numbers;
  Directories directories(file->name(), numbers.type, item.metadata);
  const PageFormat& format = directories.format();
  if (format.bits == 1) {
    write_bits(numbers, format.width * (format.is_planar ? 1 : format.samples),
               writing_to(file, begin_plain(*file, directories)));
    return std::nullopt;
  }
  const std::optional<Compression> compression =
      options.compression ? options.compression : encoding_in(item.metadata).compression;
  if (!compression || compression->codec == "none" || numbers.type.ndim() < 2) {
    FileSink sink({file, begin_plain(*file, directories), numbers.type, file->name()});
    numbers.fill(sink);
    return directories;
  }
  const std::string codec = compression->codec == "zstd" ? "zstd" : "gzip";
  const unsigned level = codec == compression->codec ? compression->level : 1;
  const Strips strips =
      write_strips(numbers, directories.row_axis(), CodecPipeline({{&codec_named(codec), {level}}}),
                   file, header_bytes);
  directories.write(*file, round_up(strips.end, 8), strips, codec);
  return std::nullopt;
}

/// Gives `longer` a list for each of `page_texts` that is one in the old or in the added rows.
/// False if there is none.
bool join_page_texts(const Member& old, const Metadata& added, Item& longer) {
  bool has_any = false;
  for (const auto& [own_code, name] : page_texts) {
    const std::array parts{find_attribute(metadata_of(old), name), find_attribute(added, name)};
    const std::array ends{shape_of(old)[0], longer.shape()[0]};
    const auto is_list = [](const std::optional<Member>& part) {
      return part && !shape_of(*part).empty();
    };
    if (std::ranges::none_of(parts, is_list)) continue;
    Strings texts;
    for (std::size_t side = 0; side < 2; ++side) {
      if (const SourcePtr text = parts[side] ? text_in(parts[side].value()) : nullptr)
        std::ranges::move(read_strings(*text, 0, text->type().size()), std::back_inserter(texts));
      texts.resize(ends[side]);
    }
    longer.metadata =
        with_attribute(std::move(longer.metadata), name, text_in_memory(name, {ends[1]}, texts));
    has_any = true;
  }
  return has_any;
}

bool has_several_images(const FilePtr& file) {
  try {
    const std::vector<Series> all =
        is_tiff(*file) ? find_series(*file, read_pages(file)) : std::vector<Series>();
    return std::ranges::count(all, false, &Series::is_reduced) > 1;
  } catch (const Error&) {
    return false;  // A damaged file may be replaced.
  }
}

/// The file must be what `directories` would make of its number of rows, whoever added the last.
bool copy_for_more_pages(const Replacement& replacement, const Directories& directories,
                         Index row_bytes, Index bytes) {
  const FilePtr& original = replacement.original();
  if (!is_tiff(*original)) return false;
  const std::optional<Index> pixels_at = read_first_page(original).data;
  const Index old_bytes = original->size() - pixels_at.value_or(0);
  if (!pixels_at || old_bytes <= 0 || old_bytes % row_bytes != 0) return false;
  const File& draft = *replacement.draft();
  if (begin_plain(draft, directories.with_rows(old_bytes / row_bytes)) != pixels_at ||
      !original->has_at(0, draft.bytes_at(0, *pixels_at)))
    return false;
  draft.truncate(0);
  const Index longer_at =
      begin_plain(draft, directories.with_rows((old_bytes + bytes) / row_bytes));
  draft.copy_from(*original, *pixels_at, longer_at, old_bytes);
  return true;
}

}  // namespace
}  // namespace ndc::io::tiff

namespace ndc::io {

void write_tiff(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  if (!options.replace && replacement.replaces_content() &&
      tiff::has_several_images(replacement.original()))
    throw Error("{} has several series of images, and saving one array would lose them all",
                replacement.draft()->name())
        .hint("save it to a new file, or add --replace");
  tiff::write_file(replacement.draft(), item, options);
}

std::optional<Appender> append_to_tiff(const Replacement& replacement, const Item& item,
                                       const StoreOptions& options) {
  const std::string& name = replacement.draft()->name();
  if (!is_tiff(*replacement.original())) throw not_in_format(name, "TIFF");
  const Member old = open_tiff(replacement.original(), {.raw = true});
  if (metadata_of(old).parts)
    throw Error("cannot append to {}: the images after its first series would be lost", name);
  const tiff::Tags tags = tiff::read_tags(*replacement.original(),
                                          tiff::read_first_page(replacement.original()).directory);
  bool has_more =
      tags.contains(tiff::code::sub_directories) ||
      tiff::says_more_than_attributes(lone_string(find_attribute(metadata_of(old), "ome_xml")));
  tiff::imagej_attributes(tags, &has_more);
  if (has_more)
    throw Error(
        "cannot append to {}: its pyramid, overlays or some of its OME metadata would be lost",
        name)
        .hint("save the concatenation to a new file");
  Item longer = appended(old, item);
  longer.metadata = without_attributes(std::move(longer.metadata), {"ome_xml"});
  const bool has_page_texts = tiff::join_page_texts(old, item.metadata, longer);
  const std::optional<tiff::Directories> plain =
      tiff::write_file(replacement.draft(), longer, options);
  if (!plain || has_page_texts) return std::nullopt;
  return appender_of_numbers(
      plain->type(), [all = *plain](const Replacement& next, const ArrayType& row, Index bytes) {
        return tiff::copy_for_more_pages(next, all, row.nbytes(), bytes);
      });
}

}  // namespace ndc::io
