#pragma once

#include "cli/repl/journal.h"

namespace ndc::cli {

/// Runs the REPL's entries: statements, and the commands that begin with a colon.
class Commands {
 public:
  Commands(Session& session, Journal journal) : session_(session), journal_(std::move(journal)) {}

  static Strings names() { return {":explain", ":help", ":quit", ":save", ":time", ":vars"}; }

  /// The part of an entry that is in the language.
  static std::string_view code_in(std::string_view entry);

  void run(std::string_view entry);

 private:
  void run_statements(std::string_view code, bool computes_all);
  void time(std::string_view code);
  void list_variables();
  void save(const std::string& path, bool replaces);
  void say(const std::string& text);

  Session& session_;
  Journal journal_;
  std::set<std::string> saved_;
  double last_seconds_ = 0;
};

}  // namespace ndc::cli
