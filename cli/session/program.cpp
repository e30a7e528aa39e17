#include "cli/session/program.h"

#include "engine/interpreter/values/convert.h"

namespace ndc::cli {
namespace {

/// A script may use a name only if it is there.
bool asks_if_defined(const Syntax& node, std::string_view name) {
  if (node.is_call_of("defined")) return node[1].text().find(name) != std::string_view::npos;
  return std::any_of(node.children.begin(), node.children.end(),
                     [&](const Syntax& child) { return asks_if_defined(child, name); });
}

/// Whether an `include` may not have run, given that the script ran up to `reached`.
bool may_include_more(const Syntax& program, std::uint32_t reached) {
  return std::any_of(program.children.begin(), program.children.end(),
                     [&](const Syntax& statement) {
                       return statement.mentions("include") &&
                              (statement.span.end > reached || !statement.is_call_of("include"));
                     });
}

}  // namespace

void save_result(Session& session, const Syntax& program, const Value& result,
                 const std::string& address, const SaveOptions& options) {
  const Span& place = program.children.back().span;
  const bool is_data = result.is<NodePtr>() || result.is<Number>() || result.is<GroupPtr>() ||
                       result.is<PicturePtr>() || holds_text(result);
  const Value value = is_data ? result : with_span(place, [&] { return to_array(result); });
  // Only so that a cast by --dtype has a place to warn at.
  const CurrentSpan current(place);
  session.save(address, value, options);
}

void require_known_names(Session& session, const Syntax& program) {
  for_each_free_name(program, [&](const Syntax& name) {
    if (session.variables().find(name.text()) || asks_if_defined(program, name.text())) return;
    with_span(name.span, [&] { session.variables().lookup(name.text()); });
  });
}

Error check_program(Session& session, const Syntax& program, const std::function<void()>& run) {
  Error note("the check reached the end, and found no error");
  std::uint32_t reached = program.span.end;
  try {
    run();
  } catch (const Exit&) {
    reached = 0;
    note = Error("the check reached exit(), and found no error");
  } catch (Error& error) {
    if (error.cause() != Error::Cause::needs_data) throw;
    if (!program.children.empty()) error.at(program.children.back().span);
    reached = (error.calls().empty() ? error.span() : error.calls().back().place).begin;
    note = error.about("the check stopped here").hint("it found no error before this place");
  }
  if (may_include_more(program, reached)) return note;
  require_known_names(session, program);
  if (note.cause() == Error::Cause::needs_data)
    note.hint("{}, and no unknown name after it", note.hint_text());
  return note;
}

}  // namespace ndc::cli
