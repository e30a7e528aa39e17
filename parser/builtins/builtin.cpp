#include "parser/builtins/builtin.h"

#include <algorithm>

#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "parser/builtins/table.h"
#include "parser/functions.h"
#include "parser/syntax/literals.h"
#include "parser/values/convert.h"

namespace ndc {
namespace {

Value default_from(std::string_view text) {
  if (text == "None") return None{};
  if (text.starts_with('\'')) return std::string(text.substr(1, text.size() - 2));
  if (text.starts_with('(')) {
    std::vector<Value> items;
    for (const std::string_view item : split_text(text.substr(1, text.size() - 2), ","))
      items.push_back(default_from(item));
    return tuple_of(std::move(items));
  }
  const std::optional<Number> number = parse_number(text);
  return number ? *number : find_builtin(text).value();
}

}  // namespace

Arguments::Arguments(const Builtin& function, const std::vector<Argument>& given)
    : function_(function) {
  std::optional<std::size_t> before_star;
  bool takes_rest = false;
  bool takes_any_keyword = false;
  for (const std::string_view item : split_text(function.parameters, ", ")) {
    if (item.starts_with("**")) {
      takes_any_keyword = true;
    } else if (item.starts_with('*')) {
      before_star = parameters_.size();
      takes_rest = item.size() > 1;
    } else {
      const std::size_t equals = std::min(item.find('='), item.size());
      parameters_.push_back(
          {item.substr(0, equals), item.substr(std::min(equals + 1, item.size()))});
    }
  }
  const std::size_t positional = before_star.value_or(parameters_.size());
  const auto misuse = [&](const std::string& complaint) -> Error {
    return Error("{} {}", function.name, complaint)
        .hint("it is called as {}({})", function.name, function.parameters);
  };

  std::size_t position = 0;
  for (const Argument& argument : given) {
    const Parameter* parameter = nullptr;
    if (!argument.keyword.empty()) {
      parameter = parameter_named(argument.keyword);
    } else if (position < positional) {
      parameter = &parameters_[position++];
    } else if (takes_rest) {
      rest_.push_back(argument.value);
      continue;
    } else {
      throw misuse("takes at most " + counted(static_cast<Index>(position), "positional argument"))
          .at(argument.span);
    }
    if (parameter == nullptr && takes_any_keyword) {
      const auto is_same = [&](const Argument* other) {
        return other->keyword == argument.keyword;
      };
      if (std::any_of(other_keywords_.begin(), other_keywords_.end(), is_same))
        throw misuse(formatted("got '{}' twice", argument.keyword)).at(argument.span);
      other_keywords_.push_back(&argument);
      continue;
    }
    if (parameter == nullptr) {
      std::vector<std::string> names;
      for (const Parameter& known : parameters_) names.emplace_back(known.name);
      throw misuse(formatted("has no parameter '{}'", argument.keyword))
          .at(argument.span)
          .suggest(argument.keyword, names);
    }
    if (parameter->argument != nullptr)
      throw misuse(formatted("got '{}' twice", parameter->name)).at(argument.span);
    parameters_[parameter - parameters_.data()].argument = &argument;
  }
  for (const Parameter& parameter : parameters_) {
    if (parameter.argument == nullptr && parameter.default_text.empty())
      throw misuse(formatted("needs the argument '{}'", parameter.name));
  }
}

const Arguments::Parameter* Arguments::parameter_named(std::string_view name) const {
  for (const Parameter& parameter : parameters_) {
    if (name.empty() || parameter.name == name) return &parameter;
  }
  return nullptr;
}

const Argument* Arguments::find(std::string_view parameter) const {
  const Parameter* found = parameter_named(parameter);
  return found != nullptr ? found->argument : nullptr;
}

const Value& Arguments::operator[](std::string_view parameter) const {
  static const Value none;
  const Parameter* found = parameter_named(parameter);
  if (found == nullptr) return none;
  return found->argument != nullptr ? found->argument->value
                                    : defaults_.emplace_front(default_from(found->default_text));
}

NodePtr Arguments::array(std::string_view parameter, std::optional<DType> dtype) const {
  return get(parameter, [&](const Value& value) { return to_array(value, dtype); });
}

NodePtr Arguments::array_or_null(std::string_view parameter) const {
  return has(parameter) ? array(parameter) : nullptr;
}

NodePtr Arguments::array_of_ndim(std::string_view parameter, int least, int most) const {
  NodePtr result = array(parameter);
  if (result->ndim() >= least && result->ndim() <= most) return result;
  const bool has_too_few = result->ndim() < least;
  throw error(parameter, "{} needs {} to have {}{}, but it has shape {}", function_.name,
              parameter.empty() ? "an array" : parameter,
              least == most ? ""
              : has_too_few ? "at least "
                            : "at most ",
              counted(has_too_few ? least : most, "dimension"), result->shape());
}

NodePtr Arguments::vector(std::string_view parameter) const {
  return with_ndim(array_of_ndim(parameter, 0, 1), 1);
}

Operand Arguments::operand(std::string_view parameter) const { return get(parameter, to_operand); }

Index Arguments::index(std::string_view parameter) const { return get(parameter, to_index); }

Index Arguments::count(std::string_view parameter) const {
  const Index value = index(parameter);
  if (value < 0)
    throw error(parameter, "{} cannot be negative, but is {}", parameter_named(parameter)->name,
                value);
  return value;
}

double Arguments::real(std::string_view parameter) const { return get(parameter, to_real); }

bool Arguments::flag(std::string_view parameter) const { return get(parameter, to_truth); }

std::size_t Arguments::choice(std::string_view parameter, std::string_view choices) const {
  const std::string text = get(parameter, to_string);
  const std::vector<std::string_view> names = split_text(choices);
  const auto found = std::find(names.begin(), names.end(), text);
  if (found != names.end()) return found - names.begin();
  throw error(parameter, "{} of {} cannot be '{}'", parameter, function_.name, text)
      .hint("the choices are {}", joined({names.begin(), names.end()}));
}

int Arguments::axis(const NodePtr& array, std::string_view parameter) const {
  return get(parameter,
             [&](const Value& value) { return normalize_axis(to_index(value), array->ndim()); });
}

Axes Arguments::axes(const NodePtr& array, std::string_view parameter) const {
  return optional(
             parameter,
             [&](const Value& value) { return normalize_axes(to_indices(value), array->ndim()); })
      .value_or(c_order(array->ndim()));
}

std::pair<NodePtr, int> Arguments::array_and_axis() const {
  const NodePtr whole = array();
  return has("axis") ? std::pair(whole, axis(whole)) : std::pair(flattened(whole), 0);
}

std::optional<DType> Arguments::dtype() const { return optional("dtype", to_dtype); }

Casting Arguments::casting() const {
  return get("casting", [](const Value& name) { return parse_casting(to_string(name)); });
}

Value Arguments::change_first(Value changed) const {
  const auto first = std::find_if(
      parameters_.begin(), parameters_.end(),
      [](const Parameter& parameter) { return !parameter.argument->value.is<const Builtin*>(); });
  if (first->argument->target == nullptr) {
    throw error(first->name, "{} changes a variable, and this is not one", function_.name)
        .hint("assign it to a name first: values never alias");
  }
  first->argument->changed = std::move(changed);
  return None{};
}

Value call(const Builtin& function, const std::vector<Argument>& given) {
  const Arguments arguments(function, given);
  Value result = function.run(arguments);
  const Argument* out = arguments.find("out");
  if (out == nullptr || out->value.is<None>() || out->changed) return result;
  return *(out->changed = blaming(out->span, [&] {
             const NodePtr array = to_array(result);
             NodePtr written = written_into(out->value, array, Casting::same_kind);
             if (written->shape() != array->shape())
               throw Error("out has shape {}, but the result has {}", written->shape(),
                           array->shape());
             return written;
           }));
}

Value call_value(const Value& callee, const std::vector<Argument>& given) {
  if (const auto* function = callee.as<const Builtin*>()) return call(**function, given);
  if (const auto* closure = callee.as<Closure>()) return call(*closure, given);
  if (const auto* dtype = callee.as<DType>()) {
    return call({info_of(*dtype).name,
                 "x",
                 {},
                 {},
                 [&](const Arguments& arguments) { return to_array(arguments["x"], *dtype); }},
                given);
  }
  Error error("{} cannot be called", describe(callee));
  const std::string_view text = CurrentSpan::get().text();
  if (const auto* space = callee.as<BuiltinNamespace>()) {
    error.hint("name one of its functions, as in {}", space->prefix == "fft." ? "fft.fft(x)"
                                                      : space->prefix == "random."
                                                          ? "random.uniform()"
                                                          : "linalg.norm(x)");
  } else if (const std::string_view name = text.substr(0, text.find('(')); find_function(name)) {
    error.hint("a variable hides the function; write np.{}(..)", name);
  }
  throw std::move(error);
}

NodePtr written_into(const Value& out, const NodePtr& result, Casting rule, const NodePtr& mask) {
  if (!out.is<NodePtr>() && !out.is<GroupPtr>())
    throw Error("expected an array to write into, but got {}", describe(out));
  const NodePtr before = to_array(out);
  require_cast(result->dtype(), before->dtype(), rule);
  const NodePtr stretched = broadcast_to(result, before->shape());
  if (!mask) return cast(stretched, before->dtype());
  // What is not written cannot wrap.
  const NodePtr chosen = broadcast_to(mask, before->shape());
  return where(chosen,
               result->dtype() == before->dtype()
                   ? stretched
                   : cast(where(chosen, stretched, Number(false)), before->dtype()),
               before);
}

}  // namespace ndc
