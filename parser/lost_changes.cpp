#include "parser/lost_changes.h"

#include <algorithm>

#include "engine/core/warnings.h"
#include "parser/statements.h"

namespace ndc {
namespace {

using enum SyntaxKind;

bool has_blocks(const Syntax& node) {
  return node.is(block) || node.is(branches) || node.is(for_loop) || node.is(while_loop);
}

bool is_change_of(const Syntax& statement, std::string_view variable) {
  const bool assigns_part =
      (statement.is(assignment) || statement.is(update)) && statement[0].is(postfix);
  if (!assigns_part && !statement.is(update) && !changes_receiver(statement)) return false;
  return (assigns_part ? statement[0][0] : statement[0]).text() == variable;
}

bool only_changes(const Syntax& node, std::string_view variable) {
  if (!has_blocks(node)) return is_change_of(node, variable) || !node.mentions(variable);
  return std::all_of(node.children.begin(), node.children.end(),
                     [&](const Syntax& child) { return only_changes(child, variable); });
}

/// The last simple statement that mentions the variable, or a loop that may come back to use it.
const Syntax* last_use(const Syntax& node, std::string_view variable) {
  const bool may_use_again = node.is(for_loop)
                                 ? !only_changes(node[2], variable)
                                 : node.is(while_loop) && !only_changes(node, variable);
  if (!has_blocks(node) || may_use_again) return node.mentions(variable) ? &node : nullptr;
  for (std::size_t index = node.children.size(); index-- > 0;) {
    if (const Syntax* use = last_use(node[index], variable)) return use;
  }
  return nullptr;
}

/// The statement that changes the variable for nothing, if there is one.
const Syntax* lost_change(const Syntax& body, std::string_view variable) {
  const Syntax* use = last_use(body, variable);
  return use != nullptr && is_change_of(*use, variable) ? use : nullptr;
}

bool returns_something(const Syntax& node) {
  return node.is(returning)
             ? !node.children.empty()
             : std::any_of(node.children.begin(), node.children.end(), returns_something);
}

void warn_of_unchanged_receiver(const Syntax& call, std::string_view remedy) {
  warn(call.span, [&] {
    return Error("{} changes '{}' only as a whole statement", call.method_of_place(),
                 call[0].text())
        .hint("write {} {{ {} }}", remedy, call.text());
  });
}

/// `def f(v) = a.append(v)`, where `a` is no parameter.
void check_short_function(const Syntax& function) {
  const Syntax& body = function[2];
  if (changes_receiver(body) && !function[1].mentions(body[0].text()))
    warn_of_unchanged_receiver(body, "a block: def f(..)");
}

void check_function(const Syntax& function) {
  if (!function[2].is(block)) return check_short_function(function);
  if (returns_something(function[2])) return;
  for (const Syntax& parameter : function[1].children) {
    const std::string_view variable = parameter.label().text();
    if (const Syntax* change = lost_change(function[2], variable)) {
      warn(change->span, [&] {
        return Error("this changes only the function's own '{}', not the caller's", variable)
            .hint("values never alias: return {}, and assign the result", variable);
      });
    }
  }
}

void check_loop(const Syntax& loop) {
  if (loop[1].is_call_of("range")) return;
  for (const Syntax& target : loop[0].is(tuple) ? loop[0].children : loop.children.first(1)) {
    if (const Syntax* change = target.is(name) ? lost_change(loop[2], target.text()) : nullptr) {
      warn(change->span, [&] {
        return Error("this changes only the loop's own '{}', not what it came from", target.text())
            .hint("values never alias: loop over positions, and assign to a[i]");
      });
    }
  }
}

/// `[a.append(v) for v in ..]`, where `a` is not the comprehension's own.
void check_statement(const Syntax& statement) {
  if (!statement.is(list) || statement.children.size() != 1 || !statement[0].is(comprehension))
    return;
  const Syntax& element = statement[0][0];
  if (!changes_receiver(element) || names_bound_in(statement[0]).contains(element[0].text()))
    return;
  warn_of_unchanged_receiver(element, "a loop: for v in ..");
}

}  // namespace

void warn_of_lost_changes(const Syntax& node) {
  if (node.is(definition)) check_function(node);
  if (node.is(for_loop)) check_loop(node);
  for (const Syntax& child : node.children) {
    if (node.is(block)) check_statement(child);
    if (child.is_statement()) warn_of_lost_changes(child);
  }
}

}  // namespace ndc
