#include "parser/builtins/builtin.h"

#include <algorithm>

#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "parser/builtins/table.h"
#include "parser/functions.h"
#include "parser/kinds/kind.h"
#include "parser/values/convert.h"

namespace ndc {

Value call(const Builtin& function, const std::vector<Argument>& given) {
  const auto may_have_kind = [](const Argument& argument) { return may_hold_kind(argument.value); };
  const bool asks =
      function.method != Method::carry && std::any_of(given.begin(), given.end(), may_have_kind);
  return asks ? call_through_kinds(function, given) : call_plainly(function, given);
}

Value call(std::string_view name, const std::vector<Value>& values) {
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const Value& value : values) arguments.push_back({{}, value});
  return call(*find_function(name), arguments);
}

Value call_plainly(const Builtin& function, const std::vector<Argument>& given) {
  const Arguments arguments(function, given);
  if (function.method != Method::carry && arguments["axis"].is<std::string>())
    throw no_such_dimension(to_string(arguments["axis"]), {}).at(arguments.find("axis")->span);
  Value result = function.run(arguments);
  // Functions are composed of views, where NumPy's give new arrays. One with an `order` sees to it.
  const bool is_new = function.method != Method::carry && function.method != Method::convert &&
                      !gives_view(function.method);
  if (auto* array = result.as_changeable<NodePtr>(); array && is_new && !arguments.has("order"))
    *array = as_new_array(std::move(*array));
  const Argument* out = arguments.find("out");
  if (out == nullptr || out->value.is<None>() || out->changed) return result;
  return *(out->changed = blaming(out->span, [&] {
             const NodePtr array = to_array(result);
             NodePtr written = written_into(out->value, array, Casting::same_kind);
             if (written->shape() != array->shape())
               throw Error("out has shape {}, but the result has {}", written->shape(),
                           array->shape());
             return written;
           }));
}

Value call_value(const Value& callee, const std::vector<Argument>& given) {
  if (const auto* function = callee.as<const Builtin*>()) return call(**function, given);
  if (const auto* closure = callee.as<Closure>()) return call(*closure, given);
  if (const auto* dtype = callee.as<DType>()) {
    return call({info_of(*dtype).name,
                 "x",
                 {},
                 {},
                 [&](const Arguments& arguments) { return to_array(arguments["x"], *dtype); },
                 Method::call},
                given);
  }
  Error error("{} cannot be called", describe(callee));
  const std::string_view text = CurrentSpan::get().text();
  if (const auto* space = callee.as<BuiltinNamespace>()) {
    error.hint("name one of its functions, as in {}", space->prefix == "fft." ? "fft.fft(x)"
                                                      : space->prefix == "random."
                                                          ? "random.uniform()"
                                                          : "linalg.norm(x)");
  } else if (const std::string_view name = text.substr(0, text.find('(')); find_function(name)) {
    error.hint("a variable hides the function; write np.{}(..)", name);
  }
  throw std::move(error);
}

NodePtr written_into(const Value& out, const NodePtr& result, Casting rule, const NodePtr& mask) {
  if (!out.is<NodePtr>() && !out.is<GroupPtr>())
    throw Error("expected an array to write into, but got {}", describe(out));
  const NodePtr before = to_array(out);
  require_cast(result->dtype(), before->dtype(), rule);
  const NodePtr stretched = broadcast_to(result, before->shape());
  if (!mask) return as_new_array(cast(stretched, before->dtype()));
  // What is not written cannot wrap.
  const NodePtr chosen = broadcast_to(mask, before->shape());
  return where(chosen,
               result->dtype() == before->dtype()
                   ? stretched
                   : cast(where(chosen, stretched, Number(false)), before->dtype()),
               before);
}

}  // namespace ndc
