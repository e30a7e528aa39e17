#pragma once

#include <map>
#include <set>
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/writer/output.h"
#include "io/formats/writing.h"

namespace ndc::io::hdf5 {

/// An axis of a dataset, with the scale and the label that it is to get.
struct ScaleAttachment {
  DatasetPtr dataset;
  unsigned axis;
  std::string scale;  ///< Its path, or empty for only a label.
  std::string label = {};
};

/// A 1-D array under the name of its own dimension is that dimension's scale, as in netCDF. So is
/// the copy of a scale under its old name.
bool is_own_scale(const Item& item);

/// What becomes of the dimension scales in a file when one save replaces datasets that use them, or
/// the scales themselves. The Lock must be held.
class ReleasedScales {
 public:
  ReleasedScales(const Output& output, bool appends) : output_(output), appends_(appends) {}

  /// Notes that the dataset is to be detached from its scales, and perhaps unlinked.
  void release(const DatasetPtr& dataset);

  /// Releases all that the output clears. Throws if a scale there is needed elsewhere.
  void release_cleared();

  /// Notes that a longer copy is to have the scales of the dataset that it replaces.
  void transfer(const DatasetPtr& old, const DatasetPtr& longer);

  /// Throws if the dataset is a scale that others still need. One without values may be replaced by
  /// an item of its length, and an unlimited one by a longer copy.
  void require_replaceable(const DatasetPtr& dataset, const Item& item);

  /// Notes that the new scale at `path` is to take over the uses and the netCDF id of `scale`.
  void pass_on_uses(const DatasetPtr& scale, const std::string& path);

  /// Detaches what was released, or is to change scales. It must come before any of that is
  /// unlinked.
  void detach();

  /// The uses of a scale by datasets that were not released.
  std::vector<ScaleUse> lasting_uses(const Dataset& scale) const;

  /// The length that its dimension had, if a dataset that used it was released.
  std::optional<Index> former_length(const Dataset& scale) const;

  /// Whether the new scale at `path` takes over any uses.
  bool has_passed_on(const std::string& path) const;
  std::optional<int> inherited_id(const std::string& path) const;

  /// What pass_on_uses() and transfer() have left to be attached.
  std::vector<ScaleAttachment> reattachments() const;

 private:
  struct Attached {
    DatasetPtr dataset;
    DatasetPtr scale;
    unsigned axis;
  };

  const Output& output_;
  bool appends_;
  std::set<haddr_t> released_;
  std::map<haddr_t, Index> former_lengths_;
  std::vector<Attached> to_detach_;
  std::map<std::string, int> inherited_ids_;
  std::vector<ScaleAttachment> passed_on_;
  std::vector<ScaleAttachment> transferred_;
};

}  // namespace ndc::io::hdf5
