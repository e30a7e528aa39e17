#pragma once

#include "cli/command_line.h"
#include "cli/session/inputs.h"

namespace ndc::cli {

/// The statements that have worked in the REPL, as a script that makes the same variables.
class Journal {
 public:
  /// It begins with what the command line did.
  Journal(std::span<const NamedInput> inputs, const CommandLine& line);

  void add(const Syntax& statement, const Value& value);

  std::string script() const;

 private:
  Strings lines_;

  /// The line that gave the present `_`, and what it must be once a later one uses that.
  std::optional<std::pair<std::size_t, std::string>> last_value_;
};

}  // namespace ndc::cli
