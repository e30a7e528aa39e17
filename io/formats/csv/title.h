#pragma once

#include "io/formats/csv/sample.h"

namespace ndc::io::csv {

/// Takes the lines of any title off the start of the sample, and returns them. Throws where two
/// lines could both be the header.
std::span<const Record> take_title(Sample& sample);

/// Throws or warns if what was taken for a title may be rows or a header with the wrong number of
/// cells. `sample` is what follows it.
void check_title(const Sample& sample, std::span<const Record> title, bool has_header);

}  // namespace ndc::io::csv
