#include <algorithm>
#include <map>

#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sparse/sparse_reductions.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/convert.h"

namespace ndc {
namespace {

struct Call {
  const SparseLanes& lanes;
  const Arguments& given;
  DType dtype;  ///< Of the result.
  bool skips_nan;

  NodePtr values() const {
    return given.has("dtype") ? cast(lanes.values(), dtype) : lanes.values();
  }
  NodePtr combined(std::string_view ufunc) const {
    return lanes.combined(ufunc_named(ufunc), cast(lanes.values(), dtype));
  }
  NodePtr variance() const {
    return lanes.variance(given.real(given.has("correction") ? "correction" : "ddof"));
  }
  NodePtr count() const { return lanes.sum(cast(lanes.values(), DType::boolean)); }

  /// Null for an order that the zeros would count in, or that needs a decomposition.
  NodePtr norm() const {
    const bool is_of_vectors = given.axes(given.array()).size() == 1;
    const Value& order = given["ord"];
    if (order.is<None>() || (order.is<std::string>() && to_string(order) == "fro") ||
        (is_of_vectors && to_real(order) == 2))
      return each("sqrt", lanes.sum(squared_magnitude(in_double_precision(lanes.values()))));
    if (!is_of_vectors) return nullptr;
    const NodePtr sizes = each("absolute", in_double_precision(lanes.values()));
    const double power = to_real(order);
    if (power == std::numeric_limits<double>::infinity())
      return lanes.combined(ufunc_named("maximum"), sizes);
    return power > 0    ? each("power", lanes.sum(each("power", sizes, power)), 1 / power)
           : power == 0 ? count()
                        : nullptr;
  }
};

using Rule = NodePtr (*)(const Call&);

/// By the name of the function, without any "nan" or "linalg." in front.
const std::map<std::string_view, Rule>& rules() {
  constexpr Rule sum = [](const Call& call) { return call.lanes.sum(call.values()); };
  constexpr Rule min = [](const Call& call) {
    return call.combined(call.skips_nan ? "fmin" : "minimum");
  };
  constexpr Rule max = [](const Call& call) {
    return call.combined(call.skips_nan ? "fmax" : "maximum");
  };
  static const std::map<std::string_view, Rule> table{
      {"sum", sum},
      {"add.reduce", sum},
      {"prod", [](const Call& call) { return call.combined("multiply"); }},
      {"min", min},
      {"amin", min},
      {"max", max},
      {"amax", max},
      {"ptp", [](const Call& call) { return call.combined("maximum") - call.combined("minimum"); }},
      {"all", [](const Call& call) { return call.combined("logical_and"); }},
      {"any", [](const Call& call) { return call.combined("logical_or"); }},
      {"count_nonzero", [](const Call& call) { return call.count(); }},
      {"mean", [](const Call& call) { return call.lanes.mean(); }},
      {"var", [](const Call& call) { return call.variance(); }},
      {"std", [](const Call& call) { return each("sqrt", call.variance()); }},
      {"argmin",
       [](const Call& call) {
         return call.skips_nan ? nullptr : call.lanes.position_of(ufunc_named("minimum"));
       }},
      {"argmax",
       [](const Call& call) {
         return call.skips_nan ? nullptr : call.lanes.position_of(ufunc_named("maximum"));
       }},
      {"norm", [](const Call& call) { return call.norm(); }},
  };
  return table;
}

/// Whether any number of zeros, anywhere in a lane, count as one.
bool folds_zeros(const Ufunc& ufunc, DType dtype) {
  const NodePtr zero = constant(false, dtype);
  return ufunc.info.identity != Identity::ordered &&
         !holds_anywhere(apply_ufunc(ufunc, {zero, zero}));
}

}  // namespace

std::optional<Value> sparse_reduction(const Request& request) {
  const Arguments& given = request.given();
  const Value& subject = request.subject().value;
  const Shape shape = shape_in(subject);
  const auto on = [&](const NodePtr& dense) {
    return request.with([&](const Argument& argument) {
      return &argument == &request.subject() ? dense : argument.value;
    });
  };
  if (kind_as<Sparse>(subject) == nullptr || given.find("where") != nullptr ||
      given.has("initial") || given.has("mean"))
    return std::nullopt;
  if (element_count(shape) == 0) return on(zeros_as(subject, shape));

  const std::string full_name = request.name();
  std::string_view name = full_name;
  const bool skips_nan = name.starts_with("nan");
  name.remove_prefix(skips_nan ? 3 : name.starts_with("linalg.") ? 7 : 0);
  const auto rule = rules().find(name);
  if (rule == rules().end() && request.ufunc() == nullptr) return std::nullopt;

  // The plain function checks the arguments, and says what the dtype is.
  const DType dtype = to_array(on(zeros_as(subject, Shape(shape.size(), 2))))->dtype();
  if (rule == rules().end() && !folds_zeros(*request.ufunc(), dtype)) return std::nullopt;
  const ReduceOptions options{.axes = given.optional("axis", to_indices),
                              .keepdims = given.flag("keepdims")};
  const SparseLanes lanes(to_sparse(subject), reduced_axes(static_cast<int>(shape.size()), options),
                          skips_nan);
  const Call call{lanes, given, dtype, skips_nan};
  const NodePtr result =
      rule != rules().end() ? rule->second(call) : call.combined(request.ufunc()->info.name);
  if (!result) return std::nullopt;
  return reshape(lanes.spread(cast(result, dtype, request.function().name)),
                 reduced_shape(shape, options));
}

}  // namespace ndc
