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

}  // namespace ndc::parser
