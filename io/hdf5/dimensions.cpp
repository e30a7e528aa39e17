#include "io/hdf5/dimensions.h"

#include <array>

#include "engine/core/box_copy.h"
#include "engine/core/encoding.h"
#include "io/hdf5/attributes.h"

namespace ndc::hdf5 {
namespace {

constexpr std::string_view reading = "read a dimension scale";

/// Where the first scale of each axis is, or HADDR_UNDEF.
std::vector<haddr_t> scales_of(const Dataset& dataset) {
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

/// Empty if there is no dataset there, as after one that a scale lists was replaced.
Shape shape_at(hid_t file, haddr_t place) {
  const hid_t opened = H5Oopen_by_addr(file, place);
  if (opened < 0) return {};
  const Handle object(opened, reading);
  if (H5Iget_type(object) != H5I_DATASET) return {};
  return shape_in(Handle(H5Dget_space(object), reading), "a netCDF variable").value_or(Shape());
}

/// 0 unless the scale is a netCDF dimension.
Index longest_variable(hid_t file, haddr_t place) {
  const Shape own = shape_at(file, place);
  if (own.empty()) return 0;
  const Handle scale(H5Oopen_by_addr(file, place), reading);
  if (H5Aexists(scale, "_Netcdf4Dimid") <= 0) return 0;
  if (H5Aexists(scale, "REFERENCE_LIST") <= 0) return own[0];
  struct Use {
    hobj_ref_t variable;
    std::uint64_t axis;
  };
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Use)), reading);
  check(H5Tinsert(type, "dataset", offsetof(Use, variable), H5T_STD_REF_OBJ), reading);
  check(H5Tinsert(type, "dimension", offsetof(Use, axis), H5T_NATIVE_UINT64), reading);
  const Handle attribute(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT), reading);
  std::vector<Use> uses(
      check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), reading)), reading));
  if (!uses.empty()) check(H5Aread(attribute, type, uses.data()), reading);
  Index longest = own[0];
  for (const auto& [variable, axis] : uses) {
    const Shape shape = shape_at(file, variable);
    if (axis < shape.size()) longest = std::max(longest, shape[axis]);
  }
  return longest;
}

SourcePtr padded(const SourcePtr& stored, const Shape& shape,
                 const std::array<std::byte, max_itemsize>& fill) {
  const auto read = [stored, fill](const Region& region, std::byte* out) {
    const Index size = itemsize(stored->type().dtype);
    const Box whole{out, c_strides(shape_of(region), size)};
    copy_box(shape_of(region), size, whole, {fill.data(), Strides(region.size())});
    Region inside = region;
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const Index left = stored->type().shape[axis] - region[axis].start;
      if (left <= 0) return;
      inside[axis].count = std::min(region[axis].count, ceil_div(left, region[axis].step));
    }
    read_into(*stored, inside, whole);
  };
  ReadCost cost = stored->cost();
  cost.per_element += itemsize(stored->type().dtype);
  return function_source({stored->type().dtype, shape}, stored->layout(), cost, stored->describe(),
                         read);
}

}  // namespace

bool is_bare_dimension(hid_t dataset) {
  return text_attribute(dataset, "NAME")
      .starts_with("This is a netCDF dimension but not a netCDF variable");
}

std::vector<std::string> dimension_names(const Dataset& dataset, bool is_scale) {
  Strings names;
  for (const haddr_t scale : scales_of(dataset))
    names.push_back(scale == HADDR_UNDEF ? "" : dataset.object->owner()->name_at(scale));
  if (is_scale && names.size() == 1)
    names[0] = dataset.address.substr(dataset.address.rfind('/') + 1);
  const std::optional<Member> labels =
      read_attribute(dataset.id(), "DIMENSION_LABELS", dataset.address);
  const auto* text = labels ? std::get_if<TextPtr>(&*labels) : nullptr;
  if (text != nullptr && !names.empty() && (*text)->size() == std::ssize(names)) {
    const Strings given = (*text)->read(0, std::ssize(names));
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (!given[axis].empty()) names[axis] = given[axis];
    }
  }
  return joined(names, "").empty() ? Strings() : names;
}

SourcePtr with_all_records(const Dataset& dataset, const SourcePtr& stored) {
  const Element element = element_of(*dataset.type);
  if (!element.is_plain() || dataset.chunk().empty()) return stored;
  OpenFile& file = *dataset.object->owner();
  std::vector<haddr_t> scales = scales_of(dataset);
  if (H5Aexists(dataset.id(), "REFERENCE_LIST") > 0) scales[0] = dataset.object->place();
  const std::vector<hsize_t> limits = dataset.limits();
  Shape shape = dataset.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (scales[axis] == HADDR_UNDEF || limits[axis] != H5S_UNLIMITED) continue;
    const auto [known, is_new] = file.dimension_lengths().emplace(scales[axis], 0);
    if (is_new || file.is_writable()) known->second = longest_variable(file.id(), scales[axis]);
    shape[axis] = std::max(shape[axis], known->second);
  }
  if (shape == dataset.shape) return stored;
  ArrayType{element.dtype, shape}.validate();
  std::array<std::byte, max_itemsize> fill{};
  check(H5Pget_fill_value(dataset.creation, *dataset.type, fill.data()), "read " + dataset.address);
  Encoding{element.dtype, element.big_endian}.decode(fill.data(), 1);
  return padded(stored, shape, fill);
}

}  // namespace ndc::hdf5
