#include <algorithm>
#include <string>

#include "engine/base/number.h"
#include "engine/base/text.h"
#include "engine/ops/letter_case.h"
#include "engine/ops/ufuncs/define.h"
#include "engine/ops/ufuncs/families.h"

// What NumPy's `strings` functions are made of. Positions and lengths count code points.

namespace ndc::ops::baseline {
namespace {

using TextPair = Binary<Texts>;

/// What is made from a missing string is missing, as in pandas.
Text made_from(Text x, std::string_view bytes) {
  return is_missing(x) || (bytes.empty() && is_missing_or_empty_cell(x)) ? x : make_text(bytes);
}

struct IsMissing {
  static constexpr UfuncInfo info{.name = "ismissing", .help = "Whether x is a missing value."};
  using Loops = Unary<Texts>;
  static bool apply(Text x) { return is_missing_or_empty_cell(x); }
};

struct TextLength {
  static constexpr UfuncInfo info{.name = "str_len", .help = "The number of characters."};
  using Loops = Unary<Texts>;
  static Index apply(Text x) { return character_count(view_of(x)); }
};

struct Upper {
  static constexpr UfuncInfo info{.name = "upper", .help = "x in upper case."};
  using Loops = Unary<Texts>;
  static Text apply(Text x) { return made_from(x, in_upper_case(view_of(x))); }
};

struct Lower {
  static constexpr UfuncInfo info{.name = "lower", .help = "x in lower case."};
  using Loops = Unary<Texts>;
  static Text apply(Text x) { return made_from(x, in_lower_case(view_of(x))); }
};

std::string_view last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && (text[start] & 0xc0) == 0x80) --start;
  return text.substr(start);
}

struct Lstrip {
  static constexpr UfuncInfo info{.name = "lstrip", .help = "x without any of y at its start."};
  using Loops = TextPair;
  static Text apply(Text x, Text y) {
    std::string_view text = view_of(x);
    while (!text.empty() && view_of(y).find(first_characters(text, 1)) != text.npos)
      text.remove_prefix(first_characters(text, 1).size());
    return text.size() == view_of(x).size() ? x : make_text(text);
  }
};

struct Rstrip {
  static constexpr UfuncInfo info{.name = "rstrip", .help = "x without any of y at its end."};
  using Loops = TextPair;
  static Text apply(Text x, Text y) {
    std::string_view text = view_of(x);
    while (!text.empty() && view_of(y).find(last_character(text)) != text.npos)
      text.remove_suffix(last_character(text).size());
    return text.size() == view_of(x).size() ? x : make_text(text);
  }
};

struct StartsWith {
  static constexpr UfuncInfo info{.name = "startswith", .help = "Whether x begins with y."};
  using Loops = TextPair;
  static bool apply(Text x, Text y) { return view_of(x).starts_with(view_of(y)); }
};

struct EndsWith {
  static constexpr UfuncInfo info{.name = "endswith", .help = "Whether x ends with y."};
  using Loops = TextPair;
  static bool apply(Text x, Text y) { return view_of(x).ends_with(view_of(y)); }
};

Index characters_before(std::string_view text, std::size_t found) {
  return found == text.npos ? -1 : character_count(text.substr(0, found));
}

struct Find {
  static constexpr UfuncInfo info{.name = "find", .help = "Where y first is in x, or -1."};
  using Loops = TextPair;
  static Index apply(Text x, Text y) {
    return characters_before(view_of(x), view_of(x).find(view_of(y)));
  }
};

struct Rfind {
  static constexpr UfuncInfo info{.name = "rfind", .help = "Where y last is in x, or -1."};
  using Loops = TextPair;
  static Index apply(Text x, Text y) {
    return characters_before(view_of(x), view_of(x).rfind(view_of(y)));
  }
};

/// As in Python, an empty separator is found around each character.
std::vector<std::string_view> pieces_between(std::string_view text, std::string_view separator) {
  if (!separator.empty()) return text.empty() ? std::vector{text} : split_text(text, separator);
  std::vector<std::string_view> pieces(1);
  for (; !text.empty(); text.remove_prefix(pieces.back().size()))
    pieces.push_back(first_characters(text, 1));
  pieces.emplace_back();
  return pieces;
}

struct CountParts {
  static constexpr UfuncInfo info{.name = "count", .help = "How often y is in x."};
  using Loops = TextPair;
  static Index apply(Text x, Text y) {
    return std::ssize(pieces_between(view_of(x), view_of(y))) - 1;
  }
};

struct Replace {
  static constexpr UfuncInfo info{.name = "replace", .help = "x with z in place of each y."};
  using Loops = Types<Signature<Text, Text, Text>>;
  static Text apply(Text x, Text y, Text z) {
    if (view_of(x).find(view_of(y)) == std::string_view::npos) return x;
    const std::vector<std::string_view> pieces = pieces_between(view_of(x), view_of(y));
    std::string text(pieces[0]);
    for (const std::string_view piece : std::span(pieces).subspan(1))
      text.append(view_of(z)).append(piece);
    return made_from(x, text);
  }
};

struct Substring {
  static constexpr UfuncInfo info{.name = "substring", .help = "x[y:z]."};
  using Loops = Types<Signature<Text, Index, Index>>;
  static Text apply(Text x, Index start, Index stop) {
    const std::string_view text = view_of(x);
    const auto bytes_before = [&](Index position) {
      if (position < 0) position = std::max<Index>(position + character_count(text), 0);
      return first_characters(text, position).size();
    };
    const std::size_t end = bytes_before(stop);
    return made_from(x, text.substr(0, end).substr(std::min(bytes_before(start), end)));
  }
};

struct EveryNth {
  static constexpr UfuncInfo info{.name = "every_nth", .help = "x[::y], where y is not 0."};
  using Loops = Types<Signature<Text, Index>>;
  static Text apply(Text x, Index step) {
    // The first piece and the last are empty.
    const std::vector<std::string_view> pieces = pieces_between(view_of(x), "");
    std::string text;
    for (Int128 index = step > 0 ? 1 : std::ssize(pieces) - 2;
         index > 0 && index < std::ssize(pieces); index += step)
      text += pieces[static_cast<std::size_t>(index)];
    return made_from(x, text);
  }
};

}  // namespace

std::span<const Ufunc> text_ufuncs() {
  return family<IsMissing, TextLength, Upper, Lower, Lstrip, Rstrip, StartsWith, EndsWith, Find,
                Rfind, CountParts, Replace, Substring, EveryNth>;
}

}  // namespace ndc::ops::baseline
