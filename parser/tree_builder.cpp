#include "parser/tree_builder.h"

#include <memory>

#include "parser/literals.h"
#include "parser/mistakes.h"

namespace ndc::parser {

void TreeBuilder::reduce(SyntaxKind kind, std::size_t height, const Span& span) {
  Syntax node{kind, span, {}};
  if (const std::size_t count = stack_.size() - height; count > 0) {
    Syntax* children = std::pmr::polymorphic_allocator<Syntax>(&parsed_.arena).allocate(count);
    std::uninitialized_copy_n(&stack_[height], count, children);
    node.children = {children, count};
  }
  check_form(node);
  if (node.is_import()) parsed_.script.is_python = true;
  if (kind == SyntaxKind::number) {
    node.number =
        std::pmr::polymorphic_allocator<>(&parsed_.arena).new_object<Number>(with_span(span, [&] {
          return number_from_literal(span.text());
        }));
  }
  stack_.resize(height);
  stack_.push_back(node);
}

Span TreeBuilder::span_of(const char* begin, const char* end) const {
  const char* const start = parsed_.script.text.data();
  return {&parsed_.script, static_cast<std::uint32_t>(begin - start),
          static_cast<std::uint32_t>(end - start)};
}

void TreeBuilder::descend(const char* position) {
  if (++depth_ <= max_nesting) return;
  throw Error("this is nested more than {} levels deep, which is the limit", max_nesting)
      .at(span_of(position, position + 1));
}

Error TreeBuilder::unexpected(const char* position, std::string_view expected) const {
  const Span place = span_of(position, position);
  const char* const opener = open_bracket != nullptr ? open_bracket : open_block;
  if (place.begin < parsed_.script.text.size() || opener == nullptr) {
    return unexpected_token(place, expected);
  }
  return Error("this '{}' is never closed", *opener)
      .at(span_of(opener, opener + 1))
      .because(Error::Cause::unfinished_input);
}

std::string TreeBuilder::indentation_at(const char* position) const {
  std::string_view line(parsed_.script.text.data(), position);
  line.remove_prefix(line.rfind('\n') + 1);
  std::string blanks;
  for (std::string_view next; !line.empty(); line.remove_prefix(next.size())) {
    next = first_characters(line, 1);
    if (next == " " || next == "\u00a0" || next == "\t") {
      blanks += next == "\t" ? '\t' : ' ';
    } else if (next != "\f" && next != byte_order_mark) {
      break;
    }
  }
  return blanks;
}

Error TreeBuilder::missing_block(const char* position) const {
  const Span place = span_of(position, position);
  Error error = Error("expected an indented block after the ':'").at(place);
  if (place.begin == parsed_.script.text.size())
    return error.because(Error::Cause::unfinished_input);
  const std::string header = indentation_at(open_statement);
  return header.starts_with(indentation_at(position))
             ? error.hint("indent this line, or write pass for an empty block")
             : error.hint("this line and the one before it mix tabs and spaces");
}

Error TreeBuilder::misaligned(const char* position) const {
  const std::string line = indentation_at(position);
  const std::string block = indentation.value_or("");
  return Error(line.starts_with(block)   ? "this line is indented more than the one before it"
               : block.starts_with(line) ? "this line's indentation matches no block around it"
                                         : "this line and its block mix tabs and spaces")
      .at(span_of(position, position));
}

}  // namespace ndc::parser
