#include "io/codecs/recode.h"

#include <algorithm>

#include "engine/base/error.h"

namespace ndc::io {

Recoder::Recoder(const std::string& from, const std::string& to)
    : converter_(iconv_open(to.c_str(), from.c_str())) {
  if (converter_ == reinterpret_cast<iconv_t>(-1)) {
    throw Error("unknown encoding '{}'", from)
        .hint("iconv -l lists them, such as latin1 and cp1252");
  }
}

std::string Recoder::convert_some(std::string_view& text) {
  std::string converted(4 * text.size(), '\0');
  char* in = const_cast<char*>(text.data());
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  if (in_left > 0) iconv(converter_, &in, &in_left, &out, &out_left);
  text.remove_prefix(text.size() - in_left);
  converted.resize(converted.size() - out_left);
  return converted;
}

std::optional<std::string> Recoder::convert(std::string_view text) {
  std::string converted = convert_some(text);
  return text.empty() ? std::optional(std::move(converted)) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  thread_local Recoder checker("UTF-8", "WCHAR_T");
  return checker.convert(text).has_value();
}

}  // namespace ndc::io
