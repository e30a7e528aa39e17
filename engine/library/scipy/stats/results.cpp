#include "engine/library/scipy/stats/results.h"

#include "engine/graph/views.h"
#include "engine/interpreter/kinds/alignment.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dot_access.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/object.h"

namespace ndc::library::stats {
namespace {

class TestResult final : public Object {
 public:
  TestResult(const Sequence& fields, Index unpacked)
      : fields_(fields),
        items_(tuple_of({fields.items().begin(), fields.items().begin() + unpacked})) {}

  std::string_view type_name() const override { return fields_.fields().title; }
  std::string description() const override { return formatted("a {}", type_name()); }
  int depth() const override { return fields_.depth(); }
  std::string text(bool /*is_quoted*/) const override { return repr_of(fields_); }
  std::optional<Items> items() const override { return items_in(items_); }

  std::optional<Value> item(const Value& key) const override {
    const auto* name = key.as<std::string>();
    if (name == nullptr) return subscript_of(items_, key);
    // The older name, which SciPy's two correlations still have.
    const bool is_alias = *name == "correlation" && fields_.fields().names == "statistic pvalue";
    return attribute_of(fields_, is_alias ? "statistic" : *name);
  }

 private:
  Sequence fields_;
  Value items_;
};

/// The first sample gives the result its names, so it gets any that only its partner has, as in a
/// regression of a field on time.
std::vector<Argument> with_first_stretched(const Arguments& given) {
  std::vector<Argument> arguments = given.all();
  const Value& first = given[{}];
  for (const Argument* partner : given.with_role(Role::aligned)) {
    const Value& second = partner->value;
    if (kind_as<Named>(first) == nullptr || kind_as<Named>(second) == nullptr ||
        shape_in(first).size() >= shape_in(second).size())
      continue;
    arguments[given.find() - given.all().data()].value = with_axes(
        broadcast_to(to_array(aligned_with(second, first)), shape_in(second)), axes_in(second));
  }
  return arguments;
}

}  // namespace

Builtin with_extra_fields(const Builtin& function, Index unpacked) {
  const auto parameters = std::make_shared<const std::string>(parameters_text(function));
  const auto run = [function, unpacked, parameters](const Arguments& given) -> Value {
    Value result = call(function, with_first_stretched(Arguments(function, given.all())));
    if (!is_tuple(result)) return result;
    return ObjectPtr(std::make_shared<TestResult>(*result.as<Sequence>(), unpacked));
  };
  return {function.name, *parameters, function.help, function.example, run, Method::passthrough};
}

}  // namespace ndc::library::stats
