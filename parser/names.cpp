#include "parser/names.h"

#include <algorithm>
#include <vector>

namespace ndc::parser {
namespace {

using enum SyntaxKind;

void add_target(const Syntax& target, Names& names) {
  if (target.is(name)) names.insert(target.text());
  if (target.is(keyword)) return add_target(target[0], names);
  if (target.is(postfix)) return;
  for (const Syntax& item : target.children) add_target(item, names);
}

void add_bound(const Syntax& statement, Names& names) {
  if (!statement.is_statement()) return;
  if (statement.is(definition)) return add_target(statement[0], names);
  if (statement.is(deletion)) return add_target(statement, names);
  if (statement.is(handler) || statement.is(context)) add_target(statement[1], names);
  if (statement.is_import()) {
    for (const Syntax& item : statement.children.subspan(statement.is(importing_from) ? 1 : 0))
      if (item.is(imported)) names.insert(item.imported_name().text());
  }
  const std::size_t targets = statement.is(assignment) ? statement.children.size() - 1
                              : statement.is(update) || statement.is(for_loop) ? 1
                                                                               : 0;
  for (const Syntax& target : statement.children.first(targets)) add_target(target, names);
  for (const Syntax& child : statement.children) add_bound(child, names);
}

struct FreeNames {
  const std::function<void(const Syntax&)>& visit;
  std::vector<Names> scopes;

  void search(const Syntax& node) {
    const auto binds = [&](const Names& names) { return names.contains(node.text()); };
    if (node.is(name) && std::none_of(scopes.begin(), scopes.end(), binds)) return visit(node);
    if (node.is_import() || node.is(passing)) return;
    const bool is_scope = node.is_function() || node.is(comprehension);
    if (is_scope) scopes.push_back(names_bound_in(node));
    for (const Syntax& child :
         node.children.subspan(node.is(attribute) || node.is(keyword) ? 1 : 0))
      search(child);
    if (is_scope) scopes.pop_back();
  }
};

}  // namespace

Names names_in_target(const Syntax& target) {
  Names names;
  add_target(target, names);
  return names;
}

Names names_bound_in(const Syntax& scope) {
  Names names;
  for (const Syntax& child : scope.children) {
    if (child.is(parameters)) add_target(child, names);
    if (child.is(for_clause)) add_target(child[0], names);
    add_bound(child, names);
  }
  return names;
}

void for_each_free_name(const Syntax& program, const std::function<void(const Syntax&)>& visit) {
  FreeNames{visit, {names_bound_in(program)}}.search(program);
}

}  // namespace ndc::parser
