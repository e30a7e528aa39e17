#include <algorithm>

#include "engine/interpreter/text/format_strings.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/ops/letter_case.h"
#include "parser/literals.h"

// The methods of a string. Positions count characters, and not bytes.

namespace ndc::library {
namespace {

using Pieces = std::vector<std::string_view>;

std::string_view text_of(const Arguments& given, std::string_view parameter = {}) {
  return given.get(parameter,
                   [](const Value& value) { return std::string_view(to_string(value)); });
}

/// Which of a row's names it was called by.
bool is_method(const Arguments& given, std::string_view names) {
  return ndc::is_among(unqualified_name(given.function_name()), names);
}

Value string_list(const Pieces& pieces) {
  std::vector<Value> items(pieces.size());
  std::ranges::transform(pieces, items.begin(),
                         [](std::string_view piece) { return std::string(piece); });
  return list_of(std::move(items));
}

bool is_blank_character(std::string_view character) {
  return unicode_blanks.find(character) != unicode_blanks.npos;
}

/// Between the arguments `start` and `end`. Nothing if `start` is past either's end.
std::optional<std::string_view> searched_part(const Arguments& given) {
  std::string_view text = text_of(given);
  if (!given.has("start") && !given.has("end")) return text;
  const Index length = character_count(text);
  const std::optional<Index> start = given.optional("start", to_clamped_index);
  const Index first = Slice{start}.within(length).start;
  const Index end = Slice{.stop = given.optional("end", to_clamped_index)}.within(length).count;
  if (start > length || first > end) return std::nullopt;
  text.remove_prefix(first_characters(text, first).size());
  return first_characters(text, end - first);
}

Value has_at_edge(const Arguments& given) {
  const std::optional<std::string_view> text = searched_part(given);
  return boolean(text && std::ranges::any_of(tuple_items(given["part"]), [&](const Value& part) {
                   return is_method(given, "startswith") ? text->starts_with(to_string(part))
                                                         : text->ends_with(to_string(part));
                 }));
}

Value find_part(const Arguments& given) {
  const std::string_view part = text_of(given, "part");
  const std::optional<std::string_view> text = searched_part(given);
  const std::size_t at = !text                            ? part.npos
                         : is_method(given, "find index") ? text->find(part)
                                                          : text->rfind(part);
  if (at != part.npos) return integer(character_count({text_of(given).data(), text->data() + at}));
  if (is_method(given, "index rindex")) throw Error("substring not found");
  return integer(-1);
}

/// At most `cuts` times unless that is negative. An empty separator lies around every character.
Pieces pieces_between(std::string_view text, std::string_view separator, Index cuts,
                      bool from_end = false) {
  Pieces pieces;
  for (std::size_t at = 0; cuts != 0; --cuts) {
    at = from_end                               ? text.rfind(separator)
         : !separator.empty() || pieces.empty() ? text.find(separator)
         : text.empty()                         ? text.npos
                                                : first_characters(text, 1).size();
    if (at == text.npos) break;
    const std::string_view before = text.substr(0, at);
    const std::string_view after = text.substr(at + separator.size());
    pieces.push_back(from_end ? after : before);
    text = from_end ? before : after;
  }
  pieces.push_back(text);
  if (from_end) std::ranges::reverse(pieces);
  return pieces;
}

/// The same for runs of blanks, of which those at an end that is cut leave no piece.
Pieces words_in(std::string_view text, Index cuts, bool from_end) {
  Pieces words;
  for (const std::string_view character : split_characters(text)) {
    if (is_blank_character(character)) continue;
    if (words.empty() || words.back().end() != character.begin()) words.push_back(character);
    words.back() = {words.back().begin(), character.end()};
  }
  if (cuts < 0 || cuts >= std::ssize(words)) return words;
  if (from_end) words.erase(words.begin(), words.end() - cuts - 1);
  words.resize(cuts + 1);
  std::string_view& rest = from_end ? words.front() : words.back();
  rest = from_end ? std::string_view(text.begin(), rest.end())
                  : std::string_view(rest.begin(), text.end());
  return words;
}

std::string_view separator_in(const Arguments& given) {
  if (text_of(given, "sep").empty()) throw given.error("sep", "the separator cannot be empty");
  return text_of(given, "sep");
}

Value split_string(const Arguments& given) {
  const Index cuts = given.index("maxsplit");
  const bool from_end = is_method(given, "rsplit");
  return string_list(given.has("sep")
                         ? pieces_between(text_of(given), separator_in(given), cuts, from_end)
                         : words_in(text_of(given), cuts, from_end));
}

Value partition_string(const Arguments& given) {
  const bool from_end = is_method(given, "rpartition");
  Pieces pieces = pieces_between(text_of(given), separator_in(given), 1, from_end);
  pieces.size() == 2 ? pieces.insert(pieces.begin() + 1, separator_in(given))
                     : pieces.insert(from_end ? pieces.begin() : pieces.end(), 2, {});
  return tuple_of(items_of(string_list(pieces)));
}

Value split_lines(const Arguments& given) {
  constexpr std::string_view line_ends = "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029";
  Pieces lines;
  for (std::string_view rest = text_of(given); !rest.empty();) {
    std::size_t length = 0;
    std::string_view end;
    for (; length < rest.size() && end.empty();
         length += first_characters(rest.substr(length), 1).size()) {
      const std::string_view next = first_characters(rest.substr(length), 1);
      if (rest.substr(length).starts_with("\r\n")) {
        end = rest.substr(length++, 2);
      } else if (line_ends.find(next) != line_ends.npos) {
        end = next;
      }
    }
    lines.push_back(rest.substr(0, length - (given.flag("keepends") ? 0 : end.size())));
    rest.remove_prefix(length);
  }
  return string_list(lines);
}

Value checked_join(const Pieces& pieces, std::string_view separator) {
  Int128 length = 0;
  for (const std::string_view piece : pieces) length += std::ssize(piece) + std::ssize(separator);
  require_sequence_length(length - std::ssize(separator));
  return joined({pieces.begin(), pieces.end()}, separator);
}

Value join_strings(const Arguments& given) {
  return given.get("items", [&](const Value& source) {
    const std::vector<Value> items = items_of(source);
    Pieces pieces(items.size());
    std::ranges::transform(items, pieces.begin(), to_string);
    return checked_join(pieces, text_of(given));
  });
}

Value strip_string(const Arguments& given) {
  const std::string_view unwanted = given.has("chars") ? text_of(given, "chars") : unicode_blanks;
  const std::string_view text = text_of(given);
  const Pieces characters = split_characters(text);
  const auto is_kept = [&](std::string_view character) {
    return unwanted.find(character) == unwanted.npos;
  };
  const auto first = std::ranges::find_if(characters, is_kept);
  if (first == characters.end()) return std::string();
  return std::string(is_method(given, "rstrip") ? text.begin() : first->begin(),
                     is_method(given, "lstrip")
                         ? text.end()
                         : std::find_if(characters.rbegin(), characters.rend(), is_kept)->end());
}

Value remove_edge(const Arguments& given) {
  std::string_view text = text_of(given);
  const std::string_view part = text_of(given, "part");
  if (is_method(given, "removeprefix") && text.starts_with(part)) text.remove_prefix(part.size());
  if (is_method(given, "removesuffix") && text.ends_with(part)) text.remove_suffix(part.size());
  return std::string(text);
}

bool has_case(std::string_view text) { return in_upper_case(text) != in_lower_case(text); }

Value change_case(const Arguments& given) {
  const std::string_view text = text_of(given);
  if (is_method(given, "upper")) return in_upper_case(text);
  if (is_method(given, "lower")) return in_lower_case(text);
  std::string changed;
  bool is_in_word = false;
  for (const std::string_view character : split_characters(text)) {
    const bool goes_up =
        is_method(given, "swapcase") ? character == in_lower_case(character) : !is_in_word;
    changed += goes_up ? in_upper_case(character) : in_lower_case(character);
    is_in_word = is_method(given, "capitalize") || has_case(character);
  }
  return changed;
}

Value test_characters(const Arguments& given) {
  const std::string_view text = text_of(given);
  if (is_method(given, "isupper islower"))
    return boolean(has_case(text) && text == (is_method(given, "isupper") ? in_upper_case(text)
                                                                          : in_lower_case(text)));
  const std::string_view categories = is_method(given, "isalpha")     ? "Lu Ll Lt Lm Lo"
                                      : is_method(given, "isalnum")   ? "Lu Ll Lt Lm Lo Nd Nl No"
                                      : is_method(given, "isnumeric") ? "Nd Nl No"
                                                                      : "Nd";
  return boolean(
      !text.empty() && std::ranges::all_of(split_characters(text), [&](std::string_view character) {
        if (is_method(given, "isspace")) return is_blank_character(character);
        // Python takes raised and lowered digits for digits, though not for decimals.
        return ndc::is_among(category_of(character), categories) ||
               (is_method(given, "isdigit") &&
                std::string_view("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉").find(character) != character.npos);
      }));
}

Value pad_string(const Arguments& given) {
  const bool has_zeros = is_method(given, "zfill");
  std::string text(text_of(given));
  const std::string_view fill = has_zeros ? "0" : text_of(given, "fillchar");
  if (character_count(fill) != 1) throw type_error("the fill must be one character");
  const Index width = given.index("width");
  require_sequence_length(width);
  const Index room = std::max(width, character_count(text)) - character_count(text);
  const Index before = is_method(given, "ljust")    ? 0
                       : is_method(given, "center") ? room / 2 + (room & width & 1)
                                                    : room;
  std::string left;
  for (Index done = 0; done < room; ++done) (done < before ? left : text) += fill;
  return text.insert(has_zeros && text.find_first_of("+-") == 0 ? 1 : 0, left);
}

Value code_of_character(const Arguments& given) {
  if (character_count(text_of(given)) != 1) throw type_error("ord takes one character");
  return integer(code_points(text_of(given))[0]);
}

}  // namespace

Builtins string_functions() {
  Builtins functions{
      {"str.format", "text, *values, **named",
       "With its fields filled in, as those of an f-string are.",
       "'{} is {x:.1f}'.format('pi', x=pi)",
       [](const Arguments& given) { return brace_formatted(text_of(given), given); }},
      {"str.startswith str.endswith", "text, part, start=None, end=None",
       "Whether it begins or ends with a string, or one of a tuple of them.",
       "'a.h5'.endswith(('.h5', '.nc'))", has_at_edge},
      {"str.find str.rfind str.index str.rindex", "text, part, start=None, end=None",
       "Where a part first or last is. If it is not there, `find` gives -1, and `index` an error.",
       "'banana'.rfind('an')", find_part},
      {"str.count", "text, part, start=None, end=None",
       "How often a part is there, without overlaps.", "'banana'.count('an')",
       [](const Arguments& given) {
         const std::optional<std::string_view> text = searched_part(given);
         return integer(text ? std::ssize(pieces_between(*text, text_of(given, "part"), -1)) - 1
                             : 0);
       }},
      {"str.split str.rsplit", "text, sep=None, maxsplit=-1",
       "The pieces between separators, or by default the words. `maxsplit` limits the cuts, from "
       "the start or the end.",
       "int('run_12'.split('_')[1])", split_string},
      {"str.partition str.rpartition", "text, sep",
       "What comes before the first or last separator, that, and the rest.",
       "'a=b=c'.partition('=')", partition_string},
      {"str.splitlines", "text, keepends=False", "The lines.", "'a\\nb'.splitlines()", split_lines},
      {"str.join", "text, items", "The strings, with this text between them.",
       "', '.join(['a', 'b'])", join_strings},
      {"str.replace", "text, old, new, count=-1",
       "The text with every `old` replaced, or the first so many.", "'a.h5'.replace('.h5', '.npy')",
       [](const Arguments& given) {
         return checked_join(
             pieces_between(text_of(given), text_of(given, "old"), given.index("count")),
             text_of(given, "new"));
       }},
      {"str.strip str.lstrip str.rstrip", "text, chars=None",
       "Without blanks, or any of `chars`, at both ends or at one.", "' a '.strip()", strip_string},
      {"str.removeprefix str.removesuffix", "text, part",
       "Without that start or end, if it has it.", "'a.npy'.removesuffix('.npy')", remove_edge},
      {"str.upper str.lower str.title str.capitalize str.swapcase", "text",
       "With the case of its letters changed.", "'sea ice'.title()", change_case},
      {"str.isdigit str.isdecimal str.isnumeric str.isalpha str.isalnum str.isspace str.isupper "
       "str.islower",
       "text", "Whether it has characters, and all are of that kind.", "'007'.isdigit()",
       test_characters},
      {"str.ljust str.rjust str.center", "text, width, fillchar=' '", "Padded to a width.",
       "'a'.center(5, '*')", pad_string},
      {"str.zfill", "text, width", "Padded with zeros, after any sign.", "'7'.zfill(3)",
       pad_string},
      {"ord", "character", "Its code point.", "ord('A')", code_of_character},
      {"chr", "code", "The character with a code point.", "chr(65)",
       [](const Arguments& given) {
         return text_from_escape(
             formatted("\\U{:08x}", std::min<Index>(given.count("code"), 0x110000)));
       }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
