#pragma once

#include "parser/string_rules.h"

// Python's expressions and statements, with blocks in braces. No two alternatives share more than a
// token, because in a PEG that costs time exponential in the nesting.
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
struct Colon : Token<one<':'>> {};
struct Equals : Token<one<'='>, not_at<one<'='>>> {};
struct Name : Build<Kind::name, Identifier> {};

/// `item`, or a tuple if a comma follows it.
template <class Item>
struct Commas : seq<Item, opt<Extend<Kind::tuple, Comma, opt<list_tail<Item, Comma>>>>> {};

struct Starred : Build<Kind::starred, one<'*'>, Value<BitwiseOr>> {};
struct Item : sor<Starred, Expression> {};
struct ExpressionList : Commas<Item> {};
struct Keyword : Build<Kind::keyword, at<Identifier, Equals>, Name, Equals, Value<Expression>> {};

// Displays.
struct ForHead : seq<NDC_WORD("for"), Expect<Commas<sor<Starred, BitwiseOr>>, "a name">,
                     Expect<Token<NDC_WORD("in")>, "'in'">> {};
struct ForClause : Build<Kind::for_clause, ForHead, Value<Disjunction>> {};
struct IfClause : Build<Kind::if_clause, NDC_WORD("if"), Value<Disjunction>> {};
struct Clauses : Nested<ForClause, star<IfClause>, opt<at<Token<NDC_WORD("for")>>, Clauses>> {};
struct Element : seq<Item, opt<at<Token<NDC_WORD("for")>>, Extend<Kind::comprehension, Clauses>>> {
};
struct EmptyTuple : Build<Kind::tuple, at<one<')'>>> {};
struct Parenthesized
    : Build<Kind::parenthesized,
            Bracketed<'(', sor<EmptyTuple, Value<Commas<Element>>>, ')', "',' or ')'">> {};
struct List : Build<Kind::list, Bracketed<'[', opt<list_tail<Element, Comma>>, ']', "',' or ']'">> {
};

struct Atom : sor<Build<Kind::number, NumberLiteral>, String, Name, Parenthesized, List,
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
    : Build<Kind::call,
            Bracketed<'(', opt<list_tail<sor<Keyword, Element>, Comma>>, ')', "',' or ')'">> {};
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
struct Expression
    : seq<Disjunction,
          opt<Extend<Kind::conditional, Token<NDC_WORD("if")>, Value<Disjunction>,
                     Expect<Token<NDC_WORD("else")>, "'else'">, Nested<Value<Expression>>>>> {};

// Statements.
struct UpdateSymbol : Symbol<seq<sor<two<'*'>, two<'/'>, two<'<'>, two<'>'>,
                                     one<'+', '-', '*', '/', '%', '@', '&', '|', '^'>>,
                                 one<'='>>> {};
struct ExpressionStatement
    : seq<ExpressionList, opt<sor<Extend<Kind::assignment, plus<Equals, Value<ExpressionList>>>,
                                  Extend<Kind::update, UpdateSymbol, Value<ExpressionList>>>>> {};
struct Deletion
    : Build<Kind::deletion, NDC_WORD("del"), Expect<list_tail<Expression, Comma>, "a name">> {};
struct Assertion
    : Build<Kind::assertion, NDC_WORD("assert"), Value<Expression>, opt<Comma, Value<Expression>>> {
};
struct Jump
    : sor<Build<Kind::returning, NDC_WORD("return"), opt<ExpressionList>>,
          Build<Kind::breaking, NDC_WORD("break")>, Build<Kind::continuing, NDC_WORD("continue")>> {
};

struct Block;
struct Separator : Token<one<'\n', ';'>> {};
struct StatementEnd : Expect<at<sor<Separator, Token<sor<eof, one<'}'>>>>>, "an operator"> {};
struct LineBreaks : star<Token<one<'\n'>>> {};
struct MaybeBody : seq<LineBreaks, Token<Braced<Block>>> {};
struct Body : Expect<MaybeBody, "'{'"> {};

struct Parameter : sor<Keyword, Name, Build<Kind::starred, one<'*'>, sor<Name, Absent>>> {};
struct Parameters
    : Build<Kind::parameters,
            Bracketed<'(', opt<list_tail<Parameter, Comma>>, ')', "a parameter or ')'">> {};
struct Definition
    : Build<
          Kind::definition, NDC_WORD("def"), Expect<Name, "a name">, Expect<Parameters, "'('">,
          Expect<sor<seq<Equals, Value<ExpressionList>, StatementEnd>, MaybeBody>, "'{' or '='">> {
};
struct ForLoop : Build<Kind::for_loop, ForHead, Value<ExpressionList>, Body> {};
struct WhileLoop : Build<Kind::while_loop, NDC_WORD("while"), Value<Expression>, Body> {};
struct ElseIf : sor<NDC_WORD("elif"), seq<NDC_WORD("else"), Token<NDC_WORD("if")>>> {};
struct Branches : Build<Kind::branches, NDC_WORD("if"), Value<Expression>, Body,
                        star<LineBreaks, Token<ElseIf>, Value<Expression>, Body>,
                        opt<LineBreaks, Token<NDC_WORD("else")>, Body>> {};

struct Statement : sor<Definition, ForLoop, WhileLoop, Branches,
                       seq<sor<Jump, Deletion, Assertion, ExpressionStatement>, StatementEnd>> {};
struct Block : BuildHere<Kind::block, star<sor<Separator, Statement>>> {};
struct WholeScript : seq<Block, Expect<Token<eof>, "a statement">> {};

}  // namespace ndc::parser::grammar
