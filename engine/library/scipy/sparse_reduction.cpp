#include "engine/library/scipy/sparse_reduction.h"

#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::library {

NodePtr SparseReduction::sum() const {
  return lanes.sum(given.has("dtype") ? cast(lanes.values(), dtype) : lanes.values());
}

NodePtr SparseReduction::combined(std::string_view ufunc) const {
  return lanes.combined(ufunc_named(ufunc), cast(lanes.values(), dtype));
}

NodePtr SparseReduction::count_nonzero() const {
  return lanes.sum(cast(lanes.values(), DType::boolean));
}

std::optional<Value> reduce_sparse(const Request& request, SparseRule rule, bool skips_nan) {
  const Arguments& given = request.given();
  const Value& subject = request.subject().value;
  const Shape shape = shape_in(subject);
  if (kind_as<Sparse>(subject) == nullptr || given.find("where") != nullptr ||
      given.has("initial") || given.has("mean"))
    return std::nullopt;
  if (element_count(shape) == 0) return on_empty_subject(request);

  // The dense function stays the one place that checks the arguments and promotes the dtype.
  // Neither depends on the lengths, and nothing is computed.
  const DType dtype = to_array(request.with([&](const Argument& argument) {
                        return &argument == &request.subject()
                                   ? zeros_as(subject, Shape(shape.size(), 2))
                                   : argument.value;
                      }))->dtype();

  const ReduceOptions options{.axes = given.optional("axis", to_indices),
                              .keepdims = given.flag("keepdims")};
  const SparseLanes lanes(to_sparse(subject), reduced_axes(static_cast<int>(shape.size()), options),
                          skips_nan);
  const NodePtr result = rule({lanes, given, dtype});
  if (!result) return std::nullopt;
  return reshape(lanes.spread(cast(result, dtype, request.function().name)),
                 reduced_shape(shape, options));
}

}  // namespace ndc::library
