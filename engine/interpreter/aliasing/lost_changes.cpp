#include "engine/interpreter/aliasing/lost_changes.h"

#include "engine/base/warnings.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/statements.h"
#include "parser/liveness.h"

namespace ndc::interpreter {
namespace {

void warn_of_unchanged_receiver(const Syntax& call, std::string_view remedy) {
  if (call.span.script->is_python) return;
  warn(call.span, [&] {
    return Error("{} changes '{}' only as a whole statement", call.method_of_place(),
                 call[0].text())
        .hint("write {} {{ {} }}", remedy, call.text());
  });
}

/// `def f(v) = a.append(v)`, where `a` is no parameter.
void check_short_function(const Syntax& function) {
  const Syntax& body = function[2];
  if (needs_whole_statement(body) && !function[1].mentions(body[0].text()))
    warn_of_unchanged_receiver(body, "a block: def f(..)");
}

void check_function(const Syntax& function) {
  if (!function[2].is(SyntaxKind::block)) return check_short_function(function);
  mark_dead_writes_in_function(function, changes_receiver);
}

/// `[a.append(v) for v in ..]`, where `a` is not the comprehension's own.
void check_statement(const Syntax& statement) {
  if (!statement.is(SyntaxKind::list) || statement.children.size() != 1 ||
      !statement[0].is(SyntaxKind::comprehension))
    return;
  const Syntax& element = statement[0][0];
  if (!needs_whole_statement(element) || names_bound_in(statement[0]).contains(element[0].text()))
    return;
  warn_of_unchanged_receiver(element, "a loop: for v in ..");
}

void check_statements(const Syntax& node) {
  if (node.is(SyntaxKind::definition)) check_function(node);
  for (const Syntax& child : node.children) {
    if (node.is(SyntaxKind::block)) check_statement(child);
    if (child.is_statement()) check_statements(child);
  }
}

}  // namespace

void find_lost_changes(const Syntax& script) {
  check_statements(script);
  mark_dead_writes_in_script(script, true, changes_receiver);
}

void find_lost_changes_of_globals(const Syntax& program) {
  if (!program.mentions("include")) mark_dead_writes_in_script(program, false, changes_receiver);
}

void require_lasting_change(const Syntax& variable, const Value& value) {
  const Liveness liveness = variable.liveness;
  if (liveness == Liveness::live || (liveness == Liveness::dead && !is_view_of_live_value(value)))
    return;
  const auto describe = [&] {
    const std::string_view text = variable.text();
    if (liveness == Liveness::dead_parameter) {
      return Error("this changes only the function's own '{}', not the caller's", text)
          .hint("values never alias: return {}, and assign the result", text);
    }
    if (liveness == Liveness::dead_loop_item) {
      return Error("this changes only the loop's own '{}', not what it came from", text)
          .hint("values never alias: loop over positions or names, and assign to a[i]");
    }
    return Error("this changes only '{}', which is never read again, and not what it came from",
                 text)
        .hint("values never alias: write into the original, as in a[1:3] = 0");
  };
  if (is_mutable_in_python(value)) throw describe().uncatchable();
  // Python would not pass this on either.
  if (liveness == Liveness::dead_loop_item && !in_python()) warn(CurrentSpan::get(), describe);
}

Error change_of_copy(const Span& place) {
  return Error("ndc and Python differ on whether this changes what {} came from", place.text())
      .hint(
          "values never alias: write into the variable with one index, as in a[mask, 0] = v or "
          "d[key].append(v)")
      .uncatchable();
}

}  // namespace ndc::interpreter
