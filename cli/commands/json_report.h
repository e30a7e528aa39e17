#pragma once

#include <nlohmann/json.hpp>

#include "cli/output/json.h"

// The reports of info, stats and diff as JSON documents.

namespace ndc::cli {

using Json = nlohmann::ordered_json;

/// Wraps text that is JSON already, such as a number that a double could not hold or spell.
Json verbatim_json(const std::string& text);

/// As Json::dump(), but with a space after each comma and colon, as in all that ndc prints.
std::string report_text(const Json& report);

/// A list with one item on each line.
std::string report_lines(const std::vector<Json>& items);

}  // namespace ndc::cli
