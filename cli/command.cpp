#include "cli/command.h"

#include <algorithm>
#include <csignal>

#include "cli/diagnostics.h"
#include "cli/inputs.h"
#include "cli/repl.h"
#include "cli/streams.h"
#include "engine/core/settings.h"
#include "parser/syntax/parse.h"
#include "parser/values/convert.h"

namespace ndc {
namespace {

constexpr int failed_assertion_status = 1;
constexpr int error_status = 2;

/// As if SIGPIPE had ended the process.
constexpr int cut_short_status = 128 + SIGPIPE;

int report(const Error& error) {
  write_standard_error(render_error(error, errors_have_colour()));
  return error.cause() == Error::Cause::failed_assertion ? failed_assertion_status : error_status;
}

/// One run, in the order that finds mistakes soonest: arguments, syntax, headers, and then data.
class Command {
 public:
  explicit Command(CommandLine line) : line_(std::move(line)), session_(line_.session, streams()) {}

  int run() {
    try {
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
            terminal_width() ? Emit() : write_standard_output, [](const Error& warning) {
              write_standard_error(render_warning(warning, errors_have_colour()));
            }};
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
    const std::string path = Address::parse(text).path;
    if (path.find('.') != std::string::npos && file_exists(path)) {
      throw Error("{} is a file, but the program comes first", path)
          .hint(format_by_extension(path) ? "as in: ndc 'x.shape' {}" : "run a script with -f {}",
                text);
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
    if (line_.output != "-") output_format(Address::parse(*line_.output));
  }

  void run_program(const Syntax& program) {
    const std::optional<Value> result = session_.run(program);
    if (!result) return;
    only_output_remains_ = true;
    if (!line_.output) return session_.show(*result);
    const Span& place = program.children.back().span;
    const Value array =
        blaming(place, [&] { return result->is<Number>() ? *result : to_array(*result); });
    // Only so that a cast by --dtype has a place to warn at.
    const CurrentSpan current(place);
    session_.save(*line_.output, array, line_.saving);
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
