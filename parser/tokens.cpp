#include "parser/tokens.h"

#include "parser/token_rules.h"

namespace ndc::parser {
namespace {

template <class Rule>
std::size_t matched_length(std::string_view text) {
  grammar::Input input(text.data(), text.size(), "");
  return grammar::parse<Rule>(input) ? input.current() - text.data() : 0;
}

}  // namespace

bool is_variable_name(std::string_view text) {
  return !text.empty() && matched_length<grammar::Identifier>(text) == text.size();
}

bool is_number_literal(std::string_view text) {
  return !text.empty() && matched_length<grammar::NumberLiteral>(text) == text.size();
}

std::size_t token_length(std::string_view text) {
  using namespace grammar;
  return matched_length<sor<AnyWord, NumberLiteral, TextCharacter>>(text);
}

}  // namespace ndc::parser
