#include "io/formats/hdf5/writer/netcdf_numbering.h"

#include <algorithm>
#include <climits>
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/types.h"

namespace ndc::io::hdf5 {
namespace {

/// Without any, the attribute is deleted.
void write_ids(const Output& output, hid_t object, const char* name, const std::vector<int>& ids) {
  const std::vector<int> old = read_ids(object, name);
  if (old == ids) return;
  const std::string action = output.action();
  output.reserve(0);
  if (!old.empty() && old.size() != ids.size()) check(H5Adelete(object, name), action);
  if (ids.empty()) return;
  const Handle space =
      simple_space(name == dimension_id_attribute ? Shape() : Shape{std::ssize(ids)});
  Handle attribute(old.size() == ids.size()
                       ? H5Aopen(object, name, H5P_DEFAULT)
                       : H5Acreate2(object, name, H5T_STD_I32LE, space, H5P_DEFAULT, H5P_DEFAULT),
                   action);
  check(H5Awrite(attribute, H5T_NATIVE_INT, ids.data()), action);
  attribute.close(action);
}

bool is_classic_type(hid_t type) {
  const Element element = element_of(type);
  if (element.kind == Element::Kind::bytes) return true;
  return element.is_plain() && H5Tget_class(type) != H5T_ENUM &&
         is_among(info_of(element.dtype).name, "int8 int16 int32 float32 float64");
}

bool has_classic_attributes(hid_t object, const std::string& action) {
  Strings names;
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name, &names), action);
  return std::ranges::all_of(names, [&](const std::string& name) {
    return is_among(name, "DIMENSION_LIST REFERENCE_LIST") ||
           is_classic_type(Handle(
               H5Aget_type(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT), action)), action));
  });
}

}  // namespace

void set_dimension_id(const Output& output, hid_t scale, int id) {
  write_ids(output, scale, dimension_id_attribute, {id});
}

void number_dimensions(const Output& output) {
  std::multimap<int, haddr_t> by_old_id;
  for_each_dataset(output.opened, [&](const DatasetPtr& dataset) {
    if (is_scale(dataset->id()))
      by_old_id.emplace(dimension_id(dataset->id()).value_or(INT_MAX), dataset->object->place());
  });
  std::map<haddr_t, int> id_at;
  std::map<int, int> renumbered;
  for (const auto& [old, place] : by_old_id) {
    const auto id = static_cast<int>(id_at.size());
    id_at[place] = id;
    renumbered.emplace(old, id);
  }
  for_each_dataset(output.opened, [&](const DatasetPtr& dataset) {
    const auto own = id_at.find(dataset->object->place());
    if (own != id_at.end()) set_dimension_id(output, dataset->id(), own->second);
    std::vector<int> ids = read_ids(dataset->id(), axis_ids_attribute);
    if (ids.empty() || ids.size() != dataset->shape.size()) return;
    if (own != id_at.end()) {
      for (int& id : ids) id = renumbered.contains(id) ? renumbered[id] : id;
      ids[0] = own->second;
    } else {
      std::ranges::transform(scale_places(*dataset), ids.begin(), [&](haddr_t place) {
        return id_at.contains(place) ? id_at[place] : -1;
      });
      if (std::ranges::count(ids, -1) > 0) ids.clear();
    }
    write_ids(output, dataset->id(), axis_ids_attribute, ids);
  });
}

void record_dimensions(const Output& output, const Dataset& scale,
                       const std::vector<DatasetPtr>& scales) {
  number_dimensions(output);
  std::vector<int> ids(scales.size());
  std::ranges::transform(scales, ids.begin(),
                         [](const DatasetPtr& one) { return dimension_id(one->id()).value(); });
  write_ids(output, scale.id(), axis_ids_attribute, ids);
}

void update_data_model(const Output& output) {
  if (H5Aexists(output.id(), "_nc3_strict") <= 0) return;
  const std::string action = output.action();
  bool is_classic = has_classic_attributes(output.id(), action);
  std::size_t objects = 1;
  int unlimited = 0;
  for_each_dataset(output.opened, [&](const DatasetPtr& dataset) {
    ++objects;
    unlimited += is_scale(dataset->id()) && is_unlimited(*dataset) ? 1 : 0;
    is_classic = is_classic && is_classic_type(*dataset->type) &&
                 has_classic_attributes(dataset->id(), action);
  });
  if (!is_classic || unlimited > 1 || objects < objects_within(output.id()).size())
    check(H5Adelete(output.id(), "_nc3_strict"), action);
}

}  // namespace ndc::io::hdf5
