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

enum class Completeness : std::uint8_t {
  complete,    ///< Or else wrong in a way that no further line mends.
  unfinished,  ///< It is no program yet, but more lines could make it one.
  in_block,    ///< It ends in a block after a colon, to which the next line may belong.
};

Completeness completeness_of(std::string_view text);

}  // namespace ndc::parser
