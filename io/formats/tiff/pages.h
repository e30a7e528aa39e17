#pragma once

#include "engine/storage/file.h"
#include "engine/storage/source.h"

// The pages of a TIFF file and their pixels, through libtiff, which is loaded on first use.

namespace ndc::io::tiff {

/// Pages that agree in this can be stacked.
struct PageFormat {
  Index height = 0;
  Index width = 0;
  Index samples = 1;
  Index depth = 1;
  bool is_planar = false;
  int bits = 1;
  int sample_format = 1;
  int compression = 1;
  int photometric = 1;
  Index block_height = 0;  ///< Of a strip or a tile.
  Index block_width = 0;
  bool is_tiled = false;
  bool is_subsampled = false;

  /// Rows and columns, with any samples before or after them, and tifffile's letters for those.
  Shape shape() const;
  std::string axes() const;

  /// Throws if there is none.
  DType dtype(const std::string& address) const;

  /// Empty if there is none.
  std::string codec_name() const;

  auto operator<=>(const PageFormat&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Page {
  Index directory;  ///< Its offset.
  PageFormat format;
  bool is_reduced = false;  ///< A thumbnail, an overview or a mask.

  /// Set if its elements lie there end to end, as they are.
  std::optional<Index> data = {};
};

std::vector<Page> read_pages(const FilePtr& file);
Page read_first_page(const FilePtr& file);

/// Pages of one format as an array, with `leading` in front of their own shape. If that takes more
/// than there are, the rest follow the first page's data. A tile that was never written has `fill`.
SourcePtr open_pages(const FilePtr& file, std::vector<Page> pages, const Shape& leading,
                     double fill, const std::string& address);

}  // namespace ndc::io::tiff
