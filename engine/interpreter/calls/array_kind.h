#pragma once

#include "engine/interpreter/calls/builtin.h"
#include "engine/storage/buffer.h"

// The one protocol for arrays that are more than plain. While the graph is built, each kind among
// the operands of a function, an operator or a subscript is asked in turn, and the first that does
// not decline gives the result.

namespace ndc::interpreter {

/// One call, as a kind is asked about it.
class Request {
 public:
  Request(const Builtin& function, const std::vector<Argument>& arguments)
      : function_(function), arguments_(arguments), given_(function, arguments) {}

  const Builtin& function() const { return function_; }
  Method method() const { return function_.method; }

  /// The ufunc that is called, or whose method is. Otherwise null.
  const Ufunc* ufunc() const;

  /// "add", "add.reduce", "sum".
  std::string name() const;

  const std::vector<Argument>& arguments() const { return arguments_; }
  const Arguments& given() const { return given_; }

  const Argument& subject() const { return given_.subject(); }

  /// What a kind makes of each argument before it is used, such as numbers of the names of axes.
  using Replace = std::function<Value(const Argument&)>;

  /// Dispatches the same call again with other values, so any kinds that those have are asked too.
  /// What the function changes is passed on to arguments().
  Value with(const Replace& replace, const std::vector<Argument>& added = {}) const;

  /// For Method::rearrange: what the call takes from its subject. Nothing if it has several
  /// results.
  std::optional<Selection> rearrangement(const Replace& replace) const;

  /// For Method::join: the arrays, which may be the rows of one.
  std::vector<Value> parts_to_join() const;

  /// How it joins parts of `ndim` axes. Nothing if they are flattened first.
  std::optional<Joining> joining(int ndim, const Replace& replace) const;

  /// The same call on other parts.
  Value with_parts(const std::vector<Value>& parts, const Replace& replace) const;

 private:
  const Builtin& function_;
  const std::vector<Argument>& arguments_;
  Arguments given_;
};

/// An array's kind, with whatever it records about that array.
class ArrayKind {
 public:
  virtual ~ArrayKind() = default;

  /// As in "a sparse array".
  virtual std::string_view name() const = 0;

  /// The result, or nothing to decline. It answers for all the operands of its class.
  virtual std::optional<Value> answer(const Request& request) const = 0;

  /// What to do about a request that it has declined.
  virtual std::string advice(const Request& request) const;

  /// Supplies the memory of each result of this kind that is materialised.
  virtual AllocatorPtr allocator() const { return nullptr; }

  /// For a printout, after the dtype and shape.
  virtual std::string summary() const { return std::string(name()); }

  /// What a file should store of it.
  virtual StructurePtr structure() const { return nullptr; }

  /// The part of `elements`, its array, that must be evaluated, such as the values of a sparse one.
  virtual NodePtr stored_values(const NodePtr& elements) const { return elements; }

  /// The array, computed, as a member of a group.
  virtual SourcePtr stored(const NodePtr& elements) const;

  /// The file's array, if the kind reads it itself and the graph has no leaf for it.
  virtual SourcePtr file() const { return nullptr; }
};

/// Null unless the value is an array of that kind.
template <class Kind>
const Kind* kind_as(const Value& value) {
  return dynamic_cast<const Kind*>(value.kind().get());
}

/// Whether it is an array with a kind, or a sequence with one inside.
bool has_kind(const Value& value);

/// The same, or it has a group that may stand for one.
bool may_have_kind(const Value& value);

/// Each group that stands for an array becomes that array.
Value with_groups_opened(const Value& value);

/// `change` applied to the value, or else to everything inside a sequence.
Value with_each(const Value& value, const std::function<Value(const Value&)>& change);

/// The value, where each array of that kind is plain.
template <class Kind>
Value without_kind(const Value& value) {
  if (!has_kind(value)) return value;
  return with_each(value, [](const Value& item) {
    return kind_as<Kind>(item) != nullptr ? Value(*item.as<NodePtr>()) : item;
  });
}

/// Throws, naming the function and the operands, if all their kinds decline.
Value call_through_kinds(const Builtin& function, const std::vector<Argument>& given);

/// ArrayKind::stored_values(), or all of a plain array.
NodePtr stored_values_of(const Value& array);

/// A leaf, of the kind that its structure means.
Value array_of_its_kind(const SourcePtr& source);

Error no_such_dimension(const std::string& name, const Strings& names);

}  // namespace ndc::interpreter
