#pragma once

#include <string>
#include <string_view>

namespace ndc::ops {

// Unicode's full mappings, as in Python, so one letter may become several. Bytes that are not UTF-8
// stay as they are.

std::string in_upper_case(std::string_view text);
std::string in_lower_case(std::string_view text);

/// What is not UTF-8 becomes U+FFFD, the replacement character.
std::u32string code_points(std::string_view text);

/// Unicode's general category of the first character, such as "Lu" or "Nd".
std::string_view category_of(std::string_view text);

}  // namespace ndc::ops
