#pragma once

#include <tao/pegtl.hpp>

namespace ndc::parser::grammar {

using namespace tao::pegtl;

using Input = memory_input<tracking_mode::lazy, eol::lf, const char*>;

/// Non-ASCII characters count as letters outside the blocks of punctuation and symbols.
struct Letter : sor<identifier_first,
                    utf8::ranges<0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x1FFF, 0x3040, 0xD7FF, 0xB5>> {};
struct WordCharacter : sor<Letter, digit> {};
struct AnyWord : seq<Letter, star<WordCharacter>> {};

template <class Spelling>
struct Word : seq<Spelling, not_at<WordCharacter>> {};
#define NDC_WORD(spelling) Word<TAO_PEGTL_STRING(spelling)>

struct ConstantWord : sor<NDC_WORD("True"), NDC_WORD("False"), NDC_WORD("None")> {};
struct Reserved : sor<ConstantWord, NDC_WORD("and"), NDC_WORD("assert"), NDC_WORD("break"),
                      NDC_WORD("continue"), NDC_WORD("def"), NDC_WORD("del"), NDC_WORD("elif"),
                      NDC_WORD("else"), NDC_WORD("for"), NDC_WORD("from"), NDC_WORD("if"),
                      NDC_WORD("import"), NDC_WORD("in"), NDC_WORD("is"), NDC_WORD("lambda"),
                      NDC_WORD("not"), NDC_WORD("or"), NDC_WORD("return"), NDC_WORD("while")> {};
struct Identifier : seq<not_at<Reserved>, AnyWord> {};

template <class Digit>
struct Digits : seq<Digit, star<opt<one<'_'>>, Digit>> {};
template <char Lower, char Upper, class Digit>
struct Based : seq<one<'0'>, one<Lower, Upper>, opt<one<'_'>>, Digits<Digit>> {};
struct Mantissa
    : sor<seq<Digits<digit>, opt<one<'.'>, opt<Digits<digit>>>>, seq<one<'.'>, Digits<digit>>> {};
struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, Digits<digit>> {};
struct NumberLiteral
    : sor<Based<'x', 'X', xdigit>, Based<'o', 'O', odigit>, Based<'b', 'B', one<'0', '1'>>,
          seq<Mantissa, opt<Exponent>, opt<one<'j', 'J'>>>> {};

struct TextCharacter : utf8::not_one<0> {};

/// Text copied from web pages and joined files brings no-break spaces and byte order marks.
struct Blank : sor<one<' ', '\t', '\f'>, utf8::one<0xA0, 0xFEFF>> {};
struct Comment : seq<one<'#'>, star<not_one<'\n', '\0'>>> {};
struct GapInLine : star<sor<Blank, Comment, seq<one<'\\'>, star<Blank>, one<'\n'>>>> {};
struct GapInBrackets : list<GapInLine, one<'\n'>> {};

}  // namespace ndc::parser::grammar
