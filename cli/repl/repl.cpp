#include "cli/repl/repl.h"

#include "cli/output/diagnostics.h"
#include "cli/output/progress_bar.h"
#include "cli/output/streams.h"
#include "cli/repl/commands.h"
#include "cli/repl/entry_completion.h"
#include "cli/repl/line_editor.h"
#include "cli/signals.h"
#include "engine/base/interrupt.h"
#include "parser/parse.h"

namespace ndc::cli {
namespace {

class Repl {
 public:
  Repl(Session& session, std::span<const NamedInput> inputs, const CommandLine& line)
      : session_(session), commands_(session, Journal(inputs, line)), is_quiet_(line.is_quiet) {
    if (!input_is_terminal()) return;
    editor_.emplace(
        [&session](const std::string& before) { return complete_entry(before, session); });
    if (!is_quiet_) write_standard_error("ndc: help() explains, Tab completes, Ctrl-D leaves\n");
  }

  /// False at the end of the input.
  bool run_entry() {
    const std::optional<std::string> entry = read_entry();
    if (!entry) return false;
    if (const std::optional<Terminal> terminal = output_terminal())
      session_.options().printing.terminal = *terminal;
    std::optional<ProgressBar> progress;
    if (!is_quiet_) progress.emplace();
    session_.with_saves([&] { commands_.run(*entry); });
    return true;
  }

 private:
  std::optional<std::string> next_line(const std::string& prompt) {
    return editor_ ? editor_->read(prompt) : read_line(max_program_bytes);
  }

  std::optional<std::string> read_entry() {
    std::optional<std::string> entry = next_line(">>> ");
    while (entry && is_unfinished(Commands::code_in(*entry))) {
      const std::optional<std::string> more = next_line("... ");
      if (!more) break;
      *entry += *more;
    }
    if (entry && editor_) editor_->remember(*entry);
    return entry;
  }

  Session& session_;
  Commands commands_;
  bool is_quiet_;
  std::optional<LineEditor> editor_;
};

}  // namespace

void run_repl(Session& session, std::span<const NamedInput> inputs, const CommandLine& line) {
  make_interrupts_cancel();
  Repl repl(session, inputs, line);
  while (true) {
    try {
      if (!repl.run_entry()) return;
    } catch (const Error& error) {
      report_failure(error);
    } catch (const Interrupted&) {
      write_standard_error("\ninterrupted\n");
    } catch (const std::bad_alloc&) {
      report_failure(Error("out of memory"));
    }
    interrupt_requested = false;
  }
}

}  // namespace ndc::cli
