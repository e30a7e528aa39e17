#pragma once

#include "parser/building_rules.h"

// String literals. The quote and prefix in force are state rather than template parameters, so that
// these rules are compiled once.
namespace ndc::parser::grammar {

struct ExpressionList;
struct Absent : BuildHere<SyntaxKind::absent, success> {};

template <bool TreeBuilder::OpenString::*Flag>
struct StringIs : Stateful<StringIs<Flag>> {
  static bool run(Input& /*input*/, TreeBuilder& builder) { return builder.open_string.*Flag; }
};
using Raw = StringIs<&TreeBuilder::OpenString::raw>;
using HasFields = StringIs<&TreeBuilder::OpenString::has_fields>;

/// Where the characters of a string must stop: at its quote or, unless that is triple, a newline.
struct AtStringEnd : Stateful<AtStringEnd> {
  static bool run(Input& input, TreeBuilder& builder) {
    const std::string_view rest(input.current(), input.size());
    const std::string_view quote = builder.open_string.quote;
    return rest.empty() || rest.starts_with(quote) || (quote.size() == 1 && rest.front() == '\n');
  }
};

struct Field;
struct OrdinaryCharacter
    : seq<not_at<sor<AtStringEnd, one<'\\'>, seq<HasFields, one<'{', '}'>>>>, TextCharacter> {};
struct Characters : BuildHere<SyntaxKind::characters, plus<OrdinaryCharacter>> {};

struct EscapeCode
    : sor<one<'\n', '\\', '\'', '"', 'a', 'b', 'f', 'n', 'r', 't', 'v'>,
          seq<odigit, rep_opt<2, odigit>>,
          seq<at<string<'N', '{'>>, Expect<failure, "the character itself, or \\u and its code">>,
          seq<one<'x'>, Expect<rep<2, xdigit>, "2 hexadecimal digits after \\x">>,
          seq<one<'u'>, Expect<rep<4, xdigit>, "4 hexadecimal digits after \\u">>,
          seq<one<'U'>, Expect<rep<8, xdigit>, "8 hexadecimal digits after \\U">>> {};
struct Escape : BuildHere<SyntaxKind::escape, sor<seq<not_at<Raw>, one<'\\'>, EscapeCode>,
                                                  seq<HasFields, sor<two<'{'>, two<'}'>>>>> {};
struct KeptBackslash
    : BuildHere<SyntaxKind::characters, one<'\\'>, opt<one<'\\', '\'', '"', '\n'>>> {};

struct FormatString : BuildHere<SyntaxKind::string, star<sor<Field, Characters>>> {};
struct FieldContent
    : seq<Expect<ExpressionList, "a value">,
          sor<BuildHere<SyntaxKind::symbol, Token<one<'='>>, star<Blank>>, Absent>,
          sor<seq<Token<one<'!'>>,
                  Expect<BuildHere<SyntaxKind::symbol, one<'r', 's'>>, "'r' or 's'">>,
              Absent>,
          sor<seq<Token<one<':'>>, FormatString>, Absent>> {};
struct Field : BuildHere<SyntaxKind::field, Bracketed<'{', FieldContent, '}', "'}'">> {};

struct StringContent : star<sor<Characters, Escape, KeptBackslash, seq<HasFields, Field>>> {};
struct StringPrefix : opt<sor<istring<'r', 'f'>, istring<'f', 'r'>, one<'r', 'R', 'f', 'F'>>> {};
struct Quote : sor<three<'"'>, three<'\''>, one<'"', '\''>> {};

struct StringLiteral : Stateful<StringLiteral> {
  static bool run(Input& input, TreeBuilder& builder) {
    const auto text_of = [&]<class Rule>(Rule) {
      const char* const begin = input.current();
      matches<Rule>(input, builder);
      return std::string_view(begin, input.current() - begin);
    };
    const std::string_view prefix = text_of(StringPrefix{});
    const std::string_view quote = text_of(Quote{});
    if (quote.empty()) return false;

    const auto has = [&](const char* letters) {
      return prefix.find_first_of(letters) != prefix.npos;
    };
    const auto outer = std::exchange(builder.open_string, {quote, has("rR"), has("fF")});
    matches<StringContent>(input, builder);
    if (!AtStringEnd::run(input, builder)) {
      throw builder.unexpected(input.current(), "text, in which '}' is written '}}'");
    }
    if (input.empty() || input.peek_char() == '\n') {
      throw Error("this string is never closed")
          .at(builder.span_of(quote.data(), quote.data() + quote.size()))
          .because(quote.size() > 1 ? Error::Cause::unfinished_input : Error::Cause::general);
    }
    input.bump(quote.size());
    builder.open_string = outer;
    return true;
  }
};

struct String : Build<SyntaxKind::string, plus<Token<StringLiteral>>> {};

}  // namespace ndc::parser::grammar
