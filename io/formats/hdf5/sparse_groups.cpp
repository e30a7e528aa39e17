#include "io/formats/hdf5/sparse_groups.h"

#include "engine/storage/groups/attributes.h"
#include "engine/storage/stored_array.h"
#include "io/conventions/sparse_members.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/conventions.h"
#include "io/formats/hdf5/writer/dataset_writer.h"

namespace ndc::hdf5 {
namespace {

using Scheme = SparseParts::Scheme;

/// "csr", "csc" or "". Before version 0.7, AnnData used h5sparse's attributes.
std::string anndata_scheme(hid_t group) {
  const std::string encoding = text_attribute(group, "encoding-type");
  const std::string scheme =
      encoding.empty() ? text_attribute(group, "h5sparse_format") + "_matrix" : encoding;
  return scheme == "csr_matrix" || scheme == "csc_matrix" ? scheme.substr(0, 3) : "";
}

/// It leaves out the values and their rows if there are none.
SparseParts matlab_parts(hid_t group, const Group& parts, const std::string& address) {
  const bool is_logical = text_attribute(group, "MATLAB_class") == "logical";
  const SourcePtr pointers = sparse_part(parts, "jc", address);
  if (!parts.find("data") && !parts.find("ir")) {
    return {Scheme::columns,
            StoredArray::in_memory({is_logical ? DType::boolean : DType::float64, {0}}),
            {lengths_source({})},
            pointers};
  }
  const SourcePtr values = sparse_part(parts, "data", address);
  return {Scheme::columns,
          is_logical && values->type().dtype == DType::uint8 ? as_logical(values) : values,
          {sparse_part(parts, "ir", address)},
          pointers};
}

}  // namespace

bool is_sparse_group(hid_t group) {
  return H5Aexists(group, "MATLAB_sparse") > 0 || !anndata_scheme(group).empty();
}

SourcePtr open_sparse_group(hid_t group, const GroupPtr& parts) {
  const std::string address = parts->address();
  const auto lengths = [&](const char* name) {
    return read_lengths(read_attribute(group, name, address), address);
  };
  const auto part = [&](const char* name) { return sparse_part(*parts, name, address); };
  const std::string scheme = anndata_scheme(group);
  SparseParts stored = scheme.empty()
                           ? matlab_parts(group, *parts, address)
                           : SparseParts{scheme == "csr" ? Scheme::rows : Scheme::columns,
                                         part("data"),
                                         {part("indices")},
                                         part("indptr")};
  const Shape shape = scheme.empty()
                          ? Shape{lengths("MATLAB_sparse")[0], stored.pointers->type().size() - 1}
                          : lengths(H5Aexists(group, "shape") > 0 ? "shape" : "h5sparse_shape");
  Metadata metadata = parts->metadata();
  const Metadata of_values = stored.values->metadata();
  metadata.filters = of_values.filters;
  metadata.encoding = shared(Encoding{.compression = encoding_in(of_values).compression});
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

ObjectPtr write_sparse_group(const Output& output, const Item& item, const StoreOptions& options) {
  const std::string address = output.address_of(item.path);
  if (item.shape().size() != 2) {
    throw Error("cannot save {}: a sparse array in HDF5 must have two axes, and this has shape {}",
                address, item.shape())
        .hint("an .npz file takes any shape");
  }
  const SparseParts parts = item.structure->sparse_parts(Scheme::rows);
  Listing members{address};
  for (const auto& [name, part] :
       {std::pair("data", parts.values), {"indices", parts.indices[0]}, {"indptr", parts.pointers}})
    members.members.emplace_back(name, [bare = with_metadata(part, no_metadata)] { return bare; });
  Metadata metadata = with_encoding_type(item.metadata, "csr_matrix");
  metadata = with_attribute(std::move(metadata), "shape", lengths_source(item.shape()));
  return write_array_group(
      output, item.path, *listed_group(std::move(members)), metadata,
      {.compression =
           options.compression ? options.compression : encoding_in(metadata).compression});
}

ObjectPtr write_array_group(const Output& output, const std::string& path, const Group& parts,
                            const Metadata& metadata, const StoreOptions& options) {
  std::vector<std::pair<std::string, ObjectPtr>> objects;
  for (const std::string& name : parts.names()) {
    Item part = item_copying(parts.find(name).value(), join_member_paths(path, name));
    const StoreOptions storing{.compression = options.compression};
    if (output.is_netcdf && part.numbers && part.numbers->type.dtype == DType::boolean)
      throw Error("cannot save {}: netCDF has no bool", output.address_of(path))
          .hint("add --dtype int8, or name the file .h5");
    objects.emplace_back(name, part.metadata.parts
                                   ? write_array_group(output, part.path, *part.metadata.parts,
                                                       part.metadata, storing)
                                   : write_dataset(output, part, storing)->object);
  }
  const Lock lock;
  output.reserve(0);
  Handle group(
      H5Gcreate_anon(output.id(), group_creation(H5P_GROUP_CREATE, output.is_netcdf), H5P_DEFAULT),
      output.action());
  for (const auto& [name, object] : objects)
    check(H5Olink(object->id(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT), output.action());
  write_attributes(output, group, metadata);
  return std::make_shared<Object>(std::move(group), output.opened, output.address_of(path));
}

}  // namespace ndc::hdf5
