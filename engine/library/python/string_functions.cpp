#include <algorithm>
#include <cctype>
#include <filesystem>

#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

constexpr const char* white_space = " \t\n\r\f\v";

std::string text_of(const Arguments& given, std::string_view parameter = {}) {
  return given.get(parameter, to_string);
}

Value has_at_edge(const Arguments& given, bool at_start) {
  const std::string text = text_of(given);
  return boolean(std::ranges::any_of(tuple_items(given["part"]), [&](const Value& part) {
    return at_start ? text.starts_with(to_string(part)) : text.ends_with(to_string(part));
  }));
}

std::vector<std::string> pieces_of(const std::string& text, const std::string& separator) {
  if (separator.empty()) throw Error("the text to look for cannot be empty");
  const std::vector<std::string_view> pieces = split_text(text, separator);
  return text.empty() ? Strings{""} : Strings(pieces.begin(), pieces.end());
}

Value split(const Arguments& given) {
  std::string text = text_of(given);
  if (!given.has("sep"))
    std::replace_if(
        text.begin(), text.end(), [](unsigned char byte) { return std::isspace(byte) != 0; }, ' ');
  Strings pieces = pieces_of(text, given.optional("sep", to_string).value_or(" "));
  if (!given.has("sep")) std::erase(pieces, "");
  return list_of({pieces.begin(), pieces.end()});
}

Value checked_join(const Strings& pieces, const std::string& separator) {
  Int128 length = 0;
  for (const std::string& piece : pieces) length += std::ssize(piece) + std::ssize(separator);
  require_sequence_length(length - std::ssize(separator));
  return joined(pieces, separator);
}

Value join(const Arguments& given) {
  return given.get("items", [&](const Value& items) {
    Strings pieces;
    for (const Value& item : items_of(items)) pieces.push_back(to_string(item));
    return checked_join(pieces, text_of(given));
  });
}

Value strip(const Arguments& given) { return std::string(trimmed(text_of(given), white_space)); }

std::filesystem::path path_of(const Arguments& given) { return text_of(given); }

}  // namespace

Builtins string_functions() {
  Builtins functions{
      {"basename", "path", "The last part of a path, or of an address.", "basename('runs/a.npy')",
       [](const Arguments& given) { return path_of(given).filename().string(); }},
      {"dirname", "path", "The folder in a path, or '' if it has none.", "dirname('runs/a.npy')",
       [](const Arguments& given) { return path_of(given).parent_path().string(); }},
      {"str.startswith", "text, part",
       "Whether it begins with a string, or one of a tuple of them.", "'dark_1'.startswith('dark')",
       [](const Arguments& given) { return has_at_edge(given, true); }},
      {"str.endswith", "text, part", "Whether it ends with a string, or one of a tuple of them.",
       "'a.h5'.endswith(('.h5', '.nc'))",
       [](const Arguments& given) { return has_at_edge(given, false); }},
      {"str.split", "text, sep=None", "The pieces between separators, or by default the words.",
       "int('run_12'.split('_')[1])", split},
      {"str.join", "text, items", "The strings, with this text between them.",
       "', '.join(['a', 'b'])", join},
      {"str.replace", "text, old, new", "The text with every `old` replaced.",
       "'a.h5'.replace('.h5', '.npy')",
       [](const Arguments& given) {
         return checked_join(pieces_of(text_of(given), text_of(given, "old")),
                             text_of(given, "new"));
       }},
      {"str.strip", "text", "The text without blanks and line breaks at its ends.", "' a '.strip()",
       strip},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
