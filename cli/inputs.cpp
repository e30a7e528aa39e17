#include "cli/inputs.h"

#include "parser/syntax/literals.h"
#include "parser/syntax/tokens.h"

namespace ndc {
namespace {

std::optional<NamedInput> split_binding(NamedInput::Kind kind, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  std::string name = argument.substr(0, equals);
  if (equals == std::string::npos || !is_variable_name(name)) return std::nullopt;
  return NamedInput{kind, std::move(name), argument.substr(equals + 1)};
}

}  // namespace

std::vector<NamedInput> parse_inputs(std::span<const std::string> arguments,
                                     std::span<const std::string> strings) {
  std::vector<NamedInput> inputs;
  const auto add = [&](NamedInput input) {
    for (const NamedInput& earlier : inputs) {
      if (earlier.name != input.name) continue;
      throw Error("'{}' is given twice: as {} and as {}", input.name, earlier.value, input.value)
          .hint("bare files are x, y and z, in order; write NAME=FILE to choose another name");
    }
    inputs.push_back(std::move(input));
  };
  std::string_view free_names = "xyz";
  for (const std::string& argument : arguments) {
    const auto binding = split_binding(NamedInput::Kind::named, argument);
    if (binding && !file_exists(Address::parse(argument).path)) {
      if (binding->value.empty()) throw Error("{} needs a number or an address", argument);
      add(*binding);
    } else if (!free_names.empty()) {
      add({NamedInput::Kind::bare, {free_names.front()}, argument});
      free_names.remove_prefix(1);
    } else {
      throw Error("there is no name left for {}", argument)
          .hint("the first three bare files are x, y and z; name the others: w={}", argument);
    }
  }
  for (const std::string& argument : strings) {
    const auto binding = split_binding(NamedInput::Kind::text, argument);
    if (!binding) throw Error("--set needs NAME=TEXT, but got '{}'", argument);
    add(*binding);
  }
  return inputs;
}

void require_use(std::span<const NamedInput> inputs, const Syntax& program) {
  for (const NamedInput& input : inputs) {
    if (input.kind != NamedInput::Kind::bare || program.mentions(input.name)) continue;
    throw Error("the program does not use {}, which is {}", input.name, input.value)
        .hint("bare files are x, y and z, in order; put the whole program in quotes");
  }
}

void bind_inputs(std::span<const NamedInput> inputs, const ReadOptions& options, Session& session) {
  for (const NamedInput& input : inputs) {
    const auto value = [&]() -> Value {
      if (input.kind == NamedInput::Kind::text) return input.value;
      if (input.kind == NamedInput::Kind::bare) return session.load(input.value, options);
      if (const auto number = parse_number(input.value)) return *number;
      try {
        return session.load(input.value, options);
      } catch (Error& error) {
        if (input.value.find_first_of("./") != std::string::npos || !error.hint_text().empty())
          throw;
        throw error.hint("to bind a string, write --set {}={}", input.name, input.value);
      }
    };
    session.variables().bind(input.name, value());
  }
}

}  // namespace ndc
