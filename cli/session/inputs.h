#pragma once

#include <span>
#include <string>

#include "cli/session/session.h"

namespace ndc::cli {

/// A variable that the command line sets.
struct NamedInput {
  enum class Kind : std::uint8_t {
    bare,   ///< An address that is given its name by its position.
    named,  ///< NAME=VALUE, with a number or an address.
    text,   ///< --set NAME=TEXT.
  };

  Kind kind;
  std::string name;
  std::string value;

  bool is_address() const;
  bool is_standard_input() const { return kind != Kind::text && value == "-"; }
};

/// Bare files have no names yet. Throws if a name is given twice.
std::vector<NamedInput> parse_inputs(std::span<const std::string> arguments,
                                     std::span<const std::string> strings);

/// Calls the bare files x, y and z. Throws if there are more, or one of those names is taken.
void name_bare_inputs(std::vector<NamedInput>& inputs);

/// Throws if the scripts so far would ignore a bare file.
void require_use(std::span<const NamedInput> inputs, const Session& session);

/// Opens the files, reading only their headers unless they are pipes.
void bind_inputs(std::span<const NamedInput> inputs, Session& session);

}  // namespace ndc::cli
