#pragma once

#include "io/formats/json.h"
#include "io/formats/strips.h"
#include "io/formats/tiff/pages.h"
#include "io/formats/tiff/tags.h"

namespace ndc::io::tiff {

/// All that a new file says about an array, but for its pixels. It refers to no source, so any
/// thread may use it.
class Directories {
 public:
  Directories(std::string name, ArrayType type, const Metadata& metadata);

  Directories with_rows(Index rows) const;

  const ArrayType& type() const { return type_; }
  const PageFormat& format() const { return format_; }
  int row_axis() const { return static_cast<int>(axes_.rfind('Y')); }

  /// A strip for each plane, end to end from `offset` on.
  Strips plain_strips(Index offset) const;

  /// Writes them from `offset` on, and the file's header, which says BigTIFF if they or the strips
  /// end past 4 GiB. `codec` is empty, "gzip" or "zstd".
  void write(const File& file, Index offset, const Strips& strips, const std::string& codec) const;

  /// The most bytes that write() takes for plain strips.
  Index most_bytes() const;

 private:
  void find_format();
  Index planes() const { return format_.is_planar ? format_.samples : 1; }
  std::vector<double> numbers_of(const std::string& name) const { return numbers_.at(name); }
  Tags image_tags() const;
  Tags describing_tags() const;
  Tags tags_of_page(std::size_t page) const;
  Index emit(Index offset, const Strips& strips, const std::string& codec, bool is_big,
             const EmitBytes& take) const;

  std::string name_;
  ArrayType type_;
  Json attributes_;
  std::map<std::string, std::vector<double>> numbers_;  ///< Of the attributes that are tags.
  std::string axes_;
  PageFormat format_;
};

}  // namespace ndc::io::tiff
