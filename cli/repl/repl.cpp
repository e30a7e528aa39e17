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
#include "parser/tokens.h"

namespace ndc::cli {
namespace {

bool is_indented(std::string_view line) {
  return (line.starts_with(' ') || line.starts_with('\t') || line.starts_with("\u00a0")) &&
         !trimmed(line, " \t\r\n").empty();
}

bool may_continue_block(std::string_view line) {
  return is_indented(line) || trimmed(line, " \t\r\n").empty() || line.starts_with('#') ||
         is_among(line.substr(0, token_length(line)), "elif else except finally");
}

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
    if (held_line_) return std::exchange(held_line_, std::nullopt);
    return editor_ ? editor_->read(prompt) : read_line(max_program_bytes);
  }

  /// On a terminal, a blank line ends a block, and so does the Enter after pasted lines. Where more
  /// input is waiting, as in a pipe, only the indentation does.
  bool ends_block(const std::string& line) const {
    const std::string_view text = trimmed(line, " \t\r\n");
    return editor_ && (text.empty() || text.find('\n') != text.npos) && !is_input_waiting();
  }

  std::optional<std::string> read_entry() {
    std::optional<std::string> line = next_line(">>> ");
    if (!line) return std::nullopt;
    const bool follows_block = std::exchange(has_ended_block_, false);
    std::string entry = *line;
    for (;; entry += *line) {
      const Completeness state = completeness_of(Commands::code_in(entry));
      const bool is_in_block = state == Completeness::in_block;
      if (state == Completeness::complete || (is_in_block && ends_block(*line))) {
        has_ended_block_ = is_in_block && !is_indented(entry);
        break;
      }
      line = next_line("... ");
      if (!line) break;
      if (is_in_block && !may_continue_block(*line)) {
        held_line_ = std::move(line);
        break;
      }
    }
    if (editor_) editor_->remember(entry);
    if (follows_block && is_indented(entry)) {
      has_ended_block_ = true;
      throw Error("this line is indented, but the block before it has ended")
          .hint("here a blank line ends a block; leave it out, or paste the lines together");
    }
    return entry;
  }

  Session& session_;
  Commands commands_;
  bool is_quiet_;
  std::optional<LineEditor> editor_;
  std::optional<std::string> held_line_;  ///< It ended a block, and begins the next entry.
  bool has_ended_block_ = false;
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
