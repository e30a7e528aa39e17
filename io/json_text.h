#pragma once

#include <string>

namespace ndc {

/// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text);

}  // namespace ndc
