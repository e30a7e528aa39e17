#pragma once

#include <string>
#include <string_view>

namespace ndc::io {

/// Whether it begins with `http://`, `https://` or `s3://`.
bool is_url(std::string_view text);
bool is_s3(std::string_view url);

/// The scheme, the host and the port, with any user name.
std::string_view origin_of_url(std::string_view url);

std::string_view without_query(std::string_view url);

/// Escapes all but letters, digits, `-._~` and the characters in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});

/// The URL of `key` in the folder at `url`, with the same query. No key leads out of that folder.
std::string url_below(const std::string& url, const std::string& key);

}  // namespace ndc::io
