#include "engine/library/scipy/stats/results.h"

#include "engine/graph/views.h"
#include "engine/interpreter/kinds/alignment.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/result_tuple.h"

namespace ndc::library::stats {
namespace {

/// The first sample gives the result its names, so it gets any that only its partner has, as in a
/// regression of a field on time. A plain vector lies along the dimension that `axis` names.
std::vector<Argument> with_first_stretched(const Arguments& given) {
  std::vector<Argument> arguments = given.all();
  Value first = given[{}];
  for (const Argument* partner : given.with_role(Role::aligned)) {
    const Value& second = partner->value;
    if (kind_as<Named>(second) == nullptr) continue;
    Value& stretched = arguments[given.find() - given.all().data()].value;
    if (first.kind() == nullptr && given["axis"].is<std::string>()) {
      const NodePtr plain = to_array(first);
      stretched = first = plain->ndim() == 1
                              ? with_axes(plain, {{to_string(given["axis"])}})
                              : with_axes(broadcast_to(plain, shape_in(second)), axes_in(second));
    }
    if (kind_as<Named>(first) == nullptr || shape_in(first).size() >= shape_in(second).size())
      continue;
    stretched = with_axes(broadcast_to(to_array(aligned_with(second, first)), shape_in(second)),
                          axes_in(second));
  }
  return arguments;
}

}  // namespace

Builtin with_extra_fields(const Builtin& function, Index unpacked) {
  const auto parameters = std::make_shared<const std::string>(parameters_text(function));
  // A row only views its texts, so this keeps the one that was made for it.
  const auto run = [function, unpacked, parameters](const Arguments& given) -> Value {
    Value result = call(function, with_first_stretched(Arguments(function, given.all())));
    if (!is_tuple(result)) return result;
    return ObjectPtr(std::make_shared<ResultTuple>(*result.as<Sequence>(), unpacked));
  };
  return {function.name, *parameters, function.help, function.example, run, Method::passthrough};
}

}  // namespace ndc::library::stats
