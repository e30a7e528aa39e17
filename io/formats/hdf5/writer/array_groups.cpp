#include "io/formats/hdf5/writer/array_groups.h"

#include "io/conventions/sparse_groups.h"
#include "io/formats/hdf5/writer/attribute_writer.h"
#include "io/formats/hdf5/writer/dataset_writer.h"

namespace ndc::io::hdf5 {

ObjectPtr write_sparse_group(const Output& output, const Item& item, const StoreOptions& options) {
  const GroupPtr parts = sparse_group_parts(item, output.address_of(item.path));
  const Metadata metadata = parts->metadata();
  return write_array_group(
      output, item.path, *parts, metadata,
      {.compression =
           options.compression ? options.compression : encoding_in(metadata).compression});
}

ObjectPtr write_array_group(const Output& output, const std::string& path, const Group& parts,
                            const Metadata& metadata, const StoreOptions& options) {
  std::vector<std::pair<std::string, ObjectPtr>> objects;
  for (const std::string& name : parts.names()) {
    Item part = item_copying(parts.find(name).value(), join_member_paths(path, name));
    StoreOptions storing{.compression = options.compression};
    if (name != "categories") storing.chunks = options.chunks;
    if (output.is_netcdf() && part.numbers && part.numbers->type.dtype == DType::boolean)
      throw Error("cannot save {}: netCDF has no bool", output.address_of(path))
          .hint("add --dtype int8, or name the file .h5");
    objects.emplace_back(name, part.metadata.parts
                                   ? write_array_group(output, part.path, *part.metadata.parts,
                                                       part.metadata, storing)
                                   : write_dataset(output, part, storing)->object);
  }
  const Lock lock;
  output.reserve(0);
  Handle group(H5Gcreate_anon(output.id(), group_creation(H5P_GROUP_CREATE, output.is_netcdf()),
                              H5P_DEFAULT),
               output.action());
  for (const auto& [name, object] : objects)
    check(H5Olink(object->id(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT), output.action());
  write_attributes(output, group, metadata);
  return std::make_shared<Object>(std::move(group), output.opened, output.address_of(path));
}

}  // namespace ndc::io::hdf5
