#pragma once

#include <memory>

#include "engine/base/index.h"
#include "parser/tree.h"

namespace ndc::parser {

inline constexpr Index max_program_bytes = 16 * mebibyte;

/// Takes the text as an editor saved it: with or without a byte order mark, and with any line ends.
/// Throws if it is longer than max_program_bytes.
std::unique_ptr<ParsedScript> prepare_script(std::string name, std::string_view text);

/// Fills in the root, or throws an Error that points into the script.
void parse(ParsedScript& parsed);

/// Whether the text is no program yet, but more lines could make it one.
bool is_unfinished(std::string_view text);

}  // namespace ndc::parser
