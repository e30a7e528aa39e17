#pragma once

#include <map>
#include <set>

#include "io/formats/hdf5/writer/released_scales.h"

namespace ndc::io::hdf5 {

/// The labels and dimension scales of one save. h5py shows labels, and netCDF and xarray use only
/// scales, so each named axis gets both, or in a netCDF file only a scale. Its scale is the one of
/// that name in its group or above if that fits, and otherwise a new one. The Lock must be held,
/// but for plan().
class DimensionScales {
 public:
  DimensionScales(const Output& output, ReleasedScales& released)
      : output_(output), released_(released) {}

  /// Finds or writes a scale for each axis of the items that have `datasets`. Nothing in the file
  /// changes yet.
  void plan(std::span<const Item> items, std::span<const DatasetPtr> datasets);

  /// Links and attaches the scales, once the items are linked. Returns the new ones that have
  /// values, by path.
  std::map<std::string, DatasetPtr> attach();

 private:
  struct Scale {
    DatasetPtr dataset;
    Index length = 0;
    std::optional<Member> values = {};
    bool needs_link = false;
    std::string origin = {};  ///< The object that its values are a copy of, if any.
    std::string title = {};   ///< Its NAME, if not that of its link.
  };

  /// What one axis asks for.
  struct AxisRequest {
    std::string name;
    Index length;
    std::optional<Member> values;
    bool grows;
    std::string origin;

    bool fits(const Scale& scale) const;
  };

  std::string scale_for(const AxisRequest& wanted, const std::string& group);
  std::optional<Scale> find_scale(const std::string& path) const;
  bool may_replace(const Scale& scale, const AxisRequest& wanted) const;
  bool is_free(const std::string& path) const;
  bool would_hide_a_dimension(const std::string& path) const;
  bool has_renamed_variable(const std::string& path) const;
  Scale write_scale(const AxisRequest& wanted, const std::string& path) const;

  const Output& output_;
  ReleasedScales& released_;
  std::set<std::string> item_paths_;
  std::map<std::string, Scale> scales_;  ///< By path.
  std::vector<ScaleAttachment> attachments_;
};

}  // namespace ndc::io::hdf5
