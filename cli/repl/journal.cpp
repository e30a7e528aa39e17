#include "cli/repl/journal.h"

#include <filesystem>

#include "engine/interpreter/statements.h"
#include "parser/literals.h"

namespace ndc::cli {

Journal::Journal(std::span<const NamedInput> inputs, const CommandLine& line) {
  for (const NamedInput& input : inputs) {
    std::string value = quoted_text(input.value);
    if (input.is_address()) {
      value = formatted("load({}{})", value, line.session.reading.raw ? ", raw=True" : "");
    } else if (input.kind == NamedInput::Kind::named) {
      value = value_text(parse_number(input.value).value());
    }
    // The script can then be given other inputs.
    lines_.push_back(formatted("if not defined('{0}') {{ {0} = {1} }}", input.name, value));
  }
  if (line.script_path)
    lines_.push_back(
        formatted("include({})", quoted_text(std::filesystem::absolute(*line.script_path))));
}

void Journal::add(const Syntax& statement, const Value& value) {
  if (statement.is_call_of("help")) return;
  if (last_value_ && statement.mentions("_")) lines_[last_value_->first] = last_value_->second;
  const std::string_view text = statement.text();
  if (!value.is<None>()) {
    std::string keeping = formatted("_ = {}", text);
    if (needs_whole_statement(statement)) {
      // Only as a whole statement does it rebind.
      const Span receiver = statement.span.through(statement[statement.children.size() - 3].span);
      keeping = formatted("{}; _ = {}", text, receiver.text());
    }
    last_value_ = {lines_.size(), std::move(keeping)};
  }
  lines_.emplace_back(text);
}

std::string Journal::script() const { return joined(lines_, "\n") + "\n"; }

}  // namespace ndc::cli
