#pragma once

#include <deque>

#include "cli/printer.h"
#include "io/files.h"
#include "parser/scope.h"
#include "parser/syntax/tree.h"

namespace ndc {

/// Variables, files and output, for one run of ndc. It gives the language `print` and the
/// functions for files.
class Session {
 public:
  struct Streams {
    Emit text;  ///< What is printed.
    Emit data;  ///< What is saved to `-`. If empty, that is refused.
    std::function<void(const Error&)> warning;
  };

  Session(const SessionOptions& options, Streams streams);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  Scope& variables() { return variables_; }

  /// The functions that it adds to the built-in ones.
  const std::vector<Builtin>& functions() const { return functions_; }

  /// The tree lives as long as the session, and so does the text that an Error points into.
  const Syntax& parse(std::string name, std::string_view text);

  /// Runs statements, and gives the value of the last if that is an expression.
  std::optional<Value> run(const Syntax& block);

  /// Runs statements as the REPL does: each expression is shown, and kept in `_`.
  void run_showing(const Syntax& block);

  Value load(const std::string& address, const ReadOptions& options);
  void save(const std::string& address, const Value& value, const SaveOptions& options);

  /// Prints a result. None prints nothing.
  void show(const Value& value);

  /// Runs `work`, and then makes its saves into containers appear, even if it failed.
  void with_saves(const std::function<void()>& work);

 private:
  void print(std::span<const Value> values, std::string_view separator, std::string_view end);
  void explain_printing(const Value& value);

  SessionOptions options_;
  Streams streams_;
  Printer printer_;
  WarningHandler warnings_;
  std::deque<std::unique_ptr<ParsedScript>> scripts_;
  Files files_;
  std::map<std::string, Value>
      explained_saves_;  ///< What load() finds, though nothing was written.
  std::vector<Builtin> functions_;
  Scope host_;
  Scope variables_{&host_};
};

}  // namespace ndc
