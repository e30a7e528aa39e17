#pragma once

#include "io/codecs/codec_pipeline.h"
#include "io/codecs/element.h"
#include "io/formats/zarr/hierarchy.h"

namespace ndc::io::zarr {

/// What the metadata of an array says, in either version.
struct ArraySpec {
  Shape shape;
  Shape chunk;       ///< What is decoded at once.
  Shape shard = {};  ///< What one object holds. Empty if that is one chunk.
  Strings dimensions = {};

  /// Its kind is `text_pointer` for strings of any length.
  Element element = {};

  /// An element that was never written, as it is stored, but in native byte order if it is plain.
  std::string fill = {};
  bool has_fill = false;

  Axes order = {};        ///< Of the axes within a chunk.
  Axes shard_order = {};  ///< Of the chunks within the index of a shard.

  CodecPipeline codecs{std::vector<CodecPipeline::Step>()};
  Strings codec_names = {};
  Json compressor = {};  ///< In version 2's terms. Null if there is none.

  bool has_index_checksum = false;
  bool is_index_first = false;
  bool is_index_big_endian = false;

  std::string key_prefix = {};
  std::string separator = ".";

  /// Throws if it is damaged, or needs something that ndc lacks.
  static ArraySpec of(const Node& node, const std::string& address);

  bool holds_strings() const { return element.kind == Element::Kind::text_pointer; }
  const Shape& object_shape() const { return shard.empty() ? chunk : shard; }

  /// Of the object that holds the element at that position.
  std::string key_at(const Shape& position) const;

  /// Of the chunk at that position, in the index of its shard.
  Index entry_at(const Shape& position) const;
  Index index_bytes() const;
};

/// How version 3 spells the dtype of numbers, times or text.
Json data_type_for(DType dtype);
std::string dtype_in_version_2(DType dtype);

/// The bytes of a number for a fill value. Throws if it is none.
std::string number_fill(const Json& fill, DType dtype);

/// The fill value for the bytes of such an element.
Json fill_as_json(DType dtype, std::string bytes);

}  // namespace ndc::io::zarr
