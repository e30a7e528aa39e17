
// Reads a transcript, runs its commands in the working folder, and writes it out again with what
// they really gave. Usage: ndc_replay THREADS TRANSCRIPT [--mpi]
//
//   # A comment.
//   >>> an entry        Runs in one session, as in the REPL. Errors and warnings lack their place.
//   $ a command         Runs in bash. Shows both streams, and [status N] unless that is 0.
//   ... more            Continues the entry or command.
//
// With --mpi, it is one of the ranks that run the entries, and the first runs the commands.
//
// All other lines are output. Blank lines before a comment or command are kept.

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

#include "cli/mpi_job.h"
#include "cli/session/session.h"
#include "engine/exec/configuration.h"
#include "engine/parallel/scheduler.h"

namespace {

void report(std::string_view heading, const ndc::Error& error) {
  std::cout << heading << ": " << error.what() << '\n';
  if (!error.hint_text().empty()) std::cout << "hint: " << error.hint_text() << '\n';
}

void run_entry(ndc::cli::Session& session, const std::string& entry) {
  try {
    session.with_saves([&] { session.run_showing(session.parse("<input>", entry)); });
  } catch (const ndc::Error& error) {
    report("error", error);
  }
}

void run_command(const std::string& command) {
  std::cout.flush();
  setenv("COMMAND", command.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): a transcript's commands are for a shell.
  const int status = std::system("exec bash -o pipefail -c \"$COMMAND\" </dev/null 2>&1");
  if (status != 0) std::cout << "[status " << WEXITSTATUS(status) << "]\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return EXIT_FAILURE;
  ndc::Settings settings = ndc::default_settings();
  settings.threads = std::stoi(argv[1]);
  const auto job = argc > 3 ? std::make_unique<ndc::cli::MpiJob>() : nullptr;
  if (job) {
    ndc::cli::CommandLine line;
    line.threads = settings.threads;
    settings = ndc::cli::MpiJob::agreed_settings(settings, {}, line);
    settings.scratch_folder = "..";  // Commands list the working folder.
  }
  ndc::exec::configure(settings);
  if (job && job->is_silent()) std::cout.setstate(std::ios::badbit);
  ndc::cli::Session session({.printing = {ndc::cli::PrintFormat::pretty}},
                            {[](std::string_view text) { std::cout << text; },
                             {},
                             [](const ndc::Error& warning) { report("warning", warning); }});

  std::vector<std::string> lines;
  std::ifstream transcript(argv[2]);
  if (!transcript) return EXIT_FAILURE;
  for (std::string line; std::getline(transcript, line);) lines.push_back(line);

  std::string blanks;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const bool is_entry = line->starts_with(">>> ");
    if (!is_entry && !line->starts_with("$ ") && !line->starts_with("# ")) {
      blanks = line->empty() ? "\n" : "";
      continue;
    }
    std::cout << std::exchange(blanks, "") << *line << '\n';
    if (line->starts_with('#')) continue;
    std::string text = line->substr(line->find(' ') + 1);
    while (line + 1 != lines.end() && line[1].starts_with("... ")) {
      std::cout << *++line << '\n';
      text.append("\n").append(line->substr(4));
    }
    is_entry ? run_entry(session, text) : ndc::parallel::run_once([&] { run_command(text); });
  }
  return EXIT_SUCCESS;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return EXIT_FAILURE;
}
