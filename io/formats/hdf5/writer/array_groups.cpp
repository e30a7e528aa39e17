#include "io/formats/hdf5/writer/array_groups.h"

#include "io/formats/array_groups.h"
#include "io/formats/hdf5/writer/attribute_writer.h"
#include "io/formats/hdf5/writer/dataset_writer.h"

namespace ndc::io::hdf5 {

ObjectPtr write_array_group(const Output& output, const Item& item, const StoreOptions& options) {
  const std::string address = output.address_of(item.path);
  const std::optional<ArrayGroup> stored = as_array_group(item, options, address);
  if (!stored) return nullptr;
  std::vector<std::pair<std::string, ObjectPtr>> objects;
  for (const auto& [part, storing] : stored->parts) {
    if (output.is_netcdf() && part.numbers && part.numbers->type.dtype == DType::boolean)
      throw Error("cannot save {}: netCDF has no bool", address)
          .hint("add --dtype int8, or name the file .h5");
    const ObjectPtr inner = write_array_group(output, part, storing);
    objects.emplace_back(last_name(part.path),
                         inner ? inner : write_dataset(output, part, storing)->object);
  }
  const Lock lock;
  output.reserve(0);
  Handle group(H5Gcreate_anon(output.id(), group_creation(H5P_GROUP_CREATE, output.is_netcdf()),
                              H5P_DEFAULT),
               output.action());
  for (const auto& [name, object] : objects)
    check(H5Olink(object->id(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT), output.action());
  write_attributes(output, group, stored->metadata);
  return std::make_shared<Object>(std::move(group), output.opened, address);
}

}  // namespace ndc::io::hdf5
