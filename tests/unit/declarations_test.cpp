#include <algorithm>

#include "engine/graph/creation.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/values/convert.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// What a row's parameters declare, found by binding a call that gives each of them.
struct DeclaredRoles {
  explicit DeclaredRoles(const Builtin& function) {
    const std::string text = parameters_text(function);
    std::vector<Argument> arguments;
    bool is_positional = true;
    for (const std::string_view item : split_text(text, ", ")) {
      if (item == "*" || item.starts_with("**")) {
        is_positional = false;
        continue;
      }
      arguments.push_back({is_positional ? "" : item.substr(0, item.find('=')), None{}});
      is_positional = is_positional && !item.starts_with('*');
    }
    const Arguments given(function, arguments);
    for (const Argument& argument : arguments) roles.push_back(given.role_of(argument));
  }

  Index count(Role role) const { return std::ranges::count(roles, role); }

  std::vector<Role> roles;
};

void check_declarations(const Builtin& function) {
  using enum Method;
  const DeclaredRoles declared(function);
  const Traits& traits = function.traits;
  const auto is_any_of = [&](std::initializer_list<Method> methods) {
    return std::ranges::count(methods, function.method) > 0;
  };
  const auto only_under = [&](Role role, std::initializer_list<Method> methods) {
    CAPTURE(static_cast<int>(role));
    CHECK((declared.count(role) == 0 || is_any_of(methods)));
  };

  // Each Method has what its rules will ask for.
  CHECK(declared.count(Role::subject) <= 1);
  CHECK((traits.axis_order != nullptr) == is_any_of({rearrange}));
  CHECK((traits.joining != nullptr) == is_any_of({join}));
  if (is_any_of({reduce, transform, take, split})) CHECK(declared.count(Role::axis) == 1);
  if (is_any_of({product})) CHECK(declared.count(Role::paired) == 2);
  if (is_any_of({outer})) CHECK(declared.count(Role::array) == 2);
  if (function.name.starts_with("ufunc.") && !is_any_of({opaque, outer}))
    CHECK(declared.count(Role::subject) == 1);

  // Nothing is declared that the Method's rules would ignore.
  if (is_any_of({passthrough, convert, call, compare_each}))
    CHECK(declared.count(Role::option) + declared.count(Role::axis) == std::ssize(declared.roles));
  only_under(Role::aligned, {opaque, reduce, accumulate, call_on_first, outer});
  only_under(Role::weights, {reduce});
  only_under(Role::along, {reduce, accumulate, transform, take});
  only_under(Role::labels, {transform});
  only_under(Role::slices, {accumulate, transform, at});
  only_under(Role::indices, {take, at});
  only_under(Role::part, {join});
  CHECK(declared.count(Role::part) <= 1);
  if (traits.free_axes != nullptr) CHECK(declared.count(Role::paired) > 0);
  if (traits.gives_positions != nullptr) CHECK(is_any_of({call}));
  if (traits.scaling != Scaling::none) CHECK(function.ufunc != nullptr);
  if (traits.sparse != nullptr) CHECK(!is_any_of({passthrough, convert}));
  if (traits.assign != nullptr) CHECK(traits.form == Form::attribute);
  if (traits.has_own_method)
    CHECK(find_function(formatted("ndarray.{}", function.name)) != nullptr);
}

TEST_CASE("every function's declarations agree with its Method") {
  for (const Family& family : builtin_families()) {
    for (const Builtin& function : family.functions()) {
      CAPTURE(std::string(function.name));
      check_declarations(function);
    }
  }
}

TEST_CASE("named arrays refuse an operand whose role is not declared") {
  const auto call_with = [](std::string_view parameters, const std::string& second_name) {
    const Builtin function{
        "new", parameters, {}, {}, [](const Arguments& given) { return given.array("b"); }};
    const NodePtr vector = zeros({DType::float64, {3}});
    return call(function,
                {{{}, with_axes(vector, {{"x"}})}, {{}, with_axes(vector, {{second_name}})}});
  };
  CHECK_THROWS_WITH(call_with("a, b", "x"),
                    "new cannot match this argument with the others along 'x'");
  CHECK(call_with("a, b", "y").kind() == nullptr);
  CHECK(call_with("a:paired, b:paired", "x").kind() == nullptr);
  CHECK_THROWS_WITH(call_with("a, b:pared", "x"), "the parameter 'b' has the unknown role 'pared'");
}

}  // namespace
}  // namespace ndc::testing
