#include "io/conventions/sparse_groups.h"

#include "engine/storage/groups/attributes.h"
#include "engine/storage/stored_array.h"
#include "io/conventions/booleans.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/sparse_members.h"

namespace ndc::io {
namespace {

/// "csr", "csc" or "". Before version 0.7, AnnData used h5sparse's attributes.
std::string anndata_scheme(const AttributeReader& group) {
  const std::string encoding = group.text("encoding-type");
  const std::string scheme =
      encoding.empty() ? group.text("h5sparse_format") + "_matrix" : encoding;
  return scheme == "csr_matrix" || scheme == "csc_matrix" ? scheme.substr(0, 3) : "";
}

/// MATLAB leaves out the values and their rows if there are none.
SparseParts matlab_parts(const AttributeReader& group, const Group& parts,
                         const std::string& address) {
  const bool is_logical = group.text("MATLAB_class") == "logical";
  const SourcePtr pointers = sparse_part(parts, "jc", address);
  if (!parts.find("data") && !parts.find("ir")) {
    return {SparseParts::Scheme::columns,
            StoredArray::in_memory({is_logical ? DType::boolean : DType::float64, {0}}),
            {lengths_source({})},
            pointers};
  }
  const SourcePtr values = sparse_part(parts, "data", address);
  return {SparseParts::Scheme::columns,
          is_logical && values->type().dtype == DType::uint8 ? as_logical(values) : values,
          {sparse_part(parts, "ir", address)},
          pointers};
}

/// The encoding without what depends on an array's dtype or shape.
std::shared_ptr<const Encoding> compression_of(const Metadata& metadata) {
  const Encoding whole = encoding_in(metadata);
  Encoding encoding;
  encoding.compression = whole.compression;
  encoding.is_compression_requested = whole.is_compression_requested;
  encoding.zarr_compressor = whole.zarr_compressor;
  return shared(std::move(encoding));
}

}  // namespace

bool is_sparse_group(const AttributeReader& group) {
  return group.has("MATLAB_sparse") || !anndata_scheme(group).empty();
}

SourcePtr open_sparse_group(const AttributeReader& group, const GroupPtr& parts) {
  const std::string address = parts->address();
  const auto lengths = [&](const char* name) { return read_lengths(group.find(name), address); };
  const auto part = [&](const char* name) { return sparse_part(*parts, name, address); };
  const std::string scheme = anndata_scheme(group);
  SparseParts stored = scheme.empty() ? matlab_parts(group, *parts, address)
                                      : SparseParts{scheme == "csr" ? SparseParts::Scheme::rows
                                                                    : SparseParts::Scheme::columns,
                                                    part("data"),
                                                    {part("indices")},
                                                    part("indptr")};
  const Shape shape = scheme.empty()
                          ? Shape{lengths("MATLAB_sparse")[0], stored.pointers->type().size() - 1}
                          : lengths(group.has("shape") ? "shape" : "h5sparse_shape");
  Metadata metadata = parts->metadata();
  const Metadata of_values = stored.values->metadata();
  metadata.filters = of_values.filters;
  metadata.encoding = compression_of(of_values);
  metadata.stored_as =
      stored_as_sparse(scheme.empty() ? "csc" : scheme, stored.values->type().size());
  metadata.spent_attributes.insert(
      metadata.spent_attributes.end(),
      {"encoding-type", "encoding-version", "shape", "h5sparse_format", "h5sparse_shape",
       "MATLAB_class", "MATLAB_sparse", "MATLAB_int_decode", "H5PATH"});
  return sparse_source(
      {stored.values->type().dtype, shape}, address, [stored] { return stored; },
      std::move(metadata));
}

GroupPtr sparse_group_parts(const Item& item, const std::string& address) {
  if (item.shape().size() != 2) {
    throw Error(
        "cannot save {}: a sparse array in this format must have two axes, and this has shape {}",
        address, item.shape())
        .hint("an .npz file takes any shape");
  }
  const SparseParts parts = item.structure->sparse_parts(SparseParts::Scheme::rows);
  const MetadataReader of_part = [encoding = compression_of(item.metadata)] {
    return Metadata{.encoding = encoding};
  };
  Listing members{address};
  for (const auto& [name, part] :
       {std::pair("data", parts.values), {"indices", parts.indices[0]}, {"indptr", parts.pointers}})
    members.members.emplace_back(name, [member = with_metadata(part, of_part)] { return member; });
  Metadata metadata = with_attribute(with_encoding_type(item.metadata, "csr_matrix"), "shape",
                                     lengths_source(item.shape()));
  members.metadata = [metadata] { return metadata; };
  return listed_group(std::move(members));
}

}  // namespace ndc::io
