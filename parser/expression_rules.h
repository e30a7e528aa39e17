#pragma once

#include "parser/string_rules.h"

// Python's expressions. No two alternatives share more than a token, because in a PEG that costs
// time exponential in the nesting.
namespace ndc::parser::grammar {

using Kind = SyntaxKind;

struct Expression;
struct Disjunction;
struct Inversion;
struct BitwiseOr;
struct Factor;

template <class Rule>
struct Value : Expect<Rule, "a value"> {};

template <class... Spellings>
struct Symbol : Build<Kind::symbol, sor<Spellings...>> {};

struct Comma : Token<one<','>> {};
struct Colon : Token<one<':'>, not_at<one<'='>>> {};
struct Equals : Token<one<'='>, not_at<one<'='>>> {};
struct Name : Build<Kind::name, Identifier> {};

/// `item`, or a tuple if a comma follows it.
template <class Item>
struct Commas : seq<Item, opt<Extend<Kind::tuple, Comma, opt<list_tail<Item, Comma>>>>> {};

struct Starred : Build<Kind::starred, one<'*'>, not_at<one<'*'>>, Value<BitwiseOr>> {};
struct DoubleStarred : Build<Kind::double_starred, two<'*'>, Value<Expression>> {};
struct Item : sor<Starred, Expression> {};
struct ExpressionList : Commas<Item> {};
struct Keyword : Build<Kind::keyword, at<Identifier, Equals>, Name, Equals, Value<Expression>> {};

// Displays.
struct ForHead : seq<NDC_WORD("for"), Expect<Commas<sor<Starred, BitwiseOr>>, "a name">,
                     Expect<Token<NDC_WORD("in")>, "'in'">> {};
struct ForClause : Build<Kind::for_clause, ForHead, Value<Disjunction>> {};
struct IfClause : Build<Kind::if_clause, NDC_WORD("if"), Value<Disjunction>> {};
struct Clauses : Nested<ForClause, star<IfClause>, opt<at<Token<NDC_WORD("for")>>, Clauses>> {};
struct MaybeClauses : opt<at<Token<NDC_WORD("for")>>, Extend<Kind::comprehension, Clauses>> {};
struct Element : seq<Item, MaybeClauses> {};
struct EmptyTuple : Build<Kind::tuple, at<one<')'>>> {};
struct Parenthesized
    : Build<Kind::parenthesized,
            Bracketed<'(', sor<EmptyTuple, Value<Commas<Element>>>, ')', "',' or ')'">> {};
struct List : Build<Kind::list, Bracketed<'[', opt<list_tail<Element, Comma>>, ']', "',' or ']'">> {
};

/// An item without a value is admitted, so that a set gets an error of its own.
struct DictItem : sor<DoubleStarred,
                      seq<Item, opt<Extend<Kind::pair, Colon, Value<Expression>>>, MaybeClauses>> {
};
struct Dict
    : Build<Kind::dict, Bracketed<'{', opt<list_tail<DictItem, Comma>>, '}', "',' or '}'">> {};

struct Atom : sor<Build<Kind::number, NumberLiteral>, String, Name, Parenthesized, List, Dict,
                  Build<Kind::constant, sor<ConstantWord, three<'.'>>>> {};

// What may follow an atom.
struct SlicePart : sor<Expression, Absent> {};
struct SliceTail : seq<Colon, SlicePart, opt<Colon, SlicePart>> {};
struct Position : sor<seq<Expression, opt<Extend<Kind::slice, SliceTail>>>,
                      Build<Kind::slice, Absent, SliceTail>> {};
struct NamedPosition
    : Build<Kind::keyword, at<Identifier, Equals>, Name, Equals, Expect<Position, "an index">> {};
struct Positions : Commas<sor<NamedPosition, Starred, Position>> {};
struct Subscript
    : Build<Kind::subscript, Bracketed<'[', Expect<Positions, "an index">, ']', "',' or ']'">> {};
struct Call
    : Build<Kind::call, Bracketed<'(', opt<list_tail<sor<Keyword, DoubleStarred, Element>, Comma>>,
                                  ')', "',' or ')'">> {};
struct Attribute : Build<Kind::attribute, one<'.'>, Expect<Build<Kind::name, AnyWord>, "a name">> {
};
struct Postfix : seq<Atom, opt<Extend<Kind::postfix, plus<sor<Call, Subscript, Attribute>>>>> {};

// Operators, from the tightest.
template <char... Characters>
struct Operator : seq<string<Characters...>, not_at<one<'='>>> {};

/// An operator that means something else when doubled.
template <char Character>
struct Single : seq<one<Character>, not_at<one<Character, '='>>> {};

template <Kind Chain, class Operand, class... Operators>
struct LeftToRight : seq<Operand, opt<Extend<Chain, plus<Symbol<Operators...>, Value<Operand>>>>> {
};

struct Power
    : seq<Postfix,
          opt<Extend<Kind::arithmetic, Symbol<Operator<'*', '*'>>, Nested<Value<Factor>>>>> {};
struct Factor : sor<Build<Kind::unary, Symbol<one<'+', '-', '~'>>, Nested<Value<Factor>>>, Power> {
};
struct Term : LeftToRight<Kind::arithmetic, Factor, Single<'*'>, Single<'/'>, Operator<'/', '/'>,
                          Operator<'%'>, Operator<'@'>> {};
struct Sum : LeftToRight<Kind::arithmetic, Term, Operator<'+'>, Operator<'-'>> {};
struct Shift : LeftToRight<Kind::arithmetic, Sum, Operator<'<', '<'>, Operator<'>', '>'>> {};
struct BitwiseAnd : LeftToRight<Kind::arithmetic, Shift, Operator<'&'>> {};
struct BitwiseXor : LeftToRight<Kind::arithmetic, BitwiseAnd, Operator<'^'>> {};
struct BitwiseOr : LeftToRight<Kind::arithmetic, BitwiseXor, Operator<'|'>> {};
struct Comparison
    : LeftToRight<Kind::comparison, BitwiseOr, seq<one<'=', '!', '<', '>'>, one<'='>>, Single<'<'>,
                  Single<'>'>, NDC_WORD("in"), seq<NDC_WORD("not"), Token<NDC_WORD("in")>>,
                  seq<NDC_WORD("is"), opt<Token<NDC_WORD("not")>>>> {};
struct Inversion
    : sor<Build<Kind::unary, Symbol<NDC_WORD("not")>, Nested<Value<Inversion>>>, Comparison> {};
struct Conjunction : LeftToRight<Kind::logical, Inversion, NDC_WORD("and")> {};
struct Disjunction : LeftToRight<Kind::logical, Conjunction, NDC_WORD("or")> {};
struct Conditional
    : seq<Disjunction,
          opt<Extend<Kind::conditional, Token<NDC_WORD("if")>, Value<Disjunction>,
                     Expect<Token<NDC_WORD("else")>, "'else'">, Nested<Value<Expression>>>>> {};

// Functions. `Note` is what may follow the name of a parameter. A `/` among them is ignored.
template <class Note>
struct Parameter
    : sor<seq<Name, Note, opt<Extend<Kind::keyword, Equals, Nested<Value<Expression>>>>>,
          Build<Kind::double_starred, two<'*'>, Expect<Name, "a name">, Note>,
          Build<Kind::starred, one<'*'>, sor<seq<Name, Note>, Absent>>, Token<one<'/'>>> {};
template <class Note>
struct ParameterList : opt<list_tail<Parameter<Note>, Comma>> {};

struct Lambda : Build<Kind::lambda, Symbol<NDC_WORD("lambda")>,
                      BuildHere<Kind::parameters, ParameterList<success>>,
                      Expect<Colon, "a parameter or ':'">, Nested<Value<Expression>>> {};
struct Expression : sor<Lambda, Conditional> {};

}  // namespace ndc::parser::grammar
