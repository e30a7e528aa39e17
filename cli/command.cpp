#include "cli/command.h"

#include <algorithm>
#include <csignal>

#include "cli/diagnostics.h"
#include "cli/inputs.h"
#include "cli/repl.h"
#include "cli/streams.h"
#include "cli/subcommands/subcommands.h"
#include "engine/core/settings.h"
#include "parser/syntax/parse.h"
#include "parser/values/convert.h"
#include "parser/values/texts.h"

namespace ndc {
namespace {

constexpr int failed_assertion_status = 1;

/// As if SIGPIPE had ended the process.
constexpr int cut_short_status = 128 + SIGPIPE;

int report(const Error& error) {
  report_failure(error);
  return error.cause() == Error::Cause::failed_assertion ? failed_assertion_status : error_status;
}

/// One run, in the order that finds mistakes soonest: arguments, syntax, headers, and then data.
class Command {
 public:
  explicit Command(CommandLine line) : line_(std::move(line)), session_(line_.session, streams()) {}

  int run() {
    try {
      if (const std::optional<int> status = run_subcommand()) return *status;
      run_or_throw();
      return 0;
    } catch (const Error& error) {
      return report(error);
    } catch (const ClosedPipe&) {
      return only_output_remains_ ? 0 : cut_short_status;
    }
  }

 private:
  Session::Streams streams() const {
    // Text among the bytes of a .npy stream would ruin it.
    const bool pipes_data = line_.output == "-" && !line_.session.explain;
    return {pipes_data ? write_standard_error : write_standard_output,
            terminal_width() ? Emit() : write_standard_output, report_warning};
  }

  /// Nothing if the command line has a program instead.
  std::optional<int> run_subcommand() {
    std::span<const std::string> arguments = line_.positionals;
    std::string name =
        arguments.empty() || line_.script_path || line_.interactive ? "" : arguments.front();
    if (name == "info" || name == "stats" || name == "diff") {
      arguments = arguments.subspan(1);
    } else {
      const bool describes = arguments.size() == 1 && (names_file(name) || is_missing_file(name)) &&
                             !name.ends_with(".ndc") && line_.option_for_program.empty();
      name = describes ? "info" : "";
    }
    if (name != "diff" && !line_.option_for_diff.empty())
      throw Error("{} is an option of ndc diff", line_.option_for_diff);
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
    const std::string path = Address::parse(text).path;
    return path.find('.') != std::string::npos && file_exists(path);
  }

  /// Alone on a command line, `scan.h5` cannot be a program that works.
  static bool is_missing_file(const std::string& text) {
    return text.find_first_of("(=;'\"") == std::string::npos &&
           format_by_extension(Address::parse(text).path) != nullptr;
  }

  void run_or_throw() {
    std::span<const std::string> arguments = line_.positionals;
    std::optional<std::string> expression;
    if (!line_.script_path && !line_.interactive) {
      if (!arguments.empty()) {
        expression = arguments.front();
        arguments = arguments.subspan(1);
      } else if (input_is_terminal()) {
        line_.interactive = true;
      } else {
        line_.script_path.emplace("-");
      }
    }
    const std::vector<NamedInput> inputs = parse_inputs(arguments, line_.strings);
    check_standard_input(inputs);

    const Syntax* program = expression ? &parse_expression(*expression) : parse_script();
    if (program != nullptr && !line_.interactive) require_use(inputs, *program);
    if (line_.output) check_output(program);
    if (!line_.output && !line_.interactive && program != nullptr) require_save(*program);
    bind_inputs(inputs, line_.session.reading, session_);
    if (program != nullptr) session_.with_saves([&] { run_program(*program); });
    if (line_.interactive) run_repl(session_);
  }

  void check_standard_input(const std::vector<NamedInput>& inputs) const {
    const auto readers =
        std::count_if(inputs.begin(), inputs.end(), std::mem_fn(&NamedInput::is_standard_input));
    if (readers + (line_.script_path == "-" || line_.interactive ? 1 : 0) <= 1) return;
    throw Error("standard input can hold one array or the program, but not more");
  }

  const Syntax& parse_expression(const std::string& text) {
    if (names_file(text)) {
      const std::string path = Address::parse(text).path;
      throw Error("{} is a file, but the program comes first", path)
          .hint(format_by_extension(path) ? "as in: ndc x {}" : "run a script with -f {}", text);
    }
    return session_.parse("<program>", text);
  }

  const Syntax* parse_script() {
    if (!line_.script_path) return nullptr;
    const std::string& path = *line_.script_path;
    return &session_.parse(path == "-" ? "<stdin>" : path, read_text(path, max_program_bytes));
  }

  void check_output(const Syntax* program) const {
    if (program == nullptr || program->children.empty()) throw Error("-o needs a program");
    if (const Syntax& last = program->children.back(); last.is_statement()) {
      throw Error("-o saves the last expression, but the program does not end with one")
          .at(last.span)
          .hint("end it with the value to save, as in 'a = x + 1; a'");
    }
    if (line_.output != "-") output_format(Address::parse(*line_.output), line_.saving.storing);
  }

  /// An option for saving, where nothing is saved, is a mistake.
  void require_save(const Syntax& program) const {
    const StoreOptions& given = line_.saving.storing;
    if (!given.compression && given.chunks.empty() && !given.no_clobber && !given.append &&
        !given.in_place)
      return;
    if (program.span.script->text.find("save") != std::string::npos) return;
    throw Error(
        "--compress, --chunks, -n, --append and --in-place need -o, or a program that calls save")
        .hint("put -- before a program that is just -n");
  }

  void run_program(const Syntax& program) {
    const std::optional<Value> result = session_.run(program);
    if (!result) return;
    only_output_remains_ = true;
    if (!line_.output) return session_.show(*result);
    const Span& place = program.children.back().span;
    const bool is_data = result->is<Number>() || result->is<GroupPtr>() || find_text(*result);
    const Value value = is_data ? *result : blaming(place, [&] { return to_array(*result); });
    // Only so that a cast by --dtype has a place to warn at.
    const CurrentSpan current(place);
    session_.save(*line_.output, value, line_.saving);
  }

  CommandLine line_;
  Session session_;
  bool only_output_remains_ = false;
};

}  // namespace

int run_command(std::span<const std::string> arguments) {
  try {
    CommandLine line = parse_command_line(arguments, terminal_width());
    if (!line.reply.empty()) {
      write_standard_output(line.reply);
      return 0;
    }
    settings().threads = line.threads.value_or(settings().threads);
    settings().memory = line.memory.value_or(settings().memory);
    return Command(std::move(line)).run();
  } catch (const Error& error) {
    return report(error);
  } catch (const ClosedPipe&) {
    return 0;
  } catch (const std::bad_alloc&) {
    return report(Error("out of memory").hint("lower --memory, so that more goes to disk"));
  } catch (const std::exception& failure) {
    return report(Error("{}", failure.what()));
  }
}

}  // namespace ndc
