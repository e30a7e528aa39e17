#pragma once

#include <algorithm>
#include <utility>

#include "parser/token_rules.h"
#include "parser/tree_builder.h"

// Rules that drive a TreeBuilder. They take the place of PEGTL's actions, which also fire in
// branches that later fail. Space is skipped before a token, never after, so spans end exactly.
namespace ndc::parser::grammar {

/// Consumes nothing if it fails.
template <class Rule>
bool matches(Input& input, TreeBuilder& builder) {
  return parse<Rule, nothing, normal, apply_mode::nothing, rewind_mode::required>(input, builder);
}

/// A rule that is defined by `static bool Derived::run(Input&, TreeBuilder&)`.
template <class Derived>
struct Stateful {
  using rule_t = Derived;
  using subs_t = empty_list;

  template <apply_mode, rewind_mode, template <class...> class, template <class...> class>
  static bool match(Input& input, TreeBuilder& builder) {
    auto marker = input.mark<rewind_mode::required>();
    return marker(Derived::run(input, builder));
  }
};

struct Gap : Stateful<Gap> {
  static bool run(Input& input, TreeBuilder& builder) {
    return builder.open_bracket != nullptr ? parse<GapInBrackets>(input) : parse<GapInLine>(input);
  }
};

template <class... Rules>
struct Token : seq<Gap, Rules...> {};

/// Makes a node of whatever the rules build.
template <SyntaxKind Kind, class... Rules>
struct BuildHere : Stateful<BuildHere<Kind, Rules...>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const char* const begin = input.current();
    const std::size_t height = builder.height();
    if (!matches<seq<Rules...>>(input, builder)) {
      builder.drop_to(height);
      return false;
    }
    builder.reduce(Kind, height, builder.span_of(begin, input.current()));
    return true;
  }
};

template <SyntaxKind Kind, class... Rules>
struct Build : Token<BuildHere<Kind, Rules...>> {};

/// As Build, with the node before as the first child. This is how the grammar is left-factored.
template <SyntaxKind Kind, class... Rules>
struct Extend : Stateful<Extend<Kind, Rules...>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const Span first = builder.top().span;
    const std::size_t height = builder.height();
    if (!matches<seq<Rules...>>(input, builder)) {
      builder.drop_to(height);
      return false;
    }
    builder.reduce(Kind, height - 1,
                   first.through(builder.span_of(input.current(), input.current())));
    return true;
  }
};

template <std::size_t Size>
struct Phrase {
  std::array<char, Size> text{};

  // NOLINTNEXTLINE(*-avoid-c-arrays): only an array reference deduces a literal's length.
  constexpr Phrase(const char (&literal)[Size]) { std::copy_n(literal, Size, text.begin()); }
};

template <class Rule, Phrase Expected>
struct Expect : Stateful<Expect<Rule, Expected>> {
  static bool run(Input& input, TreeBuilder& builder) {
    if (matches<Rule>(input, builder)) return true;
    Gap::run(input, builder);
    throw builder.unexpected(input.current(), Expected.text.data());
  }
};

/// Every recursion in the grammar passes through this, just after the token that opens it.
template <class... Rules>
struct Nested : Stateful<Nested<Rules...>> {
  static bool run(Input& input, TreeBuilder& builder) {
    builder.descend(input.current() - 1);
    const bool matched = matches<seq<Rules...>>(input, builder);
    builder.ascend();
    return matched;
  }
};

template <char Open, class Content, char Close, Phrase Expected>
struct Bracketed : Stateful<Bracketed<Open, Content, Close, Expected>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const char* const bracket = input.current();
    if (!parse<one<Open>>(input)) return false;
    const char* const outer = std::exchange(builder.open_bracket, bracket);
    const bool matched =
        matches<Nested<Content, Expect<Token<one<Close>>, Expected>>>(input, builder);
    builder.open_bracket = outer;
    return matched;
  }
};

/// Matches the rules, and drops what they build.
template <class... Rules>
struct Ignored : Stateful<Ignored<Rules...>> {
  static bool run(Input& input, TreeBuilder& builder) {
    const std::size_t height = builder.height();
    const bool matched = matches<seq<Rules...>>(input, builder);
    builder.drop_to(height);
    return matched;
  }
};

}  // namespace ndc::parser::grammar
