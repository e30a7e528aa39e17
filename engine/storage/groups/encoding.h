#pragma once

#include <map>
#include <optional>

#include "engine/storage/groups/group.h"

// How a file stored an array, so that a copy can be stored in the same way. As in xarray, this
// travels with the array beside its attributes.

namespace ndc {

/// What the file holds in place of elements of the array's dtype.
struct ElementEncoding {
  enum class Kind : std::uint8_t {
    cf,           ///< Numbers that `attributes` pack or mask, or an enum's.
    cf_time,      ///< Numbers that count from an epoch, or in a unit of time.
    characters,   ///< Strings as an array of bytes with one more axis.
    other_float,  ///< The bytes of one of safetensors' floats that is no dtype.
    wide_float8,  ///< float8_e4m3fn in the two bytes that HDF5 needs for it.
    bitfield,     ///< PyTables' bools.
    fits,         ///< Numbers that BZERO, BSCALE or BLANK apply to.
    anndata,      ///< A group, for a categorical or for strings with a mask.
  };

  Kind kind = Kind::cf;
  DType dtype = DType::uint8;  ///< Of the stored numbers.

  /// "int16", "F8_E8M0": the stored dtype, where it holds other values than the array's own can.
  std::string stored_type = {};

  /// Those that were applied in reading, and so are true only of the stored numbers.
  Strings attributes = {};

  /// Turns elements into stored numbers, and throws for one that does not fit. Empty if their
  /// bytes are the same. Thread-safe.
  std::function<void(const std::byte* elements, Index count, std::byte* out)> encode = {};

  /// For `cf_time`: the dtype that `encode` takes.
  DType time = DType::datetime64;

  /// Whether `encode` rounds what was not read through this encoding.
  bool rounds = false;

  /// That of the array, if its elements share bytes.
  std::optional<Shape> packed_shape = {};

  std::vector<std::pair<std::string, std::int64_t>> enum_labels = {};
  std::string enum_name = {};

  Index string_length = 0;
  std::string string_dimension = {};

  std::optional<Member> categories = {};
};

using ElementEncodingPtr = std::shared_ptr<const ElementEncoding>;

struct Compression {
  std::string codec;
  int level = 0;
};

/// What a FITS header has for a keyword besides its value.
struct CardNotes {
  std::string comment = {};
  std::string verbatim = {};  ///< The card as it is stored, if its value is complex.
  std::string repeats = {};   ///< The later cards of the same keyword, as they are stored.
};

struct Encoding {
  ElementEncodingPtr elements = nullptr;  ///< Null if they are stored as they are.

  /// The stored numbers, which a copy takes as they are. Only for the file's own, whole array.
  SourcePtr stored = nullptr;

  /// For such an array of times: opens it again, as the numbers that it is without that decoding.
  Opener undecoded = {};

  /// The bytes of the stored number that stands where nothing was written, if the file names one.
  std::string fill = {};

  std::optional<Compression> compression = {};
  bool shuffles = true;
  bool has_checksums = false;
  bool is_compression_requested = false;  ///< By the program, and not taken from a file.

  /// For an array from Zarr: the name and the settings of its compressor, as JSON.
  std::string zarr_compressor = {};

  /// For an array from FITS, by keyword. The `verbatim` of "" has all the cards without a value.
  std::shared_ptr<const std::map<std::string, CardNotes>> cards = nullptr;

  /// The next three hold only for an array of this shape.
  Shape shape = {};
  Shape chunk = {};
  Shape shard = {};
  Axes unlimited_axes = {};

  Strings unlimited_dimensions = {};

  /// For bounds: the attributes that the file gives only to their coordinate.
  Strings inherited_attributes = {};
};

inline std::shared_ptr<const Encoding> shared(Encoding encoding) {
  return std::make_shared<Encoding>(std::move(encoding));
}

/// A copy to change. It is the default one if there is none.
inline Encoding encoding_in(const Metadata& metadata) {
  return metadata.encoding ? *metadata.encoding : Encoding();
}

inline ElementEncodingPtr element_encoding_in(const Metadata& metadata) {
  return metadata.encoding ? metadata.encoding->elements : nullptr;
}

inline bool is_encoded_as(const Metadata& metadata, ElementEncoding::Kind kind) {
  const ElementEncodingPtr encoding = element_encoding_in(metadata);
  return encoding && encoding->kind == kind;
}

/// Leaves the attributes, and the rest of the Encoding, as they are.
inline void set_element_encoding(Metadata& metadata, ElementEncoding elements) {
  Encoding encoding = encoding_in(metadata);
  encoding.elements = std::make_shared<ElementEncoding>(std::move(elements));
  metadata.encoding = shared(std::move(encoding));
}

/// The numbers behind the times of a file, if `other` is numbers too. Otherwise the member itself.
Member comparable_with(const Member& member, const Member& other);

/// Whether each would store the elements of the other as the same numbers.
bool have_same_element_encoding(const Metadata& first, const Metadata& second);

}  // namespace ndc
