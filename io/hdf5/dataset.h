#pragma once

#include "engine/core/encoding.h"
#include "engine/core/source.h"
#include "io/format.h"
#include "io/hdf5/library.h"

namespace ndc::hdf5 {

/// An open dataset of one of the dtypes.
struct Dataset {
  Handle id;
  FilePtr file;  ///< The one that holds it.
  Handle file_type;
  Handle creation;  ///< Its creation properties.
  std::string address;
  Encoding encoding;
  ArrayType type;

  /// `root` is the file in which the address begins. The Lock must be held.
  Dataset(Handle opened, const FilePtr& root, std::string its_address);

  /// Reads through the library, which handles any layout and filter, but one thread at a time. The
  /// region goes to the near corner of a C-order array of shape `room`.
  void read(const Region& region, const Shape& room, std::byte* out) const;
};

/// The fastest reader for the dataset's storage. Throws for one that would be misread. The Lock
/// must be held.
SourcePtr open_dataset(Dataset dataset, const ReadOptions& options);

}  // namespace ndc::hdf5
