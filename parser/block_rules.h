#pragma once

#include "parser/building_rules.h"

// Where a block ends: at its brace, or after a colon, where its indentation does.
namespace ndc::parser::grammar {

struct LineBreak : Token<one<'\n'>> {};

/// As Build, for a statement that has blocks.
template <SyntaxKind Kind, class... Rules>
struct Compound : Stateful<Compound<Kind, Rules...>> {
  static bool run(Input& input, TreeBuilder& builder) {
    Gap::run(input, builder);
    const char* const outer = std::exchange(builder.open_statement, input.current());
    const bool matched = BuildHere<Kind, Rules...>::run(input, builder);
    builder.open_statement = outer;
    return matched;
  }
};

/// As Bracketed, but lines still end inside it, and their indentation is free.
template <class Content>
struct Braced : Stateful<Braced<Content>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const char* const brace = input.current();
    if (!parse<one<'{'>>(input)) return false;
    const char* const outer = std::exchange(builder.open_block, brace);
    std::optional<std::string> indentation = std::exchange(builder.indentation, std::nullopt);
    const bool matched =
        matches<Nested<Content, Expect<Token<one<'}'>>, "a statement or '}'">>>(input, builder);
    builder.open_block = outer;
    builder.indentation = std::move(indentation);
    return matched;
  }
};

/// The lines below, which are all indented alike, and more than the open statement.
template <class Line>
struct Indented : Stateful<Indented<Line>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const std::string header = builder.indentation_at(builder.open_statement);
    matches<seq<star<LineBreak>, Gap>>(input, builder);
    const std::string own = builder.indentation_at(input.current());
    if (is_at_end(input) || own == header || !own.starts_with(header))
      throw builder.missing_block(input.current());
    std::optional<std::string> outer = std::exchange(builder.indentation, own);
    do {
      matches<Line>(input, builder);
    } while (goes_on(input, builder, header));
    builder.indentation = std::move(outer);
    return true;
  }

 private:
  static bool is_at_end(const Input& input) { return input.empty() || input.peek_char() == '}'; }

  /// Moves to the next line, if that belongs to the block.
  static bool goes_on(Input& input, TreeBuilder& builder, const std::string& header) {
    auto marker = input.mark<rewind_mode::required>();
    const bool has_break = matches<plus<LineBreak>>(input, builder);
    Gap::run(input, builder);
    if (is_at_end(input)) return false;
    if (!has_break) throw builder.unexpected(input.current(), "a statement");
    const std::string line = builder.indentation_at(input.current());
    if (line != builder.indentation && !header.starts_with(line))
      throw builder.misaligned(input.current());
    return marker(line == builder.indentation);
  }
};

struct EndOfColonBlock : Stateful<EndOfColonBlock> {
  static bool run(Input& input, TreeBuilder& builder) {
    builder.colon_block_end = input.current();
    return true;
  }
};

/// The word of a further clause of the open statement, such as `else`. After a block with a colon
/// it must line up with the statement, and after braces it must not have left the block around
/// that.
template <class Word>
struct Clause : Stateful<Clause<Word>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const bool follows_colon = builder.colon_block_end == input.current();
    const bool has_break = matches<plus<LineBreak>>(input, builder);
    Gap::run(input, builder);
    const char* const start = input.current();
    if (!matches<Word>(input, builder)) return false;
    if (!has_break) return true;
    const std::string line = builder.indentation_at(start);
    return follows_colon ? line == builder.indentation_at(builder.open_statement)
                         : line.starts_with(builder.indentation.value_or(""));
  }
};

}  // namespace ndc::parser::grammar
