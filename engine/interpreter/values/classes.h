#pragma once

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/interpreter/values/object.h"

namespace ndc::interpreter {

/// One of Python's classes for which no function stands, such as `ndarray` or `ValueError`.
class Class final : public Object {
 public:
  /// The name may have a module before it, and must outlive the Class.
  explicit Class(std::string_view name) : name_(name) {}

  std::string_view name() const { return unqualified_name(name_); }
  std::optional<ExceptionClass> exception_class() const { return find_exception_class(name()); }

  std::string_view type_name() const override { return "type"; }
  std::string description() const override { return formatted("the class {}", name()); }
  std::string text(bool /*is_quoted*/) const override { return formatted("<class '{}'>", name_); }
  std::optional<Value> item(const Value& key) const override;
  std::optional<Value> called(const std::vector<Argument>& given) const override;

 private:
  std::string_view name_;
};

/// What `raise` takes, and `except .. as` gives.
class Exception final : public Object {
 public:
  Exception(ExceptionClass type, std::vector<Value> arguments)
      : type_(type), arguments_(Sequence::Kind::tuple, std::move(arguments)) {}

  /// The one that the Error carries, or else one with its message.
  static ObjectPtr of(const Error& error);

  ExceptionClass type() const { return type_; }
  const std::vector<Value>& arguments() const { return arguments_.items(); }

  std::string_view type_name() const override { return "exception"; }
  std::string description() const override { return formatted("the {}", class_name(type_)); }
  int depth() const override { return arguments_.depth(); }
  std::string text(bool is_quoted) const override;
  std::optional<Value> item(const Value& key) const override;

 private:
  ExceptionClass type_;
  Sequence arguments_;
};

}  // namespace ndc::interpreter
