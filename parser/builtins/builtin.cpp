#include "parser/builtins/builtin.h"

#include <algorithm>

#include "parser/values/convert.h"

namespace ndc {
namespace {

struct Signature {
  std::vector<std::string_view> names;
  std::size_t required = 0;
  std::size_t positional = 0;
  bool takes_rest = false;

  explicit Signature(std::string_view parameters) {
    bool keywords_only = false;
    while (!parameters.empty()) {
      const std::string_view item = parameters.substr(0, parameters.find(','));
      parameters.remove_prefix(std::min(item.size() + 2, parameters.size()));
      if (item.starts_with('*')) {
        keywords_only = true;
        takes_rest = item.size() > 1;
        continue;
      }
      names.push_back(item.substr(0, item.find('=')));
      required += item.ends_with('=') ? 0 : 1;
      positional += keywords_only ? 0 : 1;
    }
  }
};

}  // namespace

Arguments::Arguments(const Builtin& function, const std::vector<Argument>& given, const Span& span)
    : span_(span) {
  const Signature signature(function.parameters);
  const auto misuse = [&](const std::string& complaint) -> Error {
    return Error("{} {}", function.name, complaint)
        .hint("it is called as {}({})", function.name, function.parameters);
  };
  std::size_t position = 0;
  for (const Argument& argument : given) {
    std::string_view name = argument.keyword;
    if (name.empty() && position < signature.positional) {
      name = signature.names[position++];
    } else if (name.empty() && signature.takes_rest) {
      rest_.push_back(argument.value);
      continue;
    } else if (name.empty()) {
      const std::string most = counted(static_cast<Index>(position), "positional argument");
      throw misuse("takes at most " + most).at(argument.span);
    } else if (std::count(signature.names.begin(), signature.names.end(), name) == 0) {
      throw misuse(formatted("has no parameter '{}'", name))
          .at(argument.span)
          .suggest(name, {signature.names.begin(), signature.names.end()});
    }
    if (find(name) != nullptr) throw misuse(formatted("got '{}' twice", name)).at(argument.span);
    matched_.emplace_back(name, &argument);
  }
  for (const std::string_view name : std::span(signature.names).first(signature.required)) {
    if (find(name) == nullptr) throw misuse(formatted("needs the argument '{}'", name));
  }
}

const Argument* Arguments::find(std::string_view parameter) const {
  for (const auto& [name, argument] : matched_) {
    if (name == parameter) return argument;
  }
  return nullptr;
}

const Value& Arguments::operator[](std::string_view parameter) const {
  static const Value none;
  const Argument* argument = find(parameter);
  return argument != nullptr ? argument->value : none;
}

NodePtr Arguments::array(std::string_view parameter) const {
  return get(parameter, [](const Value& value) { return to_array(value); });
}

Value call(const Builtin& function, const std::vector<Argument>& given, const Span& span) {
  return function.run(Arguments(function, given, span));
}

}  // namespace ndc
