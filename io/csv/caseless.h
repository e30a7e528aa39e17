#pragma once

#include "engine/core/group.h"

namespace ndc::csv {

/// UTF-8 text in lower case. Bytes that are not UTF-8 stay as they are.
std::string case_folded(std::string_view text);

/// The same table, in which a name also finds the one column that differs from it only in case, or
/// by the `#` that begins a header.
GroupPtr with_caseless_names(GroupPtr table);

}  // namespace ndc::csv
