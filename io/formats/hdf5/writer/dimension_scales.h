#pragma once

#include <map>
#include <set>

#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/writer/output.h"
#include "io/item.h"

namespace ndc::hdf5 {

/// The labels and dimension scales of one save. h5py shows labels, and netCDF and xarray use only
/// scales, so each named axis gets both, or in a netCDF file only a scale. Its scale is the one of
/// that name in its group or above if that fits, and otherwise a new one. The Lock must be held,
/// but for plan().
class Ties {
 public:
  Ties(const Output& output, const StoreOptions& options) : output_(output), options_(options) {}

  /// The dataset is to leave its scales, and perhaps the file.
  void release(const DatasetPtr& dataset);

  /// Releases all that the output clears. Throws if a scale there is needed elsewhere.
  void release_cleared();

  /// A longer copy is to have the scales of the dataset that it replaces.
  void transfer(const DatasetPtr& old, const DatasetPtr& longer);

  /// Throws if the dataset is a scale that others still need. One without values may give way to
  /// an item of its length, and an unlimited one to a longer copy.
  void require_replaceable(const DatasetPtr& dataset, const Item& item);

  /// Detaches what was released, or is to change scales. It must come before any of that is
  /// unlinked.
  void untie();

  /// Finds or writes a scale for each axis of the items that have `datasets`. Nothing in the file
  /// changes yet.
  void plan(std::span<const Item> items, std::span<const DatasetPtr> datasets);

  /// Once the items are linked. Gives the scales that it has linked too, by path, bare ones aside.
  std::map<std::string, DatasetPtr> tie();

 private:
  struct Scale {
    DatasetPtr dataset;
    Index length = 0;
    std::optional<Member> values = {};
    bool needs_link = false;
    std::string origin = {};  ///< The object that its values are a copy of, if any.
    std::string title = {};   ///< Its NAME, if not that of its link.
  };

  struct Tie {
    DatasetPtr dataset;
    unsigned axis;
    std::string scale;  ///< Its path.
    std::string label = {};
  };

  struct OldTie {
    DatasetPtr dataset;
    DatasetPtr scale;
    unsigned axis;
  };

  /// What one axis asks for.
  struct Wanted {
    std::string name;
    Index length;
    std::optional<Member> values;
    bool grows;
    std::string origin;

    bool fits(const Scale& scale) const;
  };

  std::string scale_for(const Wanted& wanted, const std::string& group);
  std::optional<Scale> find_scale(const std::string& path) const;
  bool gives_way(const Scale& scale, const Wanted& wanted) const;
  bool is_free(const std::string& path) const;
  bool would_hide_a_dimension(const std::string& path) const;
  bool has_renamed_variable(const std::string& path) const;
  std::vector<ScaleUse> lasting_uses(const Dataset& scale) const;
  void pass_on_uses(const DatasetPtr& scale, const std::string& path);
  Scale write_scale(const Wanted& wanted, const std::string& path) const;

  const Output& output_;
  const StoreOptions& options_;
  std::set<haddr_t> released_;
  std::map<haddr_t, Index> deserted_;  ///< The scales of those, with the lengths that they had.
  std::vector<OldTie> to_detach_;
  std::set<std::string> item_paths_;
  std::map<std::string, int> inherited_ids_;
  std::map<std::string, Scale> scales_;
  std::vector<Tie> ties_;
  std::vector<Tie> heirs_;  ///< Of arrays that stay, to scales that take the place of theirs.
  std::vector<Tie> transferred_;
};

}  // namespace ndc::hdf5
