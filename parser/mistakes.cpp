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

constexpr std::array token_hints = std::to_array<MigrationHint>({
    {"“ ” ‘ ’ `", "strings take straight quotes: ' or \""},
    {"− – —", "this is a typographic dash; the minus sign is -"},
    {"× ·", "multiply with *"},
    {"÷", "divide with /"},
    {"…", "write three full stops: ..."},
    {"& | !", "the logical operators are 'and', 'or' and 'not'"},
    {"=", "to compare, write =="},
    {"$", "the shell leaves $ alone in single quotes; pass values as NAME=VALUE"},
    {"elif else",
     "this must line up with its if, or follow the } of one; in the REPL, on the same line"},
    {">", "leave out a prompt (>>>) that was copied with the code"},
    {"%", "leave out a notebook's % commands"},
});

/// Python's constructs that ndc lacks, by the word or symbol that begins them.
struct Missing {
  std::string_view words;
  std::string_view what;
  std::string_view instead;
};

constexpr std::array missing_constructs = std::to_array<Missing>({
    {"class", "classes", "a dict groups values, and functions can take it"},
    {"yield", "generators with 'yield'", "append the items to a list, and return that"},
    {"global nonlocal", "'global' or 'nonlocal'", "return the new value, and assign it"},
    {"async await", "'async' or 'await'", "every array is computed on all cores as it is"},
    {"match", "'match'", "write if and elif"},
    {"@", "decorators", "call it on the function: f = decorator(f)"},
    {":=", "':='", "assign in a statement of its own"},
    {"b' rb' br'", "bytes", "a string or an array of uint8 can hold them"},
});

std::optional<Error> missing_construct(std::string_view word) {
  for (const auto& [words, what, instead] : missing_constructs) {
    if (is_among(word, words)) return Error("ndc has no {}", what).hint("{}", instead);
  }
  return std::nullopt;
}

Error stray_clause(std::string_view word) {
  return Error("this '{}' belongs to no try", word)
      .hint("it must line up with one, or follow its }}");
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
    if (parameter.is(double_starred) && &parameter != &list.children.back())
      throw Error("a ** parameter must be the last").at(parameter.span);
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
    const bool is_keyword = argument.is(keyword) || argument.is(double_starred);
    if (after_keyword && !is_keyword && !argument.is(starred)) {
      throw Error("a positional argument cannot follow a keyword argument").at(argument.span);
    }
    after_keyword = after_keyword || is_keyword;
  }
}

void check_dict(const Syntax& display) {
  for (const Syntax& item : display.children) {
    if (item.is(comprehension) && display.children.size() > 1)
      throw Error("a comprehension must be alone in its braces").at(item.span);
    if (item.is(double_starred) || (item.is(comprehension) ? item[0] : item).is(pair)) continue;
    throw Error("ndc has no sets")
        .at(display.span)
        .hint("write a list, or unique(..); each item of a dict is key: value");
  }
}

/// For the target of a bare annotation, which is also how a stray `except: pass` reads.
void check_annotated(const Syntax& target) {
  if (is_among(target.text(), "except finally")) throw stray_clause(target.text()).at(target.span);
  if (!target.is_place()) throw Error("this cannot be followed by ':'").at(target.span);
}

void check_clauses(const Syntax& statement, bool is_last_in_script) {
  const std::span<const Syntax> parts = statement.children;
  const std::span<const Syntax> handlers = parts.subspan(1, parts.size() - 3);
  for (const Syntax& clause : handlers) {
    if (clause[0].is(absent) && &clause != &handlers.back())
      throw Error("an except that names no class must be the last").at(clause.span);
  }
  if (!handlers.empty() || (parts[1].is(absent) && parts[2].is(block))) return;
  throw Error("this try needs an except, or else just a finally")
      .at({statement.span.script, statement.span.begin, statement.span.begin + 3})
      .because(is_last_in_script ? Error::Cause::unfinished_input : Error::Cause::general);
}

void check_statement(const Syntax& node, std::uint32_t script_end, bool in_loop, bool in_function) {
  if ((node.is(breaking) || node.is(continuing)) && !in_loop)
    throw Error("'{}' is outside any loop", node.text()).at(node.span);
  if (node.is(returning) && !in_function)
    throw Error("'return' is outside any function")
        .at(node.span)
        .hint("to end a script, write exit()");
  if (node.is(trying)) check_clauses(node, node.span.end == script_end);
  const Syntax* const loop_body = node.is(for_loop)     ? &node[2]
                                  : node.is(while_loop) ? &node[1]
                                                        : nullptr;
  for (const Syntax& child : node.children) {
    if (!child.is_statement()) continue;
    check_statement(child, script_end, &child == loop_body || (in_loop && !node.is(definition)),
                    in_function || node.is(definition));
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
    case context: return node[1].is(absent) ? void() : check_target(node[1]);
    case passing: return node.children.empty() ? void() : check_annotated(node[0]);
    case dict: return check_dict(node);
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

void check_whole_script(const Syntax& root) {
  if (!root.children.empty()) check_statement(root, root.children.back().span.end, false, false);
}

Error unexpected_token(Span place, std::string_view expected) {
  const std::string_view rest = std::string_view(place.script->text).substr(place.begin);
  const std::string_view token = rest.substr(0, rest.starts_with(":=") ? 2 : token_length(rest));
  if (token.empty() && !rest.empty()) {
    return Error("{} is not UTF-8 text", place.script->name)
        .at(place)
        .hint("save the program as UTF-8, rather than as UTF-16 or in a legacy encoding");
  }
  const bool ends_line = rest.empty() || token == "\n";
  if (!ends_line) place.end += token.size();
  const std::string_view before = statement_before(place);
  const std::string_view first_word = before.substr(0, token_length(before));
  const std::string_view last_word = before.substr(before.find_last_of(" (=[,") + 1);
  if (is_among(first_word, "except finally") && expected != "':' or '{'" &&
      (first_word == before || before.ends_with(':')))
    return stray_clause(first_word).at(place);
  const bool is_quote = token == "'" || token == "\"";
  for (const std::string& word :
       {std::string(last_word), std::string(before.ends_with(':') ? first_word : ""),
        std::string(token == ":=" || (token == "@" && before.empty()) ? token : ""),
        is_quote ? lower_case(last_word) + "'" : ""}) {
    if (std::optional<Error> error = missing_construct(word)) return error->at(place);
  }
  if (ends_line) return Error("expected {}, but the line ends here", expected).at(place);
  Error error("expected {}, but found '{}'", expected, token);
  if (before == "print") error.hint("print is a function: print(x)");
  for (const auto& [tokens, hint] : token_hints) {
    if (is_among(token, tokens)) error.hint("{}", hint);
  }
  if (expected == "a simple statement")
    error.hint(
        "after a colon, put it on a line of its own; on one line, blocks nest only in braces");
  return error.at(place);
}

}  // namespace ndc::parser
