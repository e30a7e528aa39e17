#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace ndc::io {

/// Converts text between two encodings, through iconv.
class Recoder {
 public:
  /// Throws for an encoding that is not known.
  Recoder(const std::string& from, const std::string& to);
  ~Recoder() { iconv_close(converter_); }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;

  /// Converts as much as is valid and complete, and leaves the rest in `text`.
  std::string convert_some(std::string_view& text);

  /// Nothing unless all of it is valid.
  std::optional<std::string> convert(std::string_view text);

 private:
  iconv_t converter_;
};

bool is_utf8(std::string_view text);

}  // namespace ndc::io
