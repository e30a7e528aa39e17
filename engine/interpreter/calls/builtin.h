#pragma once

#include "engine/base/error.h"
#include "engine/graph/elementwise.h"
#include "engine/interpreter/calls/declarations.h"
#include "engine/interpreter/values/value.h"

namespace ndc::parser {
struct Syntax;
}  // namespace ndc::parser

namespace ndc::interpreter {

struct Items;
struct Signature;

/// One argument of a call, as written.
struct Argument {
  std::string_view keyword = {};  ///< Empty for a positional one.
  Value value;
  Span span = {};
  const Syntax* target = nullptr;  ///< Its expression, if that can be assigned to.
  bool is_receiver = false;        ///< Whether the function was called as a method of it.
  /// What a function that writes into the argument leaves, for the caller to assign.
  mutable std::optional<Value> changed = {};
};

class Arguments;

/// A function of the language. Every one is also a method of its first argument.
struct Builtin {
  /// Where it is defined, any aliases follow, after spaces. A type_name() such as `ndarray.` or
  /// `list.` in front makes it only a method, which wins over a function for such values.
  std::string_view name;
  /// As in Python: `a, axis=-1, *, keepdims=False` or `a, *shape`. A default is None, a number, a
  /// string, a built-in name, or a tuple without spaces. A Role may follow a name, after a colon.
  /// `axis`, `keepdims`, `dtype`, `casting`, `order` and `out` must mean what they do throughout
  /// NumPy.
  std::string_view parameters;
  std::string_view help;
  std::string_view example;
  std::function<Value(const Arguments&)> run;
  Method method = Method::opaque;
  Traits traits = {};
  const Ufunc* ufunc = nullptr;
  /// For a function that gives a list: its items, which a loop can take without making the list.
  Items (*items)(const Arguments&) = nullptr;
  /// Set in the copy of a row that an `import` gives, unless Traits::keeps_names_in_python.
  bool ignores_names = false;
  /// `parameters`, once a call has read them.
  mutable std::shared_ptr<Signature> signature = nullptr;
};

/// Builtin::parameters without the roles, as a user should see them.
std::string parameters_text(const Builtin& function);

inline constexpr Fields loose_slice{"start stop step", "slice"};

inline bool is_loose_slice(const Value& value) {
  return value.is<Sequence>() && value.as<Sequence>()->fields().title == loose_slice.title;
}

/// The arguments of a call, matched with a function's parameters. Errors in converting one point at
/// it.
class Arguments {
 public:
  /// Throws if one is missing, unknown or given twice.
  Arguments(const Builtin& function, const std::vector<Argument>& given);

  const Builtin& function() const { return function_; }
  std::string_view function_name() const { return function_.name; }

  /// As they were given.
  const std::vector<Argument>& all() const { return given_; }
  std::size_t size() const { return given_.size(); }

  /// Null if it was left out. Here and below, no name means the first parameter.
  const Argument* find(std::string_view parameter = {}) const;

  /// The default if it was left out, and None if the function has no such parameter.
  const Value& operator[](std::string_view parameter) const;

  /// See Role::subject.
  const Argument& subject() const;

  /// `argument` must be one of all().
  Role role_of(const Argument& argument) const;

  /// Those that were given for parameters of that role, in the order of the parameters.
  std::vector<const Argument*> with_role(Role role) const;

  /// The argument or default of the first Role::axis parameter, or None if there is none.
  const Value& axis_value() const;

  /// Throws if `axis` is a name. By now a named array has put the number in its place.
  void require_axis_number() const;

  bool has(std::string_view parameter) const { return !(*this)[parameter].is<None>(); }

  template <class Convert>
  auto get(std::string_view parameter, Convert convert) const {
    const Argument* argument = find(parameter);
    return with_span(argument != nullptr ? argument->span : Span(),
                     [&] { return convert((*this)[parameter]); });
  }

  /// As get(), for a parameter that may be None.
  template <class Convert>
  auto optional(std::string_view parameter, Convert convert) const {
    return has(parameter) ? std::optional(get(parameter, convert)) : std::nullopt;
  }

  /// A string is an array only where the parameter is named, as it is more often a mistaken path.
  NodePtr array(std::string_view parameter = {}, std::optional<DType> dtype = {}) const;
  NodePtr array_or_null(std::string_view parameter) const;
  /// Throws unless it has from `least` to `most` dimensions.
  NodePtr array_of_ndim(std::string_view parameter, int least, int most = max_dimensions) const;
  /// A 1-D array, for which a scalar may stand.
  NodePtr vector(std::string_view parameter = {}) const;

  Operand operand(std::string_view parameter) const;
  Index index(std::string_view parameter) const;
  /// An integer that is not negative.
  Index count(std::string_view parameter) const;
  double real(std::string_view parameter) const;
  bool flag(std::string_view parameter) const;
  /// The place of a string among `choices`, which have spaces between them.
  std::size_t choice(std::string_view parameter, std::string_view choices) const;

  /// An axis of `array`, counted from the start.
  int axis(const NodePtr& array, std::string_view parameter = "axis") const;
  /// One or several; None means all.
  Axes axes(const NodePtr& array, std::string_view parameter = "axis") const;
  /// The first parameter and its `axis`, where None means that it is flattened.
  std::pair<NodePtr, int> array_and_axis() const;

  std::optional<DType> dtype() const;
  Casting casting() const;

  /// What a `**` parameter took.
  const std::vector<const Argument*>& other_keywords() const { return other_keywords_; }

  /// What a `*` parameter took.
  const std::vector<Value>& rest() const { return rest_; }

  /// An Error that points at the argument.
  template <class... Args>
  Error error(std::string_view parameter, std::string_view pattern, const Args&... values) const {
    const Argument* argument = find(parameter);
    return Error(pattern, values...).at(argument != nullptr ? argument->span : Span());
  }

  /// For a function that exists only to change its first argument, which must be a variable.
  Value change_first(Value changed) const;

 private:
  /// Past the last if there is none of that name.
  std::size_t position_of(std::string_view parameter) const;

  const Builtin& function_;
  Signature& signature_;
  const std::vector<Argument>& given_;
  std::vector<const Argument*> arguments_;  ///< For each parameter; null if it was left out.
  std::vector<Value> rest_;
  std::vector<const Argument*> other_keywords_;
};

/// Dispatches to the kinds of the arrays, if any has one.
Value call(const Builtin& function, const std::vector<Argument>& given);

/// The built-in function of that name, on positional arguments.
Value call(std::string_view name, const std::vector<Value>& values);

/// Calls the function without asking any kind.
Value call_plainly(const Builtin& function, const std::vector<Argument>& given);

/// Calls a function or a dtype.
Value call_value(const Value& callee, const std::vector<Argument>& given);

/// What `out` is once `result` has been written into it, in the places that `mask` selects if there
/// is one.
NodePtr written_into(const Value& out, const NodePtr& result, Casting rule,
                     const NodePtr& mask = nullptr);

}  // namespace ndc::interpreter
