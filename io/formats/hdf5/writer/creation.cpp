#include "io/formats/hdf5/writer/creation.h"

#include <algorithm>
#include <array>

#include "io/codecs/chunk_sink.h"
#include "io/codecs/codec.h"
#include "io/formats/hdf5/filters.h"

namespace ndc::io::hdf5 {
namespace {

constexpr std::string_view preparing_dataset = "prepare an HDF5 dataset";

Axes unlimited_axes(const Item& item, const Encoding& encoding, bool appends) {
  const Shape shape = item.shape();
  const Strings names = dimension_names_in(item.structure);
  Axes axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const bool was_unlimited =
        axis < std::ssize(names) && !names[axis].empty()
            ? std::ranges::count(encoding.unlimited_dimensions, names[axis]) > 0
            : encoding.shape == shape && contains(encoding.unlimited_axes, axis);
    if (was_unlimited || (appends && axis == 0 && !item.is_fixed)) axes.push_back(axis);
  }
  return axes;
}

/// `wanted` is used only if it has as many axes as the array.
Shape chunk_for(const Shape& shape, Index itemsize, const Shape& wanted, const Axes& unlimited) {
  Shape chunk = wanted.size() == shape.size() ? wanted : sensible_chunk(shape, itemsize, unlimited);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!contains(unlimited, axis)) chunk[axis] = std::min(chunk[axis], shape[axis]);
  }
  if (element_count(chunk) == 0) return {};
  const ArrayType bytes{DType::uint8, followed_by(chunk, {itemsize})};
  bytes.validate();
  if (bytes.size() >= Index{1} << 32)
    throw Error("chunks of shape {} take {}, and HDF5's limit is 4 GiB", chunk,
                byte_size_text(bytes.size()));
  return chunk;
}

void add_codec(hid_t properties, const Compression& compression, Index chunk_bytes) {
  const auto level = static_cast<unsigned>(compression.level);
  // The parameters that h5py writes: its filter's version, lzf's version, and the size of a chunk.
  const std::array<unsigned, 3> for_lzf{4, 0x0105, static_cast<unsigned>(chunk_bytes)};
  check(compression.codec == "gzip"   ? H5Pset_deflate(properties, level)
        : compression.codec == "szip" ? H5Pset_szip(properties, H5_SZIP_NN_OPTION_MASK, level)
        : compression.codec == "zstd"
            ? H5Pset_filter(properties, zstd_filter, H5Z_FLAG_OPTIONAL, 1, &level)
            : H5Pset_filter(properties, lzf_filter, H5Z_FLAG_OPTIONAL, for_lzf.size(),
                            for_lzf.data()),
        preparing_dataset);
}

/// Finds a named type in the root group that equals this one, or commits this one there.
Handle named_type(const Output& output, Handle type, std::string name) {
  const std::string action = output.action();
  for (; H5Lexists(output.id(), name.c_str(), H5P_DEFAULT) > 0; name += "_t") {
    const hid_t opened = H5Topen2(output.id(), name.c_str(), H5P_DEFAULT);
    if (opened < 0) continue;
    if (Handle other(opened, action); H5Tequal(other, type) > 0) return other;
  }
  output.reserve(0);
  check(H5Tcommit2(output.id(), name.c_str(), type, H5P_DEFAULT,
                   untimed_properties(H5P_DATATYPE_CREATE), H5P_DEFAULT),
        action);
  return type;
}

/// netCDF reads an enum only as a named type, which the columns of a table do not get.
Element without_enums(Element element) {
  element.enum_labels.clear();
  std::ranges::transform(element.fields, element.fields.begin(), without_enums);
  return element;
}

}  // namespace

DatasetCreation::DatasetCreation(const Item& item, Index itemsize, const StoreOptions& options,
                                 bool is_netcdf)
    : space(simple_space(item.shape())), properties(untimed_properties(H5P_DATASET_CREATE)) {
  const Shape shape = item.shape();
  if (item.metadata.has_no_shape && shape == Shape{0}) {
    space = Handle(H5Screate(H5S_NULL), preparing_dataset);
    return;
  }
  Encoding encoding = encoding_in(item.metadata);
  const Axes unlimited = unlimited_axes(item, encoding, options.append);
  if (encoding.shape != shape) encoding.chunk.clear();
  if (options.compression) {
    const bool is_plain = options.compression->codec == "none";
    encoding = {.compression = is_plain ? std::nullopt : options.compression,
                .shuffles = !is_plain,
                .chunk = is_plain && unlimited.empty() ? Shape() : encoding.chunk};
  }
  if (is_netcdf && encoding.compression && encoding.compression->codec == "lzf")
    encoding.compression = parse_compression("gzip");
  // Only pointers to the strings would be filtered, and netCDF refuses that.
  if (is_netcdf && item.records && !table_in(*item.records)) encoding = {.chunk = encoding.chunk};
  if (options.chunks.size() == shape.size()) encoding.chunk = options.chunks;
  if (shape.empty() || (!encoding.compression && !encoding.has_checksums && unlimited.empty() &&
                        encoding.chunk.empty()))
    return;
  chunk = chunk_for(shape, itemsize, encoding.chunk, unlimited);
  if (chunk.empty()) return;
  const int ndim = static_cast<int>(shape.size());
  check(H5Pset_chunk(properties, ndim, std::vector<hsize_t>(chunk.begin(), chunk.end()).data()),
        preparing_dataset);
  // szip's level is its block, which a chunk must fill.
  if (encoding.compression && encoding.compression->codec == "szip" &&
      (element_count(chunk) < encoding.compression->level || !item.numbers))
    encoding.compression = parse_compression("gzip");
  if (encoding.compression && encoding.shuffles)
    check(H5Pset_shuffle(properties), preparing_dataset);
  if (encoding.compression)
    add_codec(properties, *encoding.compression, element_count(chunk) * itemsize);
  if (encoding.has_checksums && item.numbers)
    check(H5Pset_fletcher32(properties), preparing_dataset);
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  std::vector<hsize_t> limits = lengths;
  for (const int axis : unlimited) limits[axis] = H5S_UNLIMITED;
  check(H5Sset_extent_simple(space, ndim, lengths.data(), limits.data()), preparing_dataset);
}

Handle stored_type(const Output& output, const Item& item, const Element& element) {
  const ElementEncodingPtr encoding = item.numbers ? element_encoding_in(item.metadata) : nullptr;
  using Encoded = ElementEncoding::Kind;
  const Encoded kind = encoding ? encoding->kind : Encoded::cf;
  const bool is_enum = encoding && !encoding->enum_labels.empty();
  Handle type = is_enum                        ? enum_type(element.dtype, encoding->enum_labels)
                : kind == Encoded::wide_float8 ? float_type(wide_float8_format)
                : kind == Encoded::bitfield    ? Handle(H5Tcopy(H5T_STD_B8LE), output.action())
                : kind == Encoded::characters
                    ? Handle(H5Tcopy(H5T_C_S1), output.action())
                    : file_type(output.is_netcdf() ? without_enums(element) : element);
  if (!output.is_netcdf() || !(is_enum || H5Tget_class(type) == H5T_COMPOUND)) return type;
  const std::string name = is_enum && !encoding->enum_name.empty() ? encoding->enum_name
                           : !is_enum && item.numbers ? formatted("{}_t", element.dtype)
                                                      : last_name(item.path) + "_t";
  return named_type(output, std::move(type), name);
}

}  // namespace ndc::io::hdf5
