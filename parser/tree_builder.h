#pragma once

#include <optional>
#include <vector>

#include "engine/base/error.h"
#include "parser/tree.h"

namespace ndc::parser {

/// The state of one parse: a stack of finished nodes, and what is open around the cursor.
class TreeBuilder {
 public:
  explicit TreeBuilder(ParsedScript& parsed) : parsed_(parsed) {}

  std::size_t height() const { return stack_.size(); }
  const Syntax& top() const { return stack_.back(); }
  void drop_to(std::size_t height) { stack_.resize(height); }

  /// Replaces the nodes from `height` up with one that has them as its children.
  void reduce(SyntaxKind kind, std::size_t height, const Span& span);

  Span span_of(const char* begin, const char* end) const;

  /// Throws past max_nesting.
  void descend(const char* position);
  void ascend() { --depth_; }

  /// The error for finding something other than `expected` at `position`.
  Error unexpected(const char* position, std::string_view expected) const;

  /// The blanks at the start of the line that has `position`. A no-break space counts as a space.
  std::string indentation_at(const char* position) const;

  /// The error for a line that should begin the block of a statement, and is not indented.
  Error missing_block(const char* position) const;

  /// The error for a line that lines up neither with the open block nor with one around it.
  Error misaligned(const char* position) const;

  /// The innermost open bracket, or null. Lines do not end inside one.
  const char* open_bracket = nullptr;

  /// The brace of the innermost open block, or null.
  const char* open_block = nullptr;

  /// Where the innermost open compound statement begins, or null.
  const char* open_statement = nullptr;

  /// The indentation of the innermost open block, unless that is in braces or is the script.
  std::optional<std::string> indentation;

  /// Where the last block after a colon ended.
  const char* colon_block_end = nullptr;

  struct OpenString {
    std::string_view quote;
    bool raw = false;
    bool has_fields = false;
  };
  OpenString open_string;

 private:
  ParsedScript& parsed_;
  std::vector<Syntax> stack_;
  int depth_ = 0;
};

}  // namespace ndc::parser
