#include "cli/command.h"

#include <algorithm>
#include <csignal>

#include "cli/commands/completion.h"
#include "cli/commands/each/each.h"
#include "cli/commands/subcommands.h"
#include "cli/help_topics.h"
#include "cli/mpi_job.h"
#include "cli/output/diagnostics.h"
#include "cli/output/profile_report.h"
#include "cli/output/progress_bar.h"
#include "cli/output/streams.h"
#include "cli/repl/repl.h"
#include "cli/session/help.h"
#include "cli/session/inputs.h"
#include "cli/session/program.h"
#include "cli/signals.h"
#include "engine/backends/device/device.h"
#include "engine/base/interrupt.h"
#include "engine/exec/configuration.h"
#include "engine/interpreter/aliasing/lost_changes.h"
#include "engine/parallel/scheduler.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"

namespace ndc::cli {
namespace {

/// As if SIGPIPE had ended the process.
constexpr int cut_short_status = 128 + SIGPIPE;

int report(const Error& error) {
  report_failure(error);
  return status_for(error);
}

/// One run, in the order that finds mistakes soonest: arguments, syntax, headers, and then data.
class Command {
 public:
  explicit Command(CommandLine line) : line_(std::move(line)), session_(line_.session, streams()) {}

  int run() {
    try {
      if (!line_.is_quiet) progress_bar_.emplace();
      int status = 0;
      parallel::run_collectively([&] {
        const std::optional<int> of_subcommand = run_subcommand();
        status = of_subcommand ? *of_subcommand : run_or_throw();
      });
      return status;
    } catch (const Exit& exit) {
      return exit.status;
    } catch (const Error& error) {
      if (parallel::must_abort_run()) throw;
      return report(error);
    } catch (const ClosedPipe&) {
      return only_output_remains_ ? 0 : cut_short_status;
    }
  }

 private:
  Session::Streams streams() const {
    // Text among the bytes of a .npy stream would ruin it.
    const bool pipes_data = line_.output == "-" && line_.session.mode == RunMode::run;
    return {pipes_data ? write_standard_error : write_standard_output,
            output_terminal() ? Emit() : write_standard_output, report_warning};
  }

  /// Nothing if the command line has a program instead.
  std::optional<int> run_subcommand() {
    std::span<const std::string> arguments = line_.positionals;
    std::string name =
        arguments.empty() || line_.script_path || line_.interactive ? "" : arguments.front();
    if (name == "help") {
      only_output_remains_ = true;
      const std::string words = joined({arguments.begin() + 1, arguments.end()}, " ");
      write_standard_output(words.empty() ? std::string(command_summary)
                                          : help_on(words, session_));
      return 0;
    }
    if (name == "info" || name == "stats" || name == "diff") {
      arguments = arguments.subspan(1);
    } else {
      const bool describes = arguments.size() == 1 && (names_file(name) || is_missing_file(name)) &&
                             !name.ends_with(".ndc") && !name.ends_with(".py") &&
                             line_.option_for_program.empty();
      name = describes ? "info" : "";
    }
    if (name != "diff" && !line_.option_for_diff.empty())
      throw Error("{} is an option of ndc diff", line_.option_for_diff);
    if (name != "info" && line_.is_verbose) throw Error("-v is an option of ndc info");
    if (name.empty()) return std::nullopt;
    if (!line_.option_for_program.empty())
      throw Error("ndc {} does not take {}", name, line_.option_for_program);
    if (arguments.empty())
      throw Error("ndc {} needs a file", name).hint("ndc --help shows how to call it");
    if (std::count(arguments.begin(), arguments.end(), "-") > 1)
      throw Error("standard input can be read only once");
    only_output_remains_ = true;
    return (name == "info" ? run_info : name == "stats" ? run_stats : run_diff)(arguments, line_);
  }

  static bool names_file(const std::string& text) {
    const std::string path = io::Address::parse(text).path;
    return io::is_url(path) || (path.find('.') != std::string::npos && io::is_input(path));
  }

  /// Alone on a command line, `scan.h5` cannot be a program that works.
  static bool is_missing_file(const std::string& text) {
    return text.find_first_of("(=;'\"") == std::string::npos &&
           io::format_by_extension(io::Address::parse(text).path) != nullptr;
  }

  int run_or_throw() {
    // A missing device is reported before the program has any effect.
    device::Device::open(exec::settings());
    std::span<const std::string> arguments = line_.positionals;
    std::optional<std::string> expression;
    if (!line_.script_path && !line_.interactive) {
      if (!arguments.empty()) {
        expression = arguments.front();
        arguments = arguments.subspan(1);
      } else if (input_is_terminal()) {
        if (line_.each || line_.session.mode == RunMode::check)
          throw Error("{} needs a program", line_.each ? "--each" : "--check");
        line_.interactive = true;
      } else {
        line_.script_path.emplace("-");
      }
    }
    inputs_ = parse_inputs(arguments, line_.strings);
    if (!line_.each) name_bare_inputs(inputs_);
    check_standard_input(inputs_);

    const Syntax* program = expression          ? &parse_expression(*expression)
                            : line_.script_path ? &session_.parse_file(*line_.script_path)
                                                : nullptr;
    if (program != nullptr && !line_.interactive) find_lost_changes_of_globals(*program);
    if (line_.output) check_output(program);
    if (!line_.output && !line_.interactive && program != nullptr) require_save(*program);
    if (line_.each && program != nullptr) return run_each(*program, inputs_, line_, session_);
    if (!line_.interactive && !session_.mentions("include")) require_use(inputs_, session_);
    if (line_.output) session_.expect_save(*line_.output);
    bind_inputs(inputs_, session_);
    if (program != nullptr && line_.session.mode == RunMode::check) {
      const Error note = check_program(session_, *program, [&] { run_program(*program); });
      if (!line_.is_quiet) write_standard_error(diagnostic_text(note, Severity::note));
    } else if (program != nullptr) {
      session_.with_saves([&] { run_program(*program); });
    }
    if (!line_.interactive) return 0;
    // The REPL has one for each entry, so that none draws over the prompt.
    progress_bar_.reset();
    run_repl(session_, inputs_, line_);
    return 0;
  }

  void check_standard_input(const std::vector<NamedInput>& inputs) const {
    const auto readers =
        std::count_if(inputs.begin(), inputs.end(), std::mem_fn(&NamedInput::is_standard_input));
    if (readers + (line_.script_path == "-" || line_.interactive ? 1 : 0) <= 1) return;
    throw Error("standard input can hold one array or the program, but not more");
  }

  const Syntax& parse_expression(const std::string& text) {
    if (names_file(text)) {
      const std::string path = io::Address::parse(text).path;
      throw Error("{} is a file, but the program comes first", path)
          .hint(io::format_by_extension(path) || io::is_url(path) ? "as in: ndc x {}"
                                                                  : "run a script with -f {}",
                text);
    }
    return session_.parse("<program>", text);
  }

  void check_output(const Syntax* program) const {
    if (program == nullptr || program->children.empty()) throw Error("-o needs a program");
    if (const Syntax& last = program->children.back(); last.is_statement()) {
      throw Error("-o saves the last expression, but the program does not end with one")
          .at(last.span)
          .hint("end it with the value to save, as in 'a = x + 1; a'");
    }
    if (line_.output != "-")
      io::output_format(io::output_address(*line_.output, line_.saving.storing),
                        line_.saving.storing);
  }

  /// An option for saving, where nothing is saved, is a mistake.
  void require_save(const Syntax& program) const {
    const io::StoreOptions& given = line_.saving.storing;
    if (!given.compression && given.chunks.empty() && !given.shard_bytes && !given.no_clobber &&
        !given.append && !given.in_place && !given.replace && given.shards.empty() &&
        !given.zarr_format)
      return;
    if (program.span.script->text.find("save") != std::string::npos || program.mentions("include"))
      return;
    throw Error(
        "options for saving, such as --compress and -n, need -o, or a program that calls save")
        .hint("put -- before a program that is just -n");
  }

  void run_program(const Syntax& program) {
    const std::optional<Value> result = session_.run(program);
    // Only now are the included scripts known.
    if (!line_.interactive) require_use(inputs_, session_);
    if (!result) return;
    // A script for Python that prints for itself shows nothing else, as it would there.
    if (!line_.output && line_.script_path && program.span.script->is_python &&
        program.mentions("print"))
      return;
    only_output_remains_ = true;
    line_.output ? save_result(session_, program, *result, *line_.output, line_.saving)
                 : session_.show(*result);
  }

  CommandLine line_;
  Session session_;
  std::vector<NamedInput> inputs_;
  std::optional<ProgressBar> progress_bar_;
  bool only_output_remains_ = false;
};

int run_line(std::span<const std::string> arguments, bool uses_mpi) {
  CommandLine line = parse_command_line(arguments, output_terminal());
  if (!line.reply.empty()) {
    write_standard_output(line.reply);
    return 0;
  }
  Settings chosen = default_settings();
  chosen.threads = line.threads.value_or(chosen.threads);
  chosen.remote_threads = line.threads.value_or(chosen.remote_threads);
  chosen.memory = line.memory.value_or(chosen.memory);
  chosen.scratch_folder = line.scratch_folder;
  if (line.device) set_device(chosen, *line.device);
  if (uses_mpi && !chosen.device.empty())
    throw Error("the ranks of --mpi cannot use a device").hint("add --device cpu");
  chosen.headers_only = line.session.mode == RunMode::check;
  exec::configure(uses_mpi ? MpiJob::agreed_settings(chosen, arguments, line) : chosen);
  const auto profile = line.profiles ? std::make_optional<ProfileReport>() : std::nullopt;
  int status = 0;
  run_then([&] { status = Command(std::move(line)).run(); }, device::Device::finish_all);
  if (profile) write_standard_error(profile->text());
  return status;
}

}  // namespace

int run_command(std::span<const std::string> arguments) {
  std::optional<MpiJob> job;
  int status = 0;
  try {
    // For a shell, which may have an alias that puts options first.
    if (arguments.size() >= 3 && arguments.last(3)[0] == "--complete") {
      for (const std::string& word : complete_argument(arguments.last(2)[0], arguments.back()))
        write_standard_output(word + "\n");
      return 0;
    }
    if (asks_for_mpi(arguments)) job.emplace();
    parallel::run_collectively([&] { status = run_line(arguments, job.has_value()); });
    if (status != error_status) flush_standard_output();
  } catch (const ClosedPipe&) {
    status = 0;
  } catch (const Interrupted&) {
    status = interrupted_status;
  } catch (const std::exception& failure) {
    status = report(error_for(failure));
  }
  // A launcher complains of each rank that fails, and ends the rest at the first.
  return job && job->is_silent() ? 0 : status;
}

}  // namespace ndc::cli
