#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>

#include "engine/base/number.h"
#include "engine/base/span.h"

namespace ndc::parser {

/// Brackets, prefix operators and sequences may be nested this deep.
inline constexpr int max_nesting = 200;

/// Each comment lists the children. Chains are flat, so that a tree is no deeper than its nesting.
enum class SyntaxKind : std::uint8_t {
  block,       ///< Statements.
  assignment,  ///< Targets, then the value.
  update,      ///< Target, symbol, value.
  deletion,    ///< Variables, or parts of them.
  assertion,   ///< Condition, and perhaps a message.
  definition,  ///< Name, parameters, and a block or an expression.
  for_loop,    ///< Target, iterable, block, and perhaps the block of an `else`.
  while_loop,  ///< Condition, block, and perhaps the block of an `else`.
  branches,    ///< Each condition and its block, and perhaps one more block.
  trying,      ///< A block, handlers, and the blocks of `else` and `finally`, which may be absent.
  handler,     ///< Classes, name, block; the first two may be absent.
  with,        ///< Contexts, then a block.
  context,     ///< A value, and a target that may be absent.
  importing,   ///< What is imported.
  importing_from,  ///< The module and then its members, each as what is imported; or a `*` symbol.
  raising,         ///< Perhaps an exception, and then perhaps its cause.
  passing,         ///< For a bare annotation, its target.
  returning,       ///< Perhaps a value.
  breaking,
  continuing,

  name,
  number,
  constant,       ///< True, False, None or `...`.
  string,         ///< Characters, escapes and fields.
  parenthesized,  ///< One expression.
  tuple,          ///< Items.
  list,           ///< Items.
  dict,           ///< Pairs and double-starred items, or one comprehension of a pair.
  lambda,         ///< As a definition, with a symbol for the name and an expression for the body.
  comprehension,  ///< The element, then clauses.
  conditional,    ///< Value, condition, alternative.
  logical,        ///< Operands with symbols between them, as are the next two.
  comparison,
  arithmetic,
  unary,    ///< Symbol, operand.
  postfix,  ///< An operand, then calls, subscripts and attributes.

  symbol,
  absent,          ///< A part of a slice or field that was left out.
  parameters,      ///< Names, keywords, a starred name or absent, and a double-starred name.
  call,            ///< Arguments.
  subscript,       ///< One expression, slice, keyword, or tuple of them.
  attribute,       ///< A name.
  keyword,         ///< Name, value.
  starred,         ///< One expression.
  double_starred,  ///< One expression.
  pair,            ///< Key, value.
  imported,        ///< The names of a dotted path, and the name after `as`, which may be absent.
  slice,           ///< Start, stop, and perhaps step.
  for_clause,      ///< Target, iterable.
  if_clause,       ///< A condition.
  characters,
  escape,
  field,  ///< Value, `=` symbol, conversion symbol, format string; the last three may be absent.
};

/// For the name in a write: whether the program can read the variable after it, and if not, what
/// kind of variable it is.
enum class Liveness : std::uint8_t { live, dead, dead_parameter, dead_loop_item };

/// What the interpreter has looked up for a node, so that it need not do so again.
struct InlineCache {
  std::uint64_t key = 0;
  const void* target = nullptr;
};

struct Syntax {
  SyntaxKind kind = SyntaxKind::absent;
  Span span;
  std::span<const Syntax> children;
  const Number* number = nullptr;              ///< The value of a number.
  mutable Liveness liveness = Liveness::live;  ///< Found once the whole tree is there.
  mutable InlineCache cache = {};

  const Syntax& operator[](std::size_t index) const { return children[index]; }
  bool is(SyntaxKind other) const { return kind == other; }
  bool is_statement() const { return kind < SyntaxKind::name; }

  bool is_function() const { return is(SyntaxKind::definition) || is(SyntaxKind::lambda); }
  bool is_import() const { return is(SyntaxKind::importing) || is(SyntaxKind::importing_from); }

  std::string_view text() const { return span.text(); }

  /// For what is imported: the variable that it binds.
  const Syntax& imported_name() const {
    return children.back().is(SyntaxKind::name) ? children.back() : children[0];
  }

  /// The name of a parameter, or of the variable of which this is a part.
  const Syntax& label() const { return is(SyntaxKind::name) ? *this : children[0]; }

  /// Whether it is a variable or a part of one, such as `a[i]`, `a.real` or `a.flat[i]`.
  bool is_place() const;

  /// Whether a variable of this name is read or written anywhere below.
  bool mentions(std::string_view name) const;

  /// Whether it is a call of that name and nothing more.
  bool is_call_of(std::string_view name) const;

  /// For `a[i].sort(..)` and the like, the name of the method. Otherwise empty.
  std::string_view method_of_place() const;
};

/// A script and its tree. Spans point into it, so it must outlive every value and Error made by
/// running it.
struct ParsedScript {
  Script script;
  std::pmr::monotonic_buffer_resource arena;
  Syntax root;  ///< A block.
};

}  // namespace ndc::parser
