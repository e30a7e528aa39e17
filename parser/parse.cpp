#include "parser/parse.h"

#include "parser/grammar.h"
#include "parser/mistakes.h"

namespace ndc::parser {
namespace {

/// Gives whether the last statement ends in a block after a colon.
bool build_tree(ParsedScript& parsed) {
  const char* const text = parsed.script.text.data();
  grammar::Input input(text, parsed.script.text.size(), "");
  TreeBuilder builder(parsed);
  grammar::matches<grammar::WholeScript>(input, builder);
  parsed.root = builder.top();
  check_whole_script(parsed.root);
  const std::span<const Syntax> statements = parsed.root.children;
  return !statements.empty() && builder.colon_block_end == text + statements.back().span.end;
}

}  // namespace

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

void parse(ParsedScript& parsed) { build_tree(parsed); }

Completeness completeness_of(std::string_view text) {
  const std::unique_ptr<ParsedScript> parsed = prepare_script("", text);
  if (parsed->script.text.ends_with("\\\n")) return Completeness::unfinished;
  try {
    return build_tree(*parsed) ? Completeness::in_block : Completeness::complete;
  } catch (const Error& error) {
    return error.cause() == Error::Cause::unfinished_input ? Completeness::unfinished
                                                           : Completeness::complete;
  }
}

}  // namespace ndc::parser
