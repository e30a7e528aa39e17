#include "io/store/remote/url.h"

#include <cctype>

#include "engine/base/error.h"

namespace ndc::io {

bool is_url(std::string_view text) {
  const std::size_t end = text.substr(0, sizeof "https://").find("://");
  return end != text.npos && is_among(lower_case(text.substr(0, end)), "http https s3");
}

bool is_s3(std::string_view url) { return lower_case(url.substr(0, 5)) == "s3://"; }

std::string_view origin_of_url(std::string_view url) {
  return url.substr(0, url.find_first_of("/?#", url.find("://") + 3));
}

std::string_view without_query(std::string_view url) { return url.substr(0, url.find('?')); }

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = (byte < 128 && std::isalnum(byte) != 0) ||
                          std::string_view("-._~").find(letter) != text.npos ||
                          kept.find(letter) != text.npos;
    encoded += is_plain ? std::string{letter} : formatted("%{:02X}", byte);
  }
  return encoded;
}

std::string url_below(const std::string& url, const std::string& key) {
  if (("/" + key + "/").find("/../") != std::string::npos)
    throw Error("'{}' would lead out of {}", key, url);
  // An S3 key is taken as it is written, and has no query.
  if (is_s3(url)) return formatted("{}/{}", trimmed_end(url, "/"), key);
  const std::string_view path = without_query(url);
  return formatted("{}/{}{}", trimmed_end(path, "/"), percent_encoded(key, "/"),
                   url.substr(path.size()));
}

}  // namespace ndc::io
