#include "cli/session/inputs.h"

#include "io/store/paths.h"
#include "parser/literals.h"
#include "parser/tokens.h"

namespace ndc::cli {
namespace {

std::optional<NamedInput> split_binding(NamedInput::Kind kind, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  std::string name = argument.substr(0, equals);
  if (equals == std::string::npos || !is_variable_name(name)) return std::nullopt;
  return NamedInput{kind, std::move(name), argument.substr(equals + 1)};
}

void require_distinct_names(const std::vector<NamedInput>& inputs) {
  std::map<std::string_view, const NamedInput*> named;
  for (const NamedInput& input : inputs) {
    const auto [earlier, is_new] = named.emplace(input.name, &input);
    if (is_new || input.name.empty()) continue;
    throw Error("'{}' is given twice: as {} and as {}", input.name, earlier->second->value,
                input.value)
        .hint("bare files are x, y and z, in order; write NAME=FILE to choose another name");
  }
}

constexpr std::string_view many_files =
    "to run on each file, add --each; to stack them, put the glob in quotes";

}  // namespace

bool NamedInput::is_address() const {
  return kind == Kind::bare || (kind == Kind::named && !parse_number(value));
}

std::vector<NamedInput> parse_inputs(std::span<const std::string> arguments,
                                     std::span<const std::string> strings) {
  std::vector<NamedInput> inputs;
  for (const std::string& argument : arguments) {
    const auto binding = split_binding(NamedInput::Kind::named, argument);
    if (binding && !io::is_input(io::Address::parse(argument).path)) {
      if (binding->value.empty()) throw Error("{} needs a number or an address", argument);
      inputs.push_back(*binding);
    } else {
      inputs.push_back({NamedInput::Kind::bare, "", argument});
    }
  }
  for (const std::string& argument : strings) {
    const auto binding = split_binding(NamedInput::Kind::text, argument);
    if (!binding) throw Error("--set needs NAME=TEXT, but got '{}'", argument);
    inputs.push_back(*binding);
  }
  require_distinct_names(inputs);
  return inputs;
}

void name_bare_inputs(std::vector<NamedInput>& inputs) {
  std::string_view free_names = "xyz";
  for (NamedInput& input : inputs) {
    if (input.kind != NamedInput::Kind::bare) continue;
    if (free_names.empty()) {
      throw Error("there is no name left for {}, as only x, y and z are given to bare files",
                  input.value)
          .hint("{}; or name it: w={}", many_files, input.value);
    }
    input.name = free_names.front();
    free_names.remove_prefix(1);
  }
  require_distinct_names(inputs);
}

void require_use(std::span<const NamedInput> inputs, const Session& session) {
  for (const NamedInput& input : inputs) {
    if (input.kind != NamedInput::Kind::bare || session.mentions(input.name)) continue;
    throw Error("the program does not use {}, which is {}", input.name, input.value)
        .hint("bare files are x, y and z, in order; {}",
              input.name == "x" ? "write a member as x.NAME, and put the whole program in quotes"
                                : many_files);
  }
}

void bind_inputs(std::span<const NamedInput> inputs, Session& session) {
  const io::ReadOptions& options = session.options().reading;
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

}  // namespace ndc::cli
