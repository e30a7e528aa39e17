#pragma once

#include <span>

#include "io/formats/csv/structure.h"

namespace ndc::csv {

struct FirstRecord {
  const Record* record;
  bool is_header;
};

/// Looks at the first records of a file, whose dialect and width are known. Throws where they can
/// be read in two ways.
FirstRecord first_after_title(const Structure& structure, const TextFileOptions& options,
                              std::span<const Record> records);

/// Whether a comment above those records is their header, as `# of items,price` may be.
bool is_commented_header(const Structure& structure, const TextFileOptions& options,
                         const Comment& comment, std::span<const Record> records);

}  // namespace ndc::csv
