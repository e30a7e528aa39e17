#include "cli/repl.h"

#include "cli/diagnostics.h"
#include "cli/signals.h"
#include "cli/streams.h"
#include "engine/core/interrupt.h"
#include "parser/syntax/parse.h"

namespace ndc {
namespace {

void prompt(std::string_view text) {
  if (input_is_terminal()) write_standard_error(text);
}

/// Null at the end of the input.
const Syntax* read_entry(Session& session) {
  prompt(">>> ");
  std::optional<std::string> entry = read_line(max_program_bytes);
  while (entry) {
    std::exception_ptr unfinished;
    try {
      if (!entry->ends_with("\\\n")) return &session.parse("<input>", *entry);
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::unfinished_input) throw;
      unfinished = std::current_exception();
    }
    prompt("... ");
    const std::optional<std::string> more = read_line(max_program_bytes);
    if (!more && unfinished) std::rethrow_exception(unfinished);
    *entry += more.value_or("\n");
  }
  prompt("\n");
  return nullptr;
}

bool asks_to_leave(const Syntax& entry) {
  const std::string_view text = entry.children.size() == 1 ? entry[0].text() : "";
  return text == "exit" || text == "exit()" || text == "quit" || text == "quit()";
}

}  // namespace

void run_repl(Session& session) {
  make_interrupts_cancel();
  while (true) {
    try {
      const Syntax* entry = read_entry(session);
      if (entry == nullptr || asks_to_leave(*entry)) return;
      session.with_saves([&] { session.run_showing(*entry); });
    } catch (const Error& error) {
      report_failure(error);
    } catch (const Interrupted&) {
      write_standard_error("\ninterrupted\n");
    }
    interrupt_requested = false;
  }
}

}  // namespace ndc
