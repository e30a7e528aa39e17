#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value where_method(const Arguments& given) {
  const NodePtr array = given.array();
  const NodePtr condition = given.array("cond");
  if (array->dtype() == DType::boolean && condition->dtype() != DType::boolean) {
    throw given
        .error("cond", "x.where(cond, other) keeps x where cond holds, and this cond is {}",
               condition->dtype())
        .hint("to choose between two values by a mask, write where(mask, a, b)");
  }
  if (given.has("other")) return where(condition, array, given.operand("other"));
  if (is_text(array->dtype())) return where(condition, array, text_constant(""));
  const DType dtype = has_nan(array->dtype())         ? array->dtype()
                      : itemsize(array->dtype()) <= 2 ? DType::float32
                                                      : DType::float64;
  return where(condition, cast(array, dtype), missing_value(dtype));
}

}  // namespace

Builtins masking_functions() {
  return {
      {"ndarray.where", "a, cond, other=None",
       "As in xarray: the array where `cond` holds, and elsewhere `other`, or NaN.",
       "a = arange(3); a.where(a > 0, -1)", where_method, Method::call},
  };
}

}  // namespace ndc::library
