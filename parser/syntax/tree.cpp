#include "parser/syntax/tree.h"

#include <algorithm>

namespace ndc {

bool Syntax::mentions(std::string_view name) const {
  if (is(SyntaxKind::name)) return text() == name;
  const bool begins_with_label = is(SyntaxKind::attribute) || is(SyntaxKind::keyword);
  return std::any_of(children.begin() + (begins_with_label ? 1 : 0), children.end(),
                     [name](const Syntax& child) { return child.mentions(name); });
}

}  // namespace ndc
