#include "engine/interpreter/values/classes.h"

#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/text/value_text.h"

namespace ndc::interpreter {
namespace {

bool is_name(const Value& key, std::string_view name) {
  return key.is<std::string>() && *key.as<std::string>() == name;
}

}  // namespace

std::optional<Value> Class::item(const Value& key) const {
  if (!is_name(key, "__name__")) return std::nullopt;
  return std::string(name());
}

std::optional<Value> Class::called(const std::vector<Argument>& given) const {
  const std::optional<ExceptionClass> type = exception_class();
  if (!type) return std::nullopt;
  const Builtin signature{name(), "*args", {}, {}, {}};
  return ObjectPtr(std::make_shared<Exception>(*type, Arguments(signature, given).rest()));
}

ObjectPtr Exception::of(const Error& error) {
  if (error.carried()) return std::static_pointer_cast<const Exception>(error.carried());
  // An error that another rank has raised comes as its message alone.
  std::string message = error.what();
  if (const std::string_view name = class_name(error.exception_class()); message.starts_with(name))
    message.erase(0, name.size() + 2);
  return std::make_shared<Exception>(error.exception_class(), std::vector<Value>{message});
}

std::string Exception::text(bool is_quoted) const {
  if (arguments().size() != 1) {
    if (is_quoted) return formatted("{}{}", class_name(type_), repr_of(arguments_));
    return arguments().empty() ? "" : repr_of(arguments_);
  }
  const Value& only = arguments()[0];
  if (is_quoted) return formatted("{}({})", class_name(type_), repr_of(only));
  return type_ == ExceptionClass::key_error ? repr_of(only) : str_of(only);
}

std::optional<Value> Exception::item(const Value& key) const {
  if (is_name(key, "__class__")) return find_builtin(class_name(type_));
  if (!is_name(key, "args")) return std::nullopt;
  return arguments_;
}

}  // namespace ndc::interpreter
