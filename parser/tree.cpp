#include "parser/tree.h"

#include <algorithm>

namespace ndc::parser {

namespace {

bool spell_a_place(std::span<const Syntax> parts) {
  return parts[0].is(SyntaxKind::name) &&
         std::all_of(parts.begin() + 1, parts.end(), [](const Syntax& step) {
           return step.is(SyntaxKind::subscript) || step.is(SyntaxKind::attribute);
         });
}

}  // namespace

bool Syntax::is_place() const {
  return is(SyntaxKind::name) || (is(SyntaxKind::postfix) && spell_a_place(children));
}

bool Syntax::is_call_of(std::string_view name) const {
  return is(SyntaxKind::postfix) && children.size() == 2 && children[1].is(SyntaxKind::call) &&
         children[0].text() == name;
}

std::string_view Syntax::method_of_place() const {
  if (!is(SyntaxKind::postfix) || !children.back().is(SyntaxKind::call)) return {};
  const auto before = children.first(children.size() - 1);
  return before.back().is(SyntaxKind::attribute) && spell_a_place(before) ? before.back()[0].text()
                                                                          : "";
}

bool Syntax::mentions(std::string_view name) const {
  if (is(SyntaxKind::name)) return text() == name;
  const bool begins_with_label = is(SyntaxKind::attribute) || is(SyntaxKind::keyword);
  return std::any_of(children.begin() + (begins_with_label ? 1 : 0), children.end(),
                     [name](const Syntax& child) { return child.mentions(name); });
}

}  // namespace ndc::parser
