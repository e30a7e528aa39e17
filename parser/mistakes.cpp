#include "parser/mistakes.h"

#include <algorithm>
#include <array>

#include "parser/names.h"
#include "parser/tokens.h"

namespace ndc::parser {
namespace {

using enum SyntaxKind;

struct MigrationHint {
  std::string_view tokens;  ///< With spaces between them.
  std::string_view hint;
};

constexpr std::array<MigrationHint, 13> token_hints{{
    {"“ ” ‘ ’ `", "strings take straight quotes: ' or \""},
    {"− – —", "this is a typographic dash; the minus sign is -"},
    {"× ·", "multiply with *"},
    {"÷", "divide with /"},
    {"…", "write three full stops: ..."},
    {"& | !", "the logical operators are 'and', 'or' and 'not'"},
    {"=", "to compare, write =="},
    {"$", "the shell leaves $ alone in single quotes; pass values as NAME=VALUE"},
    {"import from", "nothing needs importing: NumPy's names are built in, and so is np"},
    {"elif else", "this must follow the } of an if; in the REPL, on the same line"},
    {"lambda", "give the function a name: def f(x) = x + 1"},
    {"{", "write dict(a=1) for a dict, or a list for a set"},
    {">", "leave out a prompt (>>>) that was copied with the code"},
}};

/// Python's statements that ndc lacks. Their first words are ordinary names here.
constexpr std::array<MigrationHint, 5> foreign_statements{{
    {"with", "files need no closing: write g = load('FILE')"},
    {"try except finally raise",
     "errors cannot be caught or raised; use assert, or exists('FILE')"},
    {"global nonlocal", "a function cannot rebind an outer variable; return the new value"},
    {"class", "ndc has no classes; dict(a=1) groups values"},
    {"print", "print is a function: print(x)"},
}};

void add_hint(Error& error, std::string_view token, std::span<const MigrationHint> known) {
  for (const MigrationHint& entry : known) {
    if (is_among(token, entry.tokens)) error.hint("{}", entry.hint);
  }
}

/// The statement's text before `place`, as far as it is on that line.
std::string_view statement_before(const Span& place) {
  std::string_view text = std::string_view(place.script->text).substr(0, place.begin);
  text.remove_prefix(text.find_last_of("\n;{}") + 1);
  return trimmed(text, " \t");
}

void check_parameters(const Syntax& list) {
  Names seen;
  bool after_default = false;
  bool after_star = false;
  for (const Syntax& parameter : list.children) {
    const Syntax& label = parameter.label();
    if (!seen.insert(label.text()).second || (parameter.is(starred) && after_star))
      throw Error("this parameter is there twice").at(parameter.span);
    if (parameter.is(name) && after_default && !after_star)
      throw Error("a parameter without a default cannot follow one that has one")
          .at(parameter.span);
    after_default = after_default || parameter.is(keyword);
    after_star = after_star || parameter.is(starred);
  }
}

void check_target(const Syntax& target) {
  if (target.is_place()) return;
  if (!target.is(tuple) && !target.is(list) && !target.is(parenthesized)) {
    throw Error("this cannot be assigned to")
        .at(target.span)
        .hint("a target is a name, name[index], or a tuple of them; to compare, write ==");
  }
  if (std::count_if(target.children.begin(), target.children.end(),
                    [](const Syntax& item) { return item.is(starred); }) > 1) {
    throw Error("only one target can have a *").at(target.span);
  }
  for (const Syntax& item : target.children) check_target(item.is(starred) ? item[0] : item);
}

/// `a > 1 & a < 3` reads as `a > (1 & a) < 3`, which nobody means.
void check_comparison(const Syntax& chain) {
  for (std::size_t index = 2; index + 1 < chain.children.size(); index += 2) {
    const Syntax& middle = chain[index];
    if (!middle.is(arithmetic)) continue;
    const std::string_view bitwise = middle[1].text();
    if (bitwise != "&" && bitwise != "|") continue;
    throw Error("'{}' binds more tightly than the comparisons around it", bitwise)
        .at(middle.span)
        .hint("write '{}' instead, or put each comparison in parentheses",
              bitwise == "&" ? "and" : "or");
  }
}

/// `010` is eight in C and the shell, and Python refuses it.
void check_number(const Syntax& literal) {
  const std::string_view text = literal.text();
  if (!text.starts_with('0') || text.find_first_not_of("0123456789_") != text.npos ||
      text.find_first_not_of("0_") == text.npos) {
    return;
  }
  throw Error("an integer cannot begin with 0")
      .at(literal.span)
      .hint("leave the zero out, or write 0o for octal");
}

void check_arguments(const Syntax& arguments) {
  bool after_keyword = false;
  for (const Syntax& argument : arguments.children) {
    if (after_keyword && !argument.is(keyword) && !argument.is(starred)) {
      throw Error("a positional argument cannot follow a keyword argument").at(argument.span);
    }
    after_keyword = after_keyword || argument.is(keyword);
  }
}

}  // namespace

void check_form(const Syntax& node) {
  switch (node.kind) {
    case assignment:
      std::for_each(node.children.begin(), node.children.end() - 1, check_target);
      return;
    case update:
      if (node[0].is(name) || node[0].is(postfix)) return check_target(node[0]);
      throw Error("{} needs a name or name[index] on its left", node[1].text()).at(node[0].span);
    case number: return check_number(node);
    case parameters: return check_parameters(node);
    case for_loop:
    case for_clause: return check_target(node[0]);
    case comparison: return check_comparison(node);
    case call: return check_arguments(node);
    case assertion:
      if (!node[0].is(parenthesized) || !node[0][0].is(tuple)) return;
      throw Error("a tuple is always true, so this assert could never fail")
          .at(node[0].span)
          .hint("leave out the parentheses: assert condition, message");
    default: return;
  }
}

void check_jumps(const Syntax& node, bool in_loop, bool in_function) {
  if ((node.is(breaking) || node.is(continuing)) && !in_loop)
    throw Error("'{}' is outside any loop", node.text()).at(node.span);
  if (node.is(returning) && !in_function)
    throw Error("'return' is outside any function")
        .at(node.span)
        .hint("to end a script, write exit()");
  in_loop = (in_loop && !node.is(definition)) || node.is(for_loop) || node.is(while_loop);
  for (const Syntax& child : node.children) {
    if (child.is_statement()) check_jumps(child, in_loop, in_function || node.is(definition));
  }
}

Error unexpected_token(Span place, std::string_view expected) {
  const std::string_view rest = std::string_view(place.script->text).substr(place.begin);
  if (rest.empty() || rest.front() == '\n') {
    return Error("expected {}, but the line ends here", expected).at(place);
  }
  const std::string_view token = rest.substr(0, token_length(rest));
  if (token.empty()) {
    return Error("{} is not UTF-8 text", place.script->name)
        .at(place)
        .hint("save the program as UTF-8, rather than as UTF-16 or in a legacy encoding");
  }
  place.end += token.size();
  Error error("expected {}, but found '{}'", expected, token);
  const std::string_view before = statement_before(place);
  add_hint(error, before.substr(0, before.find(' ')), std::span(foreign_statements));
  add_hint(error, token, token_hints);
  if (token == ":" && expected.starts_with("'{'"))
    error.hint("a block goes in braces, not after a colon: {} {{ .. }}", before);
  return error.at(place);
}

}  // namespace ndc::parser
