#pragma once

#include "io/formats/csv/sample.h"

namespace ndc::io::csv {

struct FirstRecord {
  const Record* record;
  bool is_header;
};

/// Throws where the start of the file can be read in two ways.
FirstRecord first_after_title(Sample sample);

/// Whether a comment just above the sample is its header, as `# of items,price` may be: it has only
/// names, one for each column.
bool is_commented_header(const Sample& sample, const Comment& comment);

}  // namespace ndc::io::csv
