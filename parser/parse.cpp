#include "parser/parse.h"

#include "parser/grammar.h"
#include "parser/mistakes.h"

namespace ndc::parser {

std::unique_ptr<ParsedScript> prepare_script(std::string name, std::string_view text) {
  if (std::ssize(text) > max_program_bytes) {
    throw Error("{} is longer than {} MiB, which is the limit for a program", name,
                max_program_bytes / mebibyte);
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

  auto parsed = std::make_unique<ParsedScript>();
  parsed->script.name = std::move(name);
  char previous = 0;
  for (const char byte : text) {
    if (byte != '\n' || previous != '\r') parsed->script.text += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  return parsed;
}

void parse(ParsedScript& parsed) {
  grammar::Input input(parsed.script.text.data(), parsed.script.text.size(), "");
  TreeBuilder builder(parsed);
  grammar::matches<grammar::WholeScript>(input, builder);
  parsed.root = builder.top();
  check_jumps(parsed.root);
}

bool is_unfinished(std::string_view text) {
  const std::unique_ptr<ParsedScript> parsed = prepare_script("", text);
  if (parsed->script.text.ends_with("\\\n")) return true;
  try {
    parse(*parsed);
    return false;
  } catch (const Error& error) {
    return error.cause() == Error::Cause::unfinished_input;
  }
}

}  // namespace ndc::parser
