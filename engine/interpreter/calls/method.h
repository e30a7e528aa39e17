#pragma once

#include <cstdint>

namespace ndc {

/// What a function does with the axes and elements of its arrays. It is all that an array's kind
/// needs to know about most functions. As NumPy has it, a ufunc's own are `call`, `reduce`,
/// `accumulate`, `outer` and `at`.
enum class Method : std::uint8_t {
  opaque,       ///< None of the others.
  passthrough,  ///< It takes values as they are, so no kind is asked.
  convert,      ///< It gives a plain array, so no kind is asked.
  inspect,      ///< It looks only at dtype and shape.

  call,           ///< Element by element, with all its arrays broadcast together.
  call_on_first,  ///< Element by element on its first argument.
  compare_each,   ///< As `call`, and then whether that holds everywhere.
  compare_whole,  ///< Whether two arrays are the same.
  outer,
  product,  ///< `@`.

  reduce,      ///< It removes `axis`, and may put new axes in front.
  accumulate,  ///< Each position keeps its meaning, on any axis that keeps its length.
  transform,   ///< The positions along `axis` get a new meaning.
  take,        ///< It chooses slices along `axis`.
  at,          ///< It changes some elements of its first array.
  assign,      ///< `a[index] = value`.
  join,

  // These give views.
  subscript,
  permute,  ///< It reorders, reverses or adds axes, whatever their lengths.
  squeeze,
  reshape,
  broadcast,
  split,  ///< As `take`, for several parts.
};

constexpr bool gives_view(Method method) { return method >= Method::subscript; }
constexpr bool is_indexing(Method method) {
  return method == Method::subscript || method == Method::assign;
}

}  // namespace ndc
