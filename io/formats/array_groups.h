#pragma once

#include "io/formats/writing.h"

namespace ndc::io {

/// How HDF5 and Zarr store a sparse, categorical or nullable array, as AnnData does.
struct ArrayGroup {
  struct Part {
    Item item;  ///< It may be stored as a group in turn.
    StoreOptions options;
  };
  Metadata metadata;
  std::vector<Part> parts;
};

/// Nothing if the item is to be stored as a plain array.
std::optional<ArrayGroup> as_array_group(const Item& item, const StoreOptions& options,
                                         const std::string& address);

}  // namespace ndc::io
