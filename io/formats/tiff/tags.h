#pragma once

#include <array>
#include <map>

#include "engine/storage/file.h"
#include "engine/storage/groups/group.h"

// The entries of a directory. libtiff drops a second description, rounds rationals, and does not
// know GeoTIFF's tags, so what describes an image is read and written here.

namespace ndc::io::tiff {

enum class TagType : std::uint8_t {
  bytes = 1,
  text = 2,
  uint16 = 3,
  uint32 = 4,
  rational = 5,
  float64 = 12,
  directory = 13,
  uint64 = 16,
  big_directory = 18
};

struct Tag {
  TagType type;
  std::vector<double> numbers = {};  ///< A rational takes two.
  std::string text = {};             ///< Or the bytes.
};
using Tags = std::multimap<int, Tag>;

namespace code {
inline constexpr int width = 256, height = 257, bits_per_sample = 258, compression = 259,
                     photometric = 262, description = 270, strip_offsets = 273,
                     samples_per_pixel = 277, rows_per_strip = 278, strip_byte_counts = 279,
                     x_resolution = 282, y_resolution = 283, planar_configuration = 284,
                     resolution_unit = 296, date_time = 306, colour_map = 320,
                     sub_directories = 330, extra_samples = 338, sample_format = 339,
                     ycbcr_subsampling = 530, metamorph_planes = 33629, imagej_counts = 50838,
                     imagej_metadata = 50839;
}

/// A tag that is an attribute of that name.
struct NamedTag {
  int code;
  const char* name;
  TagType type;
};
std::span<const NamedTag> named_tags();

/// Text that may differ from page to page. Its attribute is then a list, with an item for each.
inline constexpr std::array<std::pair<int, const char*>, 2> page_texts{
    {{code::description, "ImageDescription"}, {code::date_time, "DateTime"}}};

/// Those that describe the image of a directory.
Tags read_tags(const File& file, Index directory);

/// A directory that is to lie at `offset`, with its values. Unless it `is_last`, it points to the
/// byte that follows them.
std::string directory_bytes(const Tags& tags, Index offset, bool is_big, bool is_last);

}  // namespace ndc::io::tiff
