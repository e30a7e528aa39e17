#include "engine/ops/letter_case.h"

#include <unicase.h>
#include <unistr.h>

#include <unictype.h>
#include <cstdlib>
#include <memory>

#include "engine/base/error.h"
#include "engine/base/shared_library.h"

namespace ndc::ops {
namespace {

/// Only text beyond ASCII needs the library, so it is loaded on first use.
template <class Function>
Function* unistring_function(const char* name) {
  static const SharedLibrary library(NDC_LIBUNISTRING);
  if (auto* const function = library.function<Function>(name)) return function;
  throw Error("text beyond ASCII needs the library {}: {}", NDC_LIBUNISTRING, library.failure());
}

std::string with_case_mapped(std::string_view text, decltype(u8_toupper)* map) {
  static const auto first_invalid = unistring_function<decltype(u8_check)>("u8_check");
  std::string mapped;
  while (!text.empty()) {
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    const std::uint8_t* const invalid = first_invalid(bytes, text.size());
    const std::size_t valid = invalid != nullptr ? invalid - bytes : text.size();
    std::size_t size = 0;
    const std::unique_ptr<std::uint8_t, void (*)(void*)> result(
        map(bytes, valid, nullptr, nullptr, nullptr, &size), std::free);
    if (!result) throw std::bad_alloc();
    mapped.append(reinterpret_cast<const char*>(result.get()), size).append(text.substr(valid, 1));
    text.remove_prefix(std::min(valid + 1, text.size()));
  }
  return mapped;
}

}  // namespace

std::string in_upper_case(std::string_view text) {
  if (is_ascii(text)) return upper_case(text);
  static const auto map = unistring_function<decltype(u8_toupper)>("u8_toupper");
  return with_case_mapped(text, map);
}

std::string in_lower_case(std::string_view text) {
  if (is_ascii(text)) return lower_case(text);
  static const auto map = unistring_function<decltype(u8_tolower)>("u8_tolower");
  return with_case_mapped(text, map);
}

std::u32string code_points(std::string_view text) {
  if (is_ascii(text)) return {text.begin(), text.end()};
  static const auto decode = unistring_function<decltype(u8_mbtouc)>("u8_mbtouc");
  std::u32string points;
  for (ucs4_t point = 0; !text.empty(); points += static_cast<char32_t>(point))
    text.remove_prefix(
        decode(&point, reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
  return points;
}

std::string_view category_of(std::string_view text) {
  const char32_t point = code_points(text)[0];
  if (point >= 'a' && point <= 'z') return "Ll";
  if (point >= 'A' && point <= 'Z') return "Lu";
  if (point >= '0' && point <= '9') return "Nd";
  static const auto category =
      unistring_function<decltype(uc_general_category)>("uc_general_category");
  static const auto name =
      unistring_function<decltype(uc_general_category_name)>("uc_general_category_name");
  return name(category(point));
}

}  // namespace ndc::ops
