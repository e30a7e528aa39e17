#pragma once

#include "engine/storage/file.h"

namespace ndc::io {

/// Throws, naming the format, if this is a file that people may well take for arrays and that ndc
/// does not read. `is_named_as_text` says that its extension is that of a table.
void refuse_foreign_format(const File& file, bool is_named_as_text);

}  // namespace ndc::io
