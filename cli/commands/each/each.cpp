#include "cli/commands/each/each.h"

#include <filesystem>

#include "cli/commands/each/appends.h"
#include "cli/commands/each/processes.h"
#include "cli/commands/each/rows.h"
#include "cli/commands/each/runs.h"
#include "cli/output/diagnostics.h"
#include "cli/output/streams.h"
#include "cli/session/program.h"
#include "engine/base/progress.h"
#include "engine/exec/configuration.h"
#include "engine/interpreter/values/untrusted_text.h"
#include "engine/parallel/scheduler.h"

namespace ndc::cli {
namespace {

/// Everything that one run prints and reports.
struct Outcome {
  int status = 0;
  std::string printed = {};
  std::string reports = {};  ///< For standard error.
  ResultRows result = {};
  Strings replaced = {};  ///< The addresses that it saved to.

  Message packed() const {
    Message message;
    message.put(status).put_text(printed).put_text(reports);
    return message.put_text(result.titles).put_text(result.rows).put_texts(replaced);
  }
  static Outcome unpacked(Message& message) {
    return {message.take<int>(),
            message.take_text(),
            message.take_text(),
            {message.take_text(), message.take_text()},
            message.take_texts()};
  }

  /// Among many runs, each report must name its file.
  void report(const io::Address& address, Error error, Severity severity) {
    if (std::string_view(error.what()).find(without_secrets(address.path)) ==
        std::string_view::npos)
      error.about(address.text());
    reports += diagnostic_text(error, severity);
    if (severity == Severity::error) status = status_for(error);
  }
};

void require_same_runs(const Runs& runs) {
  std::string addresses;
  for (const Runs::Series& series : runs.series) {
    for (const io::Match& match : series.matches) addresses += match.address.text() + '\n';
  }
  parallel::agree_on("which files there are for --each", addresses);
}

class Each {
 public:
  Each(const Syntax& program, Runs runs, const CommandLine& line, Session& session)
      : program_(program),
        runs_(std::move(runs)),
        line_(line),
        session_(session),
        constants_(session.variables().variables()),
        rows_(line.session.printing.format, write_standard_output),
        progress_(Progress::Unit::files, static_cast<double>(runs_.count())) {}

  int run() {
    const auto task = [&](Index number) { return attempt(number).packed(); };
    if (runs_.is_sequential) {
      // One copy of the container then takes all the saves.
      session_.with_saves([&] {
        for (Index number = 0; number < runs_.count(); ++number) take(number, attempt(number));
      });
    } else if (!parallel::may_fork() || !exec::settings().device.empty()) {
      // An open device, like MPI, is of no use to a child process.
      parallel::run_dynamic_tasks(runs_.count(), task, [&](Index number, Message& outcome) {
        take(number, Outcome::unpacked(outcome));
      });
    } else {
      run_in_processes(runs_.count(), task, [&](Index number, std::optional<Message> outcome) {
        take(number, outcome ? Outcome::unpacked(*outcome) : crashed(number));
      });
    }
    if (runs_.outputs.empty() && line_.session.mode == RunMode::run) rows_.finish();
    if (failures_ > 0 && runs_.count() > 1)
      write_standard_error(formatted("{} of {} runs failed\n", failures_, runs_.count()));
    return status_;
  }

 private:
  Outcome attempt(Index number) {
    const io::Address& address = runs_.address_of(number);
    current_ = {};
    forget_untrusted_text();
    session_.redirect({[this](std::string_view text) { current_.printed += text; },
                       {},
                       [this, &address](const Error& warning) {
                         current_.report(address, warning, Severity::warning);
                       }});
    try {
      const auto work = [&] { parallel::run_collectively([&] { run_program(number); }); };
      if (line_.session.mode == RunMode::check) {
        const Error note = check_program(session_, program_, work);
        if (number == 0 && !line_.is_quiet) current_.report(address, note, Severity::note);
      } else {
        runs_.is_sequential ? work() : session_.with_saves(work);
      }
    } catch (const Error& error) {
      if (parallel::must_abort_run()) throw;
      current_.report(address, error, Severity::error);
    } catch (const Exit& exit) {
      current_.status = exit.status;
    }
    for (const std::string& saved : session_.take_replaced()) current_.replaced.push_back(saved);
    return current_;
  }

  void run_program(Index number) {
    Scope::Variables variables = constants_;
    // What an earlier run did with an array must not change how this one computes with it.
    for (auto& entry : variables) {
      const auto* array = entry.second.as<NodePtr>();
      if (const auto* leaf = array != nullptr ? (*array)->as<op::Leaf>() : nullptr)
        entry.second = Value(make_leaf(leaf->source), entry.second.kind());
    }
    session_.variables().restore(std::move(variables));
    if (!runs_.outputs.empty()) session_.expect_save(runs_.outputs[number].text());
    for (const auto& [name, matches] : runs_.series) {
      const io::Match& match = matches[number];
      if (match.failure) throw Error(*match.failure);
      session_.variables().bind(name, session_.load_exactly(match.address, line_.session.reading));
    }
    const Value result = session_.run(program_).value_or(None{});
    if (result.is<None>() && runs_.outputs.empty()) return;
    const std::string address = without_secrets(runs_.address_of(number).text());
    if (!runs_.outputs.empty()) {
      const io::Address& output = runs_.outputs[number];
      session_.make_folder(std::filesystem::path(output.path).parent_path());
      save_result(session_, program_, result, output.text(), line_.saving);
    } else if (line_.session.mode != RunMode::run || result.is<PicturePtr>()) {
      if (line_.session.mode != RunMode::check) current_.printed += one_line(address) + "\n";
      session_.show(result);
    } else {
      current_.result = rows_of(address, result, line_.session.printing);
    }
  }

  Outcome crashed(Index number) const {
    Outcome outcome;
    outcome.report(runs_.address_of(number),
                   Error("the process for this run crashed, or was killed"), Severity::error);
    return outcome;
  }

  void take(Index number, Outcome outcome) {
    // Text among the rows would ruin JSON and CSV.
    const PrintFormat format = line_.session.printing.format;
    const bool has_rows = !outcome.result.rows.empty();
    const bool is_strict = format == PrintFormat::json || (format == PrintFormat::csv && has_rows);
    if (!outcome.printed.empty())
      (is_strict ? write_standard_error : write_standard_output)(outcome.printed);
    try {
      if (has_rows) rows_.add(outcome.result);
      for (const std::string& saved : outcome.replaced) {
        const auto [earlier, is_new] = savers_.emplace(saved, number);
        if (is_new) continue;
        throw Error("it saved to the same place as the run for {}, so one result is lost",
                    runs_.address_of(earlier->second).text())
            .hint("use -o with {{stem}}, or a loop over glob(..)");
      }
    } catch (const Error& error) {
      outcome.report(runs_.address_of(number), error, Severity::error);
    }
    if (!outcome.reports.empty()) write_standard_error(outcome.reports);
    failures_ += outcome.status != 0 ? 1 : 0;
    status_ = std::max(status_, outcome.status);
    progress_.reach(static_cast<double>(number + 1));
  }

  const Syntax& program_;
  Runs runs_;
  const CommandLine& line_;
  Session& session_;
  Scope::Variables constants_;
  RowWriter rows_;
  Progress progress_;
  Outcome current_;
  std::map<std::string, Index> savers_;
  Index failures_ = 0;
  int status_ = 0;
};

}  // namespace

int run_each(const Syntax& program, std::vector<NamedInput> inputs, const CommandLine& line,
             Session& session) {
  Runs runs = plan_runs(program, std::move(inputs), session);
  require_same_runs(runs);
  if (line.output) plan_outputs(runs, *line.output);
  // Rows that are appended must come in order.
  runs.is_sequential = runs.is_sequential || may_append(program, line.saving.storing.append);
  bind_inputs(runs.constants, session);
  for (const Runs::Series& series : runs.series) session.variables().bind(series.name, None{});
  if (!program.mentions("include")) require_known_names(session, program);
  session.options().records_saves = true;
  return Each(program, std::move(runs), line, session).run();
}

}  // namespace ndc::cli
