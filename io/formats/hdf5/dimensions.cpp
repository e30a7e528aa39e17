#include "io/formats/hdf5/dimensions.h"

#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/conventions.h"
#include "io/formats/hdf5/dimension_ids.h"
#include "io/formats/hdf5/stored_encoding.h"

namespace ndc::io::hdf5 {
namespace {

constexpr std::string_view reading = "read a dimension scale";

/// Empty if there is no dataset there, as when a dataset that a scale lists has been replaced.
Shape shape_at(hid_t file, haddr_t place) {
  const hid_t opened = H5Oopen_by_addr(file, place);
  if (opened < 0) return {};
  const Handle object(opened, reading);
  if (H5Iget_type(object) != H5I_DATASET) return {};
  return shape_in(Handle(H5Dget_space(object), reading), "a netCDF variable").value_or(Shape());
}

Index longest_use(hid_t file, hid_t scale, Index own_length) {
  Index longest = own_length;
  for (const auto& [variable, axis] : uses_of(scale)) {
    const Shape shape = shape_at(file, variable);
    if (axis < shape.size()) longest = std::max(longest, shape[axis]);
  }
  return longest;
}

/// 0 unless the scale is an unlimited netCDF dimension.
Index longest_variable(const std::shared_ptr<OpenFile>& file, haddr_t place) {
  const DatasetPtr scale = dataset_at(file, place, "a netCDF dimension");
  return scale && is_unlimited(*scale) && is_netcdf_variable(*scale) ? dimension_length(*scale) : 0;
}

Strings labels_of(const Dataset& dataset) {
  const std::optional<Member> labels =
      read_attribute(dataset.id(), "DIMENSION_LABELS", dataset.address);
  const SourcePtr text = labels ? text_in(*labels) : nullptr;
  const Index ndim = std::ssize(dataset.shape);
  return text && text->type().size() == ndim ? read_strings(*text, 0, ndim) : Strings(ndim);
}

/// In netCDF a group may have coordinates of its own along a dimension of a group above it. Gives
/// the nearest to the variable at `address`, or else the scale itself.
DatasetPtr nearest_coordinate_variable(const std::string& address, const DatasetPtr& scale) {
  if (H5Aexists(scale->id(), "_Netcdf4Dimid") <= 0) return scale;
  const std::shared_ptr<OpenFile>& file = scale->object->owner();
  const std::string prefix = file->file()->name() + ":";
  std::string group = address.starts_with(prefix + "/") ? before_last_name(address) : "";
  for (; group.size() > before_last_name(scale->address).size();
       group = before_last_name(group.substr(0, group.size() - 1))) {
    const std::string path = group.substr(prefix.size()) + last_name(scale->address);
    const hid_t opened = H5Dopen2(file->id(), path.c_str(), H5P_DEFAULT);
    if (opened < 0) continue;
    DatasetPtr own = dataset_in(file, Handle(opened, reading), prefix + path);
    if (scale_places(*own) == std::vector{scale->object->place()}) return own;
  }
  return scale;
}

}  // namespace

std::vector<haddr_t> scale_places(const Dataset& dataset) {
  std::vector<haddr_t> places(dataset.shape.size(), HADDR_UNDEF);
  if (H5Aexists(dataset.id(), "DIMENSION_LIST") <= 0) return places;
  const Handle attribute(H5Aopen(dataset.id(), "DIMENSION_LIST", H5P_DEFAULT), reading);
  const Handle space(H5Aget_space(attribute), reading);
  const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ), reading);
  std::vector<hvl_t> scales(places.size());
  if (H5Sget_simple_extent_npoints(space) != std::ssize(scales) ||
      H5Aread(attribute, type, scales.data()) < 0)
    return places;
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    if (scales[axis].len > 0) places[axis] = *static_cast<const hobj_ref_t*>(scales[axis].p);
    H5free_memory(scales[axis].p);
  }
  return places;
}

bool is_unlimited(const Dataset& scale) {
  return !scale.shape.empty() && scale.limits()[0] == H5S_UNLIMITED;
}

bool is_bare_dimension(hid_t dataset) {
  return text_attribute(dataset, "NAME").starts_with(bare_dimension_mark);
}

bool is_scale(hid_t dataset) { return text_attribute(dataset, "CLASS") == "DIMENSION_SCALE"; }

DatasetPtr dataset_at(const std::shared_ptr<OpenFile>& file, haddr_t place,
                      const std::string& address) {
  if (place == HADDR_UNDEF || shape_at(file->id(), place).empty()) return nullptr;
  return dataset_in(file, Handle(H5Oopen_by_addr(file->id(), place), reading), address);
}

std::vector<DatasetPtr> scales_of(const Dataset& dataset) {
  const std::shared_ptr<OpenFile>& file = dataset.object->owner();
  std::vector<DatasetPtr> scales;
  for (const haddr_t place : scale_places(dataset)) {
    const std::string path = place == HADDR_UNDEF ? "" : file->path_at(place);
    scales.push_back(path.empty() ? nullptr
                                  : dataset_at(file, place, file->file()->name() + ":" + path));
  }
  return scales;
}

std::vector<ScaleUse> uses_of(hid_t scale) {
  if (H5Aexists(scale, "REFERENCE_LIST") <= 0) return {};
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(ScaleUse)), reading);
  check(H5Tinsert(type, "dataset", offsetof(ScaleUse, dataset), H5T_STD_REF_OBJ), reading);
  check(H5Tinsert(type, "dimension", offsetof(ScaleUse, axis), H5T_NATIVE_UINT64), reading);
  const Handle attribute(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT), reading);
  std::vector<ScaleUse> uses(
      check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), reading)), reading));
  if (!uses.empty()) check(H5Aread(attribute, type, uses.data()), reading);
  return uses;
}

Index dimension_length(const Dataset& scale) {
  if (!is_unlimited(scale)) return scale.shape[0];
  return longest_use(scale.object->owner()->id(), scale.id(),
                     is_bare_dimension(scale.id()) ? 0 : scale.shape[0]);
}

std::optional<Member> coordinates_in(const DatasetPtr& scale, bool decodes_times) {
  if (is_bare_dimension(scale->id())) return std::nullopt;
  Member values = open_dataset(scale, {.decodes_times = decodes_times});
  return !table_in(values) && shape_of(values).size() == 1 ? std::optional(std::move(values))
                                                           : std::nullopt;
}

StructurePtr dimensions_of(const DatasetPtr& dataset, const Shape& shape, bool decodes_times) {
  const bool lacks_axes = shape.size() < dataset->shape.size();
  if (dataset->shape.empty() || (lacks_axes && !holds_strings_as_characters(*dataset)))
    return nullptr;
  std::vector<DatasetPtr> scales = scales_of(*dataset);
  if (!scales[0] && is_scale(dataset->id())) {
    if (scales.size() > 1) scales = scales_by_id(*dataset);
    if (scales.size() == 1 || is_netcdf_variable(*dataset)) scales[0] = dataset;
  }
  scales.resize(std::min(scales.size(), shape.size()));
  const Strings labels = labels_of(*dataset);
  std::vector<Dimension> dimensions(shape.size());
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    const DatasetPtr& scale = scales[axis];
    dimensions[axis].name = labels[axis];
    if (!scale) continue;
    const std::string own = last_name(scale->address);
    // netCDF programs copy the labels as an ordinary attribute, so in their files those may be
    // stale.
    const bool scale_decides = labels[axis].empty() || H5Aexists(scale->id(), "_Netcdf4Dimid") > 0;
    if (scale_decides) dimensions[axis].name = own.starts_with(nameless_dimension) ? "" : own;
    dimensions[axis].open_coordinates = [scale, decodes_times, length = shape[axis],
                                         address = dataset->address] {
      scale->object->file()->require_unchanged();
      const Lock lock;
      const std::optional<Member> values =
          coordinates_in(nearest_coordinate_variable(address, scale), decodes_times);
      return values && shape_of(*values)[0] == length ? values : std::nullopt;
    };
  }
  return named_structure(std::move(dimensions));
}

Member with_all_records(const Dataset& dataset, const Member& stored) {
  if (shape_of(stored) != dataset.shape || dataset.shape.empty() || table_in(stored)) return stored;
  const std::shared_ptr<OpenFile>& file = dataset.object->owner();
  std::vector<haddr_t> scales = scale_places(dataset);
  if (H5Aexists(dataset.id(), "REFERENCE_LIST") > 0) scales[0] = dataset.object->place();
  Shape shape = dataset.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (scales[axis] == HADDR_UNDEF) continue;
    const auto [known, is_new] = file->dimension_lengths().emplace(scales[axis], 0);
    if (is_new || file->is_writable()) known->second = longest_variable(file, scales[axis]);
    shape[axis] = std::max(shape[axis], known->second);
  }
  return padded(dataset, stored, shape);
}

Member padded(const Dataset& dataset, const Member& stored, const Shape& shape) {
  if (shape == shape_of(stored)) return stored;
  Prefill prefill = prefill_of(dataset);
  // Characters are padded with zero bytes, though they are read as numbers.
  if (H5Tget_class(*dataset.type) == H5T_STRING) prefill.is_netcdf_variable = false;
  return padded_with_fill(stored, shape, prefill, dataset.address);
}

}  // namespace ndc::io::hdf5
