#include "parser/builtins/builtin.h"

#include <algorithm>

#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "parser/builtins/table.h"
#include "parser/functions.h"
#include "parser/kinds/kind.h"
#include "parser/syntax/literals.h"
#include "parser/values/convert.h"

namespace ndc {

struct Signature {
  struct Parameter {
    std::string_view name;
    std::string_view default_text;
    std::optional<Value> default_value = {};  ///< Once it has been needed.
  };

  std::vector<Parameter> parameters;
  std::optional<std::size_t> before_star;
  bool takes_rest = false;
  bool takes_any_keyword = false;
};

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

Signature& signature_of(const Builtin& function) {
  if (function.signature) return *function.signature;
  Signature& signature = *(function.signature = std::make_shared<Signature>());
  for (const std::string_view item : split_text(function.parameters, ", ")) {
    if (item.starts_with("**")) {
      signature.takes_any_keyword = true;
    } else if (item.starts_with('*')) {
      signature.before_star = signature.parameters.size();
      signature.takes_rest = item.size() > 1;
    } else {
      const std::size_t equals = std::min(item.find('='), item.size());
      signature.parameters.push_back(
          {item.substr(0, equals), item.substr(std::min(equals + 1, item.size()))});
    }
  }
  return signature;
}

}  // namespace

Arguments::Arguments(const Builtin& function, const std::vector<Argument>& given)
    : function_(function),
      signature_(signature_of(function)),
      size_(given.size()),
      arguments_(signature_.parameters.size()) {
  const std::vector<Signature::Parameter>& parameters = signature_.parameters;
  const auto misuse = [&](const std::string& complaint) -> Error {
    return Error("{} {}", function.name, complaint)
        .hint("it is called as {}({})", function.name, function.parameters);
  };

  std::size_t next = 0;
  for (const Argument& argument : given) {
    if (argument.keyword.empty() && next == signature_.before_star.value_or(parameters.size())) {
      if (!signature_.takes_rest)
        throw misuse("takes at most " + counted(static_cast<Index>(next), "positional argument"))
            .at(argument.span);
      rest_.push_back(argument.value);
      continue;
    }
    const std::size_t position = argument.keyword.empty() ? next++ : position_of(argument.keyword);
    if (position < parameters.size()) {
      if (std::exchange(arguments_[position], &argument) == nullptr) continue;
      throw misuse(formatted("got '{}' twice", parameters[position].name)).at(argument.span);
    }
    if (!signature_.takes_any_keyword) {
      std::vector<std::string> names;
      names.reserve(parameters.size());
      for (const Signature::Parameter& known : parameters) names.emplace_back(known.name);
      throw misuse(formatted("has no parameter '{}'", argument.keyword))
          .at(argument.span)
          .suggest(argument.keyword, names);
    }
    const auto is_same = [&](const Argument* other) { return other->keyword == argument.keyword; };
    if (std::any_of(other_keywords_.begin(), other_keywords_.end(), is_same))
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
    throw error(parameter, "{} cannot be negative, but is {}",
                signature_.parameters[position_of(parameter)].name, value);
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

Value call(const Builtin& function, const std::vector<Argument>& given) {
  const auto may_have_kind = [](const Argument& argument) { return may_hold_kind(argument.value); };
  const bool asks =
      function.method != Method::carry && std::any_of(given.begin(), given.end(), may_have_kind);
  return asks ? call_through_kinds(function, given) : call_plainly(function, given);
}

Value call(std::string_view name, const std::vector<Value>& values) {
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const Value& value : values) arguments.push_back({{}, value});
  return call(*find_function(name), arguments);
}

Value call_plainly(const Builtin& function, const std::vector<Argument>& given) {
  const Arguments arguments(function, given);
  if (function.method != Method::carry && arguments["axis"].is<std::string>())
    throw no_such_dimension(to_string(arguments["axis"]), {}).at(arguments.find("axis")->span);
  Value result = function.run(arguments);
  // Functions are composed of views, where NumPy's give new arrays. One with an `order` sees to it.
  const bool is_new = function.method != Method::carry && function.method != Method::convert &&
                      !gives_view(function.method);
  if (auto* array = result.as_changeable<NodePtr>(); array && is_new && !arguments.has("order"))
    *array = as_new_array(std::move(*array));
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
                 [&](const Arguments& arguments) { return to_array(arguments["x"], *dtype); },
                 Method::call},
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
  if (!mask) return as_new_array(cast(stretched, before->dtype()));
  // What is not written cannot wrap.
  const NodePtr chosen = broadcast_to(mask, before->shape());
  return where(chosen,
               result->dtype() == before->dtype()
                   ? stretched
                   : cast(where(chosen, stretched, Number(false)), before->dtype()),
               before);
}

}  // namespace ndc
