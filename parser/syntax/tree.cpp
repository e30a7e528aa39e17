#include "parser/syntax/tree.h"

#include <algorithm>
#include <array>

namespace ndc {

bool Syntax::is_place() const {
  const auto selects_part = [](const Syntax& step) {
    return step.is(SyntaxKind::subscript) || step.is(SyntaxKind::attribute);
  };
  return is(SyntaxKind::name) || (is(SyntaxKind::postfix) && children[0].is(SyntaxKind::name) &&
                                  std::all_of(children.begin() + 1, children.end(), selects_part));
}

bool Syntax::mentions(std::string_view name) const {
  if (is(SyntaxKind::name)) return text() == name;
  const bool begins_with_label = is(SyntaxKind::attribute) || is(SyntaxKind::keyword);
  return std::any_of(children.begin() + (begins_with_label ? 1 : 0), children.end(),
                     [name](const Syntax& child) { return child.mentions(name); });
}

}  // namespace ndc
