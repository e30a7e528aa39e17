#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/shape.h"

namespace ndc {

class Group;
using GroupPtr = std::shared_ptr<const Group>;

/// What a file says about a member, besides its type and its elements.
struct Metadata {
  GroupPtr attributes = nullptr;

  /// Attributes that would be false on a copy: they were applied, or point into the file.
  std::vector<std::string> spent_attributes = {};

  Shape chunks = {};
  std::vector<std::string> filters = {};

  /// None, or one for each axis, which may be empty.
  std::vector<std::string> dimension_names = {};

  /// How the elements are stored, where that is not as their dtype.
  std::string stored_as = {};

  /// Why reading the elements would fail, where the headers show it.
  std::string problem = {};

  bool is_dimension_scale = false;

  /// HDF5's null dataspace, which reads as shape (0,).
  bool has_no_shape = false;
};

/// Gathering Metadata costs more than opening a member, so it waits until it is asked for.
using MetadataReader = std::function<Metadata()>;

inline Metadata no_metadata() { return {}; }

}  // namespace ndc
