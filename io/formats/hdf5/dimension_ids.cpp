#include "io/formats/hdf5/dimension_ids.h"

#include "io/formats/hdf5/dimensions.h"

namespace ndc::io::hdf5 {

std::vector<int> read_ids(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  constexpr std::string_view action = "read the dimensions of a netCDF variable";
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT), action);
  std::vector<int> ids(
      check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), action)), action));
  if (!ids.empty() && H5Aread(attribute, H5T_NATIVE_INT, ids.data()) < 0) ids.clear();
  return ids;
}

void for_each_dataset(const std::shared_ptr<OpenFile>& file,
                      const std::function<void(const DatasetPtr&)>& visit) {
  for (const haddr_t place : objects_within(file->id())) {
    const hid_t opened = H5Oopen_by_addr(file->id(), place);
    if (opened < 0) continue;
    const std::string& name = file->file()->name();
    if (Handle object(opened, name); H5Iget_type(object) == H5I_DATASET)
      visit(dataset_in(file, std::move(object), name));
  }
}

std::optional<int> dimension_id(hid_t scale) {
  const std::vector<int> ids = read_ids(scale, dimension_id_attribute);
  return ids.size() == 1 ? std::optional(ids[0]) : std::nullopt;
}

std::vector<DatasetPtr> scales_by_id(const Dataset& scale) {
  std::vector<DatasetPtr> scales(scale.shape.size());
  const std::vector<int> ids = read_ids(scale.id(), axis_ids_attribute);
  if (ids.size() != scales.size()) return scales;
  const std::shared_ptr<OpenFile>& file = scale.object->owner();
  for_each_dataset(file, [&](const DatasetPtr& dataset) {
    const std::optional<int> id =
        is_scale(dataset->id()) ? dimension_id(dataset->id()) : std::nullopt;
    const haddr_t place = dataset->object->place();
    for (std::size_t axis = 0; axis < ids.size(); ++axis) {
      if (ids[axis] == id)
        scales[axis] = dataset_at(file, place, dataset->address + ":" + file->path_at(place));
    }
  });
  return scales;
}

}  // namespace ndc::io::hdf5
