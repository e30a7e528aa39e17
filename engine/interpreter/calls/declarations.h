#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/graph/indexing.h"
#include "engine/interpreter/values/metadata.h"

// What a function declares about itself. The interpreter and the array kinds go by this alone, and
// never by the name of a function. The defaults claim nothing, so a function that declares too
// little loses names or is refused, and does not get a wrong rule.

namespace ndc::interpreter {

struct Argument;
class Arguments;
struct Builtin;
class Request;

/// What a function does with the axes and elements of its arrays. As in NumPy, the methods of a
/// ufunc are `call`, `reduce`, `accumulate`, `outer` and `at`.
enum class Method : std::uint8_t {
  opaque,       ///< None of the others. The result has no names, and sparse arrays decline.
  passthrough,  ///< It takes any values as they are, so no kind is asked.
  convert,      ///< It gives a plain array, so no kind is asked.
  inspect,      ///< It looks only at dtype and shape.

  call,           ///< Element by element, with all its arrays broadcast together.
  call_on_first,  ///< Element by element on its first argument.
  compare_each,   ///< As `call`, and then whether that is true everywhere.
  compare_whole,  ///< Whether two arrays are the same.
  outer,          ///< The result has the axes of each Role::array operand in turn.
  product,        ///< `@` of its two Role::paired operands.

  reduce,      ///< It removes `axis`, and may put new axes in front.
  accumulate,  ///< Each position keeps its meaning, on any axis that keeps its length.
  transform,   ///< The positions along `axis` get a new meaning.
  /// It chooses slices along `axis`, whatever their values. Applied to the positions along that
  /// axis, it therefore gives the indices that it takes.
  take,
  at,      ///< It changes some elements of its subject.
  assign,  ///< `a[index] = value`.
  join,    ///< It joins arrays, as Traits::joining says.

  // These give views.
  subscript,
  rearrange,  ///< It reorders, reverses, adds or drops axes, as Traits::axis_order says.
  reshape,
  broadcast,
  split,  ///< As `take`, for several parts.
};

constexpr bool gives_view(Method method) { return method >= Method::subscript; }

constexpr bool is_indexing(Method method) {
  return method == Method::subscript || method == Method::assign;
}

/// What a parameter is to its function. It is written like a Python annotation, as in
/// `a, weights:weights=None` or `*operands:paired`, and help leaves it out.
///
/// Under the Methods `call` and `compare_each` all arrays are operands, so none needs a role.
enum class Role : std::uint8_t {
  option,   ///< Not annotated. It is an error if it shares a named dimension with another argument.
  subject,  ///< The array that `axis` refers to. It is the first parameter unless another says so.
  axis,     ///< Axes of the subject, by number or by name. A parameter `axis` needs no annotation.
  array,    ///< An operand whose positions have nothing to do with those of the others.
  paired,   ///< It pairs by position with other such operands, except on Traits::free_axes.
  aligned,  ///< It broadcasts against the subject.
  weights,  ///< The same, but the function needs it in the subject's full shape.
  along,    ///< It has one value for each position along the subject's `axis`.
  labels,   ///< The same, and its distinct values become the coordinates of that axis.
  slices,   ///< It has the subject's axes, with a length of its own along `axis`.
  indices,  ///< It indexes the subject, and pairs by position with Role::paired operands.
  part,     ///< It is joined to the subject, which is then one array and not a sequence of them.
};

/// Where the axes of a rearranged array come from.
struct AxisOrder {
  static constexpr int new_axis = -1;

  /// For each axis of the result, an axis of the array or `new_axis`. A new axis has length 1, and
  /// so has any that is left out.
  Axes sources;
  Axes reversed = {};  ///< Axes of the array.
};

/// How arrays are joined: each is rearranged, and then they are concatenated.
struct Joining {
  Axes sources;  ///< As in AxisOrder.
  int axis = 0;  ///< Of the result.
};

enum class Form : std::uint8_t {
  function,
  attribute,         ///< `x.name` calls it, without parentheses.
  changes_receiver,  ///< `x.name(..)` as a whole statement rebinds `x`.
  subscripted,       ///< `name[..]` calls it. A slice comes as a tuple of `loose_slice`.
};

/// Whether a ufunc scales its first operand by its second, so that finite factors leave zeros zero.
enum class Scaling : std::uint8_t { none, multiplies, divides };

/// For a trait that does not depend on the call.
inline bool always(const Arguments& /*given*/) { return true; }
inline bool always(const Builtin& /*function*/, const Node& /*array*/, const Node& /*result*/) {
  return true;
}

/// What sets a function apart from others of its Method. Most have none of these.
struct Traits {
  Form form = Form::function;

  // What it does with axes.

  /// Required by Method::rearrange. It gives nothing if the call has several results.
  std::optional<AxisOrder> (*axis_order)(const Arguments&) = nullptr;
  /// Required by Method::join, for parts of `ndim` axes. It gives nothing if they are flattened.
  std::optional<Joining> (*joining)(const Arguments&, int ndim) = nullptr;
  /// The axes that meet no other operand's, for the Role::paired operand with that number.
  Axes (*free_axes)(const Arguments&, std::size_t operand, int ndim) = nullptr;
  /// For Method::call: whether this call gives positions instead, which have no names.
  bool (*gives_positions)(const Arguments&) = nullptr;

  // What it does with sparse arrays.

  /// Answers instead of the Method's rule if the subject, or a factor of a product, is sparse. It
  /// gives nothing to decline. Without it, reductions, reshapes and products decline.
  std::optional<Value> (*sparse)(const Request&) = nullptr;
  Scaling scaling = Scaling::none;

  // How its result relates to its subject.

  /// Set if attributes and the encoding pass to the result although the Method would drop them.
  std::optional<Derivation> keeps_metadata = {};
  /// Whether this call's result is the same quantity, so that a named subject's attributes stay
  /// true.
  bool (*keeps_quantity)(const Arguments&) = nullptr;
  /// Whether its two operands should be in the same units, which the result then has.
  bool needs_same_units = false;
  /// Whether NumPy's result is a view, where the Method does not decide that.
  bool (*is_view)(const Builtin&, const Node& array, const Node& result) = nullptr;
  /// Whether it never reads the elements of a lone argument. Method::inspect implies this.
  bool reads_only_shape = false;

  // What it does with elements.

  /// Whether it gives a value back unchanged if that is all it sees, as `mean` does.
  bool is_average = false;

  /// Whether its result depends on the order of values, as that of `sort` does.
  bool orders_elements = false;

  // Its other meanings.

  /// For a method that changes a list or a dict: does so, and gives the method's result.
  Value (*change)(Value& receiver, const Arguments&) = nullptr;
  /// For a function that takes items only until one decides: whether this one does. A generator
  /// in its call is run no further.
  bool (*is_decided_by)(const Value& item) = nullptr;
  /// Whether its result is the item at its `key`, which can then be changed, as by
  /// `d.setdefault(key, []).append(v)`.
  bool gives_item = false;
  /// For an attribute: what the array is after `array.name = value`.
  NodePtr (*assign)(const NodePtr& array, const Value& value) = nullptr;
  /// The result of a call that only Python's function of this name takes, or nothing for any other
  /// call. `is_bare_name` is false for a method, and after `np.`.
  std::optional<Value> (*as_python)(const Builtin&, const std::vector<Argument>&,
                                    bool is_bare_name) = nullptr;
  /// Whether a call is in xarray's spelling, and so goes to the function of this name after `xr.`,
  /// or for a method after `DataArray.`.
  bool (*is_xarray_call)(const Builtin&, const std::vector<Argument>&) = nullptr;
  /// Whether it sees the names of its arrays even if it was imported. Most functions of NumPy and
  /// SciPy take a DataArray as a plain array, but some hand it on to its own methods or to ufuncs.
  bool keeps_names_in_python = false;
  /// What the name means where a dtype is expected, as `int` means int64.
  std::optional<DType> as_dtype = {};
  /// Whether `x.name` is the row `ndarray.name`, and not this one.
  bool has_own_method = false;
};

}  // namespace ndc::interpreter
