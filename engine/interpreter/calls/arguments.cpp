#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/graph/views.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/calls/migration_hints.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/types/casting.h"
#include "parser/literals.h"

namespace ndc::interpreter {

struct Signature {
  struct Parameter {
    std::string_view name;
    std::string_view default_text;
    Role role;
    std::optional<Value> default_value = {};  ///< Once it has been needed.
  };

  std::vector<Parameter> parameters;
  std::map<std::string_view, std::size_t> positions;  ///< Only if a search would be slower.
  std::optional<std::size_t> before_star;
  std::size_t subject = 0;
  Role role_of_rest = Role::option;
  bool takes_rest = false;
  bool takes_any_keyword = false;
};

namespace {

Value default_from(std::string_view text) {
  if (text == "None") return None{};
  if (text.starts_with("'\\")) return text_from_escape(text.substr(1, text.size() - 2));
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

/// One item of Builtin::parameters, such as `where:aligned=True`.
struct ParameterText {
  explicit ParameterText(std::string_view item) {
    const std::size_t equals = std::min(item.find('='), item.size());
    const std::size_t colon = std::min(item.find(':'), equals);
    name = item.substr(0, colon);
    if (colon < equals) annotation = item.substr(colon + 1, equals - colon - 1);
    if (equals < item.size()) default_text = item.substr(equals + 1);
  }

  Role role() const {
    if (annotation.empty()) return name == "axis" ? Role::axis : Role::option;
    constexpr std::array names = std::to_array<std::string_view>(
        {"option", "subject", "axis", "array", "paired", "aligned", "weights", "along", "labels",
         "slices", "indices", "part"});
    static_assert(names.size() == static_cast<std::size_t>(Role::part) + 1);
    const auto* const found = std::ranges::find(names, annotation);
    if (found == names.end())
      throw Error("the parameter '{}' has the unknown role '{}'", name, annotation);
    return static_cast<Role>(found - names.begin());
  }

  std::string_view name;
  std::string_view annotation;
  std::string_view default_text;
};

Signature& signature_of(const Builtin& function) {
  if (function.signature) return *function.signature;
  Signature& signature = *(function.signature = std::make_shared<Signature>());
  for (const std::string_view item : split_text(function.parameters, ", ")) {
    const ParameterText text(item);
    if (item.starts_with("**")) {
      signature.takes_any_keyword = true;
    } else if (item.starts_with('*')) {
      signature.before_star = signature.parameters.size();
      signature.takes_rest = item.size() > 1;
      signature.role_of_rest = text.role();
    } else {
      if (text.role() == Role::subject) signature.subject = signature.parameters.size();
      signature.parameters.push_back({text.name, text.default_text, text.role()});
    }
  }
  constexpr std::size_t many = 32;
  if (signature.parameters.size() > many) {
    for (std::size_t position = 0; position < signature.parameters.size(); ++position)
      signature.positions.emplace(signature.parameters[position].name, position);
  }
  return signature;
}

}  // namespace

std::string parameters_text(const Builtin& function) {
  Strings items;
  for (const std::string_view item : split_text(function.parameters, ", ")) {
    const ParameterText text(item);
    items.push_back(
        formatted(text.default_text.empty() ? "{}" : "{}={}", text.name, text.default_text));
  }
  return joined(items);
}

Arguments::Arguments(const Builtin& function, const std::vector<Argument>& given)
    : function_(function),
      signature_(signature_of(function)),
      given_(given),
      arguments_(signature_.parameters.size()) {
  const std::vector<Signature::Parameter>& parameters = signature_.parameters;
  const auto misuse = [&](const std::string& complaint) -> Error {
    return Error("{} {}", function.name, complaint)
        .hint("it is called as {}({})", function.name, parameters_text(function))
        // Python's function of the same name may take more than a built-in one.
        .as(function.run ? ExceptionClass::none : ExceptionClass::type_error);
  };

  std::size_t next = 0;
  std::set<std::string_view> other_names;
  for (const Argument& argument : given) {
    if (argument.keyword.empty() && next == signature_.before_star.value_or(parameters.size())) {
      if (!signature_.takes_rest)
        throw misuse("takes at most " + counted(static_cast<Index>(next), "positional argument"))
            .at(argument.span);
      rest_.push_back(argument.value);
      continue;
    }
    const std::size_t position = argument.keyword.empty() ? next++ : position_of(argument.keyword);
    // In `x.sel(x=1)`, the keyword is a dimension's name.
    const bool is_other =
        signature_.takes_any_keyword && position == 0 && !argument.keyword.empty() && next > 0;
    if (position < parameters.size() && !is_other) {
      if (std::exchange(arguments_[position], &argument) == nullptr) continue;
      throw misuse(formatted("got '{}' twice", parameters[position].name)).at(argument.span);
    }
    if (!signature_.takes_any_keyword) {
      std::vector<std::string> names;
      names.reserve(parameters.size());
      for (const Signature::Parameter& known : parameters) names.emplace_back(known.name);
      Error error = misuse(formatted("has no parameter '{}'", argument.keyword));
      suggest_keyword(error, function.name, argument.keyword, names);
      throw error.at(argument.span);
    }
    if (!other_names.insert(argument.keyword).second)
      throw misuse(formatted("got '{}' twice", argument.keyword)).at(argument.span);
    other_keywords_.push_back(&argument);
  }
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    if (arguments_[position] == nullptr && parameters[position].default_text.empty())
      throw misuse(formatted("needs the argument '{}'", parameters[position].name));
  }
}

std::size_t Arguments::position_of(std::string_view parameter) const {
  const std::vector<Signature::Parameter>& all = signature_.parameters;
  if (parameter.empty()) return 0;
  if (const auto& positions = signature_.positions; !positions.empty())
    return positions.contains(parameter) ? positions.at(parameter) : all.size();
  return std::find_if(all.begin(), all.end(),
                      [&](const Signature::Parameter& other) {
                        return other.name.front() == parameter.front() && other.name == parameter;
                      }) -
         all.begin();
}

const Argument* Arguments::find(std::string_view parameter) const {
  const std::size_t position = position_of(parameter);
  return position < arguments_.size() ? arguments_[position] : nullptr;
}

const Value& Arguments::operator[](std::string_view parameter) const {
  static const Value none;
  const std::size_t position = position_of(parameter);
  if (position == arguments_.size()) return none;
  if (arguments_[position] != nullptr) return arguments_[position]->value;
  Signature::Parameter& left_out = signature_.parameters[position];
  return left_out.default_value
             ? *left_out.default_value
             : left_out.default_value.emplace(default_from(left_out.default_text));
}

const Argument& Arguments::subject() const {
  const Argument* declared = arguments_.empty() ? nullptr : arguments_[signature_.subject];
  return declared != nullptr ? *declared : given_.front();
}

Role Arguments::role_of(const Argument& argument) const {
  const auto found = std::ranges::find(arguments_, &argument);
  if (found != arguments_.end()) return signature_.parameters[found - arguments_.begin()].role;
  return argument.keyword.empty() ? signature_.role_of_rest : Role::option;
}

std::vector<const Argument*> Arguments::with_role(Role role) const {
  std::vector<const Argument*> found;
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    if (arguments_[position] != nullptr && signature_.parameters[position].role == role)
      found.push_back(arguments_[position]);
  }
  if (signature_.role_of_rest != role) return found;
  for (const Argument& argument : given_) {
    if (argument.keyword.empty() && std::ranges::count(arguments_, &argument) == 0)
      found.push_back(&argument);
  }
  return found;
}

const Value& Arguments::axis_value() const {
  const auto found =
      std::ranges::find(signature_.parameters, Role::axis, &Signature::Parameter::role);
  return (*this)[found != signature_.parameters.end() ? found->name : "axis"];
}

void Arguments::require_axis_number() const {
  if (const auto* name = (*this)["axis"].as<std::string>())
    throw no_such_dimension(*name, {}).at(find("axis")->span);
}

NodePtr Arguments::array(std::string_view parameter, std::optional<DType> dtype) const {
  return get(parameter, [&](const Value& value) {
    if (parameter.empty() && value.is<std::string>())
      throw Error("expected an array, but got a string")
          .hint("to read a file, write load(\"FILE\")");
    return to_array(value, dtype);
  });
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
    throw error(parameter, "{} cannot be negative, but is {}",
                signature_.parameters[position_of(parameter)].name, value);
  return value;
}

double Arguments::real(std::string_view parameter) const { return get(parameter, to_real); }

bool Arguments::flag(std::string_view parameter) const { return get(parameter, to_flag); }

std::size_t Arguments::choice(std::string_view parameter, std::string_view choices) const {
  const std::string text = get(parameter, to_string);
  const std::vector<std::string_view> names = split_text(choices);
  const auto found = std::find(names.begin(), names.end(), text);
  if (found != names.end()) return found - names.begin();
  throw error(parameter, "{} of {} cannot be '{}'", parameter, function_.name, text)
      .hint("the choices are {}", joined({names.begin(), names.end()}))
      .uncatchable();
}

int Arguments::axis(const NodePtr& array, std::string_view parameter) const {
  return get(parameter,
             [&](const Value& value) { return normalize_axis(to_index(value), array->ndim()); });
}

Axes Arguments::axes(const NodePtr& array, std::string_view parameter) const {
  if (!has(parameter)) return c_order(array->ndim());
  return get(parameter,
             [&](const Value& value) { return normalize_axes(to_indices(value), array->ndim()); });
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
  const Argument& first = **std::find_if(
      arguments_.begin(), arguments_.end(),
      [](const Argument* argument) { return !argument->value.is<const Builtin*>(); });
  if (first.target == nullptr) {
    throw Error("{} changes a variable, and this is not one", function_.name)
        .at(first.span)
        .hint("assign it to a name first: values never alias");
  }
  first.changed = std::move(changed);
  return None{};
}

}  // namespace ndc::interpreter
