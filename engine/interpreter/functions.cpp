#include "engine/interpreter/functions.h"

#include "engine/base/interrupt.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/statements.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"

namespace ndc::interpreter {

struct Definition {
  const Syntax& syntax;
  Names locals;
  std::vector<Value> defaults = {};  ///< One for each parameter.
  std::string parameters = {};
  std::string help = {};
  Builtin signature = {};  ///< It points into the strings above.
};

namespace {

using Kind = SyntaxKind;

int running_calls = 0;
std::uintptr_t stack_at_first_call = 0;

class RunningCall {
 public:
  RunningCall() {
    // Each call can nest its own expressions to the limit, which together would overflow the stack.
    constexpr std::uintptr_t most_stack = 4 << 20;
    const auto stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (running_calls == 0) stack_at_first_call = stack;
    if (running_calls == max_nesting)
      throw Error("calls are nested more than {} levels deep, which is the limit", max_nesting)
          .uncatchable();
    if (stack + most_stack < stack_at_first_call)
      throw Error("these calls, and the expressions in them, are nested too deep").uncatchable();
    ++running_calls;
  }
  ~RunningCall() { --running_calls; }
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
};

/// As Builtin::parameters has them.
std::string spelling_of(const Syntax& parameter) {
  const std::string label(parameter.label().text());
  if (parameter.is(Kind::double_starred)) return "**" + label;
  if (!parameter.is(Kind::keyword)) return (parameter.is(Kind::starred) ? "*" : "") + label;
  const std::string_view value = parameter[1].text();
  return formatted("{}={}", label, value.find_first_of(",\n") == value.npos ? value : "..");
}

}  // namespace

Closure define(const Syntax& syntax, Scope& scope) {
  const auto definition = std::make_shared<Definition>(Definition{syntax, names_bound_in(syntax)});
  std::vector<std::string> spellings;
  for (const Syntax& parameter : syntax[1].children) {
    spellings.push_back(spelling_of(parameter));
    definition->defaults.push_back(parameter.is(Kind::keyword) ? evaluate(parameter[1], scope)
                                                               : None{});
    // In Python, all calls share a default.
    if (in_python()) give_alias(definition->defaults.back());
  }
  definition->parameters = joined(spellings);
  if (const Syntax& body = syntax[2]; body.is(Kind::block) && !body.children.empty() &&
                                      body[0].is(Kind::string) &&
                                      !body[0].text().starts_with('f')) {
    definition->help = to_string(evaluate(body[0], scope));
  }
  definition->signature = {syntax[0].text(), definition->parameters, definition->help, {}, {}};
  return {definition, scope.share()};
}

Value call(const Closure& closure, const std::vector<Argument>& given) {
  throw_if_interrupted();
  const Definition& definition = *closure.definition;
  const Arguments arguments(definition.signature, given);
  const auto scope = std::make_shared<Scope>(
      closure.home, std::shared_ptr<const Names>(closure.definition, &definition.locals));
  auto fallback = definition.defaults.begin();
  for (const Syntax& parameter : definition.syntax[1].children) {
    const std::string_view name = parameter.label().text();
    if (parameter.is(Kind::double_starred)) {
      NamedValues keywords;
      for (const Argument* argument : arguments.other_keywords())
        keywords.emplace_back(argument->keyword, argument->value);
      scope->bind(name, dictionary_of(keywords));
    } else if (!parameter.is(Kind::starred)) {
      const Argument* argument = arguments.find(name);
      scope->bind(name, argument != nullptr ? argument->value : *fallback);
    } else if (!name.empty()) {
      scope->bind(name, tuple_of(arguments.rest()));
    }
    ++fallback;
  }
  const Syntax& body = definition.syntax[2];
  return nested_call(definition.signature.name, [&] {
    return body.is(Kind::block) ? run_statements(body.children, *scope) : evaluate(body, *scope);
  });
}

const Builtin* signature_in(const Value& value) {
  if (const auto* closure = value.as<Closure>()) return &closure->definition->signature;
  return value.is<const Builtin*>() ? *value.as<const Builtin*>() : nullptr;
}

Value nested_call(std::string_view name, const std::function<Value()>& body) {
  const RunningCall running;
  try {
    return body();
  } catch (Error& error) {
    error.add_call({std::string(name), CurrentSpan::get()});
    throw;
  }
}

}  // namespace ndc::interpreter
