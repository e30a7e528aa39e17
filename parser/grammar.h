#pragma once

#include "parser/block_rules.h"
#include "parser/expression_rules.h"

// Python's statements, whose blocks may also go in braces. `try`, `with`, `raise` and `pass` are
// keywords only where they begin one, so that data can have those names.
namespace ndc::parser::grammar {

// Simple statements.
struct Annotation : Ignored<Colon, Expect<Expression, "a type">> {};
struct UpdateSymbol : Symbol<seq<sor<two<'*'>, two<'/'>, two<'<'>, two<'>'>,
                                     one<'+', '-', '*', '/', '%', '@', '&', '|', '^'>>,
                                 one<'='>>> {};
struct Assigned : Extend<Kind::assignment, plus<Equals, Value<ExpressionList>>> {};
struct ExpressionStatement
    : seq<ExpressionList,
          opt<sor<Assigned, Extend<Kind::update, UpdateSymbol, Value<ExpressionList>>,
                  seq<Annotation, sor<Assigned, Extend<Kind::passing, success>>>>>> {};
struct Deletion
    : Build<Kind::deletion, NDC_WORD("del"), Expect<list_tail<Expression, Comma>, "a name">> {};
struct Assertion
    : Build<Kind::assertion, NDC_WORD("assert"), Value<Expression>, opt<Comma, Value<Expression>>> {
};

struct Semicolon : Token<one<';'>> {};
struct AtLineEnd : at<Token<sor<one<'\n', '}'>, eof>>> {};
struct AtStatementEnd : sor<at<Semicolon>, AtLineEnd> {};
struct StatementEnd : Expect<AtStatementEnd, "an operator"> {};

struct Raising : Build<Kind::raising, NDC_WORD("raise"),
                       sor<AtStatementEnd,
                           seq<at<Token<sor<Identifier, one<'(', '"', '\''>>>>, Value<Expression>,
                               opt<Token<NDC_WORD("from")>, Value<Expression>>>>> {};
struct Jump
    : sor<Build<Kind::returning, NDC_WORD("return"), opt<ExpressionList>>,
          Build<Kind::breaking, NDC_WORD("break")>, Build<Kind::continuing, NDC_WORD("continue")>,
          Build<Kind::passing, NDC_WORD("pass"), AtStatementEnd>, Raising> {};

template <class Target>
struct MaybeAs : sor<seq<Token<NDC_WORD("as")>, Expect<Target, "a name">>, Absent> {};
struct DottedName : list<Name, Token<one<'.'>>> {};
struct Modules : list<Build<Kind::imported, DottedName, MaybeAs<Name>>, Comma> {};
struct Members : list_tail<Build<Kind::imported, Name, MaybeAs<Name>>, Comma> {};
struct Import : sor<Build<Kind::importing, NDC_WORD("import"), Expect<Modules, "a module">>,
                    Build<Kind::importing_from, NDC_WORD("from"),
                          Expect<Build<Kind::imported, DottedName, Absent>, "a module">,
                          Expect<Token<NDC_WORD("import")>, "'import'">,
                          Expect<sor<Symbol<one<'*'>>,
                                     Token<Bracketed<'(', Members, ')', "',' or ')'">>, Members>,
                                 "a name">>> {};

struct SimpleStatement
    : seq<sor<Jump, Deletion, Assertion, Import, ExpressionStatement>, StatementEnd> {};

// Blocks.
struct Block;
struct Statement;
struct RestOfLine
    : seq<star<sor<Semicolon, SimpleStatement>>, Expect<AtLineEnd, "a simple statement">> {};
struct ColonBlock
    : seq<Colon,
          Nested<BuildHere<
              Kind::block,
              if_then_else<AtLineEnd, Indented<star<sor<Semicolon, Statement>>>, RestOfLine>>>,
          EndOfColonBlock> {};
struct BracedBlock : seq<star<LineBreak>, Token<Braced<Block>>> {};
struct Body : Expect<sor<ColonBlock, BracedBlock>, "':' or '{'"> {};
struct Else : seq<Clause<NDC_WORD("else")>, Body> {};

// Compound statements.
struct Parameters
    : Build<Kind::parameters,
            Bracketed<'(', ParameterList<opt<Annotation>>, ')', "a parameter or ')'">> {};
struct Definition
    : Compound<
          Kind::definition, NDC_WORD("def"), Expect<Name, "a name">, Expect<Parameters, "'('">,
          opt<Ignored<Token<string<'-', '>'>>, Expect<Expression, "a type">>>,
          Expect<sor<seq<Equals, Value<ExpressionList>, StatementEnd>, ColonBlock, BracedBlock>,
                 "':', '{' or '='">> {};
struct ForLoop : Compound<Kind::for_loop, ForHead, Value<ExpressionList>, Body, opt<Else>> {};
struct WhileLoop
    : Compound<Kind::while_loop, NDC_WORD("while"), Value<Expression>, Body, opt<Else>> {};
struct ElseIf : sor<NDC_WORD("elif"), seq<NDC_WORD("else"), Token<NDC_WORD("if")>>> {};
struct Branches : Compound<Kind::branches, NDC_WORD("if"), Value<Expression>, Body,
                           star<Clause<ElseIf>, Value<Expression>, Body>, opt<Else>> {};

struct AtBody : at<sor<Colon, seq<star<LineBreak>, Token<one<'{'>>>>> {};
struct Handler
    : seq<Clause<NDC_WORD("except")>,
          Build<Kind::handler,
                if_then_else<AtBody, seq<Absent, Absent>,
                             seq<Expect<Expression, "a class of errors or ':'">, MaybeAs<Name>>>,
                Body>> {};
struct Finally : seq<Clause<NDC_WORD("finally")>, Body> {};
struct Trying : Compound<Kind::trying, NDC_WORD("try"), AtBody, Body, star<Handler>,
                         sor<Else, Absent>, sor<Finally, Absent>> {};
struct With
    : Compound<Kind::with, NDC_WORD("with"), at<Token<Identifier>>,
               list<Build<Kind::context, Value<Expression>, MaybeAs<Postfix>>, Comma>, Body> {};

struct Statement : sor<Definition, ForLoop, WhileLoop, Branches, Trying, With, SimpleStatement> {};
struct Block : BuildHere<Kind::block, star<sor<Semicolon, LineBreak, Statement>>> {};
struct WholeScript : seq<Block, Expect<Token<eof>, "a statement">> {};

}  // namespace ndc::parser::grammar
