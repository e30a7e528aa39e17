#pragma once

#include "engine/storage/groups/structure.h"
#include "io/conventions/variables.h"
#include "io/formats/hdf5/dataset.h"

// Dimension scales, and the netCDF dimensions that are made of them. The Lock must be held.

namespace ndc::io::hdf5 {

/// The start of the attribute NAME of a bare dimension: one without coordinates, which netCDF
/// stores as a dataset that looks like zeros.
inline constexpr std::string_view bare_dimension_mark =
    "This is a netCDF dimension but not a netCDF variable";

/// The prefix of a variable that has the name of a dimension, and is not its coordinate.
inline constexpr std::string_view renamed_by_netcdf = "_nc4_non_coord_";

bool is_bare_dimension(hid_t dataset);
bool is_scale(hid_t dataset);

/// For each axis, its first scale, or null.
std::vector<DatasetPtr> scales_of(const Dataset& dataset);

/// Where the first scale of each axis is, or HADDR_UNDEF.
std::vector<haddr_t> scale_places(const Dataset& dataset);

bool is_unlimited(const Dataset& scale);

/// An axis that a scale is attached to.
struct ScaleUse {
  hobj_ref_t dataset;
  std::uint64_t axis;
};
std::vector<ScaleUse> uses_of(hid_t scale);

/// Null if no dataset is there, as when a dataset that a scale lists has been replaced.
DatasetPtr dataset_at(const std::shared_ptr<OpenFile>& file, haddr_t place,
                      const std::string& address);

/// The length of the dimension, which is past that of the scale if its variables have grown.
Index dimension_length(const Dataset& scale);

/// Nothing for a bare dimension, and for anything but a 1-D array of numbers or text.
std::optional<Member> coordinates_in(const DatasetPtr& scale, bool decodes_times = true);

/// Names from labels, or else from scales, for a member of `shape`. Null if no axis has either.
StructurePtr dimensions_of(const DatasetPtr& dataset, const Shape& shape,
                           bool decodes_times = true);

/// In netCDF, an unlimited dimension is as long as its longest variable, and the others end in fill
/// values that are not stored. This pads `stored` with those, if it lacks any.
Member with_all_records(const Dataset& dataset, const Member& stored);

/// The dataset's stored numbers or text, with fill values out to a larger shape.
Member padded(const Dataset& dataset, const Member& stored, const Shape& shape);

}  // namespace ndc::io::hdf5
