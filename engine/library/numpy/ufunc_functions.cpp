#include "engine/algorithms/gather/masks.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/plain_arithmetic.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// For each output, the array that is to take it, or None.
std::vector<Value> outputs_of(const Arguments& given, std::size_t count) {
  const Value& out = given["out"];
  std::vector<Value> outputs(tuple_items(out).begin(), tuple_items(out).end());
  if (!is_tuple(out) && count == 2) outputs.push_back(given["out2"]);
  if (outputs.size() != count || (is_tuple(out) && given.has("out2")))
    throw given.error("out", "{} has {}", given.function_name(),
                      counted(static_cast<Index>(count), "output"));
  return outputs;
}

Value call_ufunc(const Ufunc& ufunc, const Arguments& given) {
  std::vector<Operand> operands(ufunc.arity, given.operand("x"));
  if (ufunc.arity == 2) operands[1] = given.operand("y");
  // No dtype holds such an integer, but Python's abs takes it.
  const auto* whole = std::get_if<Int128>(given["x"].as<Number>());
  if (ufunc.info.name == "absolute" && whole && !fits(*whole, default_dtype(*whole)))
    return apply_plain(ufunc, *whole);

  if (given.size() == operands.size() && ufunc.second == nullptr)
    return apply_ufunc(ufunc, std::move(operands));

  UfuncOptions options{given.dtype(), given.casting(), mask_argument(given)};
  std::vector<NodePtr> results{apply_ufunc(ufunc, operands, options)};
  if (ufunc.second != nullptr) {
    // Its dtype may be another, but it must see the same operands.
    for (Operand& operand : operands) {
      if (is_number(operand_type(operand).dtype)) operand = as_array(operand, results[0]->dtype());
    }
    results.push_back(apply_ufunc(*ufunc.second, operands, {.where = options.where}));
  }

  std::vector<Value> outputs = outputs_of(given, results.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    NodePtr& result = results[index];
    if (!outputs[index].is<None>()) {
      outputs[index] = result = given.get("out", [&](const Value&) {
        return written_into(outputs[index], result, options.casting, options.where);
      });
    } else if (options.where) {
      result = where(options.where, result,
                     constant(false, result->dtype()));  // NumPy leaves the others uninitialised.
    }
  }
  if (const Argument* out = given.find("out"))
    out->changed = is_tuple(out->value) ? tuple_of(outputs) : outputs[0];
  if (const Argument* out = given.find("out2")) out->changed = outputs[1];
  return one_or_tuple(results);
}

Value where_function(const Arguments& given) {
  if (given.has("x") != given.has("y")) throw Error("where needs both x and y, or neither");
  if (!given.has("x")) return tuple_of_arrays(nonzero(given.array_of_ndim({}, 1)));
  return where(given.operand("condition"), given.operand("x"), given.operand("y"));
}

bool has_only_condition(const Arguments& given) { return !given.has("x"); }

std::optional<Value> sparse_where(const Request& request) {
  return request.arguments().size() == 1 ? call("nonzero", {request.subject().value})
                                         : sparse_elementwise(request);
}

/// What `array` is after an assignment to its real or imaginary part.
template <bool Real>
NodePtr with_component(const NodePtr& array, const Value& value) {
  const bool has_both = is_complex(array->dtype());
  if (!Real && !has_both) throw Error("{} has no imaginary part to set", describe(array));
  NodePtr part = fitted_to(to_array(value, real_part_of(array->dtype())), array->shape());
  if (!has_both) return part;
  return Real ? complex_from(part, each("imag", array)) : complex_from(each("real", array), part);
}

/// The few ufuncs that are more to the language than a function.
Traits traits_of(const UfuncInfo& info) {
  if (info.name == "real") return {.form = Form::attribute, .assign = with_component<true>};
  if (info.name == "imag") return {.form = Form::attribute, .assign = with_component<false>};
  if (info.name == "add" || info.name == "subtract") return {.needs_same_units = true};
  if (info.name == "multiply") return {.scaling = Scaling::multiplies};
  if (info.name == "divide") return {.scaling = Scaling::divides};
  return {};
}

Builtin function_for(const Ufunc& ufunc) {
  constexpr std::array<std::string_view, 4> signatures{
      "x, out=None, *, where=True, dtype=None, casting='same_kind'",
      "x, y, out=None, *, where=True, dtype=None, casting='same_kind'",
      "x, out=None, out2=None, *, where=True, dtype=None, casting='same_kind'",
      "x, y, out=None, out2=None, *, where=True, dtype=None, casting='same_kind'"};
  const UfuncInfo& info = ufunc.info;
  if (info.promotion == Promotion::selection)
    return {
        info.name,
        "condition, x=None, y=None",
        info.help,
        info.example,
        where_function,
        Method::call,
        Traits{
            .gives_positions = has_only_condition, .sparse = sparse_where, .has_own_method = true}};
  return {info.name,
          signatures[ufunc.arity - 1 + (ufunc.second != nullptr ? 2 : 0)],
          info.help,
          info.example,
          [&ufunc](const Arguments& given) { return call_ufunc(ufunc, given); },
          Method::call,
          traits_of(info),
          &ufunc};
}

}  // namespace

std::optional<Builtin> find_ufunc_function(std::string_view name) {
  for (const Ufunc* ufunc : all_ufuncs()) {
    if (ufunc->info.name == name ||
        (!ufunc->info.alias.empty() && is_among(name, ufunc->info.alias)))
      return function_for(*ufunc);
  }
  return std::nullopt;
}

Builtins ufunc_functions() {
  Builtins functions;
  functions.reserve(all_ufuncs().size());
  for (const Ufunc* ufunc : all_ufuncs()) functions.push_back(function_for(*ufunc));
  return functions;
}

}  // namespace ndc::library
