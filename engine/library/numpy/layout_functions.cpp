#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value equals(const Arguments& given) {
  const NodePtr a = given.array("a");
  const NodePtr b = given.array("b");
  if (a->dtype() != b->dtype() || a->shape() != b->shape()) return boolean(false);
  return reduce_all(given.flag("equal_nan") ? equal_or_both_nan(a, b) : equal(a, b), {});
}

Value is_mutable(const Arguments& given) {
  const Value subject = subject_of(given);
  return boolean(!placement_of(*to_array(subject)).is_in_file &&
                 !(subject.kind() && subject.kind()->file()));
}

}  // namespace

Builtins layout_functions() {
  return {
      {"equals", "a, b:array, equal_nan=True",
       "Whether dtype, shape and values are the same. Names and kinds do not count.",
       "equals([1, 2], [1.0, 2.0])", equals, Method::compare_whole},
      {"strides", "x",
       "The bytes between neighbours along each axis, in the stored array or its view.",
       "zeros((3, 4))[::-1, ::2].strides",
       [](const Arguments& given) {
         return tuple_of_indices(placement_of(*given.array()).strides);
       },
       Method::opaque, Traits{Form::attribute}},
      {"is_contiguous", "x", "Whether the elements lie in C order, without gaps.",
       "zeros((3, 4)).T.is_contiguous",
       [](const Arguments& given) { return boolean(is_contiguous(*given.array())); },
       Method::opaque, Traits{Form::attribute}},
      {"is_mutable", "x",
       "False for a file's array, or a view of one. Assigning to it changes only the variable.",
       "zeros(3).is_mutable", is_mutable, Method::passthrough, Traits{Form::attribute}},
  };
}

}  // namespace ndc::library
