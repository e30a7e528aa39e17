#pragma once

#include "engine/storage/file.h"
#include "engine/storage/groups/group.h"

// Classic netCDF: CDF-1, CDF-2 with 64-bit offsets, and CDF-5 with 64-bit sizes and more dtypes.

namespace ndc::io::cdf {

struct Variable {
  std::string name;
  Strings dimensions;
  Metadata metadata;  ///< Only its attributes.
  SourcePtr stored;
  bool is_characters = false;  ///< Then they are stored as uint8.
};

struct Contents {
  int version = 1;
  std::vector<std::pair<std::string, Index>> dimensions = {};
  std::string unlimited = {};  ///< Such a dimension is the first of each variable that has it.
  Metadata metadata = {};
  std::vector<Variable> variables = {};

  const Variable* find(const std::string& name) const;
  bool has_records(const Variable& variable) const {
    return !variable.dimensions.empty() && variable.dimensions[0] == unlimited;
  }
  bool has_dtype(DType dtype) const;

  /// The bytes of a variable, or of one record of it.
  Index slab_bytes(const Variable& variable) const;

  /// From one record to the next. A lone record variable has no padding.
  Index record_bytes() const;
};

Contents read_contents(const FilePtr& file);

/// The header, and where each variable begins. Throws if the version cannot hold so much.
std::pair<std::string, std::vector<Index>> header_for(const Contents& contents,
                                                      const std::string& file);

}  // namespace ndc::io::cdf
