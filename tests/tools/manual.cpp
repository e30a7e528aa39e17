
// Writes docs/functions.md from the definitions of the functions, running each example in the
// working folder. It fails if one has no help, or an example that gives nothing, a warning or an
// error.

#include <iostream>

#include "cli/session/session.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/library/table.h"

namespace ndc {
namespace {

using namespace cli;
using namespace library;

constexpr std::string_view introduction = R"(# Functions

This page is generated from the functions' definitions, and the tests run every example. Floats are
rounded here. Parameters mean what they do in NumPy, and any that is not listed is an error.
[The language](language.md) has the rules that hold for all functions.

`ndarray.`, `ufunc.`, `list.`, `str.` or `dtype.` before a name marks a method or attribute of such a value.
Each ufunc also takes `out=None, *, where=True, dtype=None, casting='same_kind'`.
)";

std::string result_of(std::string_view example) {
  std::string text;
  Session session({.warnings = WarningMode::strict},
                  {[&](std::string_view printed) { text += printed; }, {}, {}});
  try {
    session.with_saves([&] {
      const Value value = session.run(session.parse("", example)).value_or(None{});
      if (!value.is<None>()) text = value_text(value, {.numbers = {6, true}});
    });
  } catch (Error& error) {
    throw error.about(example);
  } catch (const Exit& exit) {
    if (exit.status != 0) throw Error("the example '{}' fails", example);
  }
  if (text.ends_with('\n')) text.pop_back();
  if (text.empty()) throw Error("the example '{}' gives nothing", example);
  return text;
}

std::string signature_of(const Builtin& function, std::string_view name) {
  std::string parameters = parameters_text(function);
  if (function.ufunc != nullptr) parameters = parameters.substr(0, parameters.find(", out="));
  if (function.traits.form == Form::subscripted) return formatted("{}[{}]", name, parameters);
  return formatted("{}({})", name, parameters);
}

void write_entry(const Builtin& function) {
  const std::vector<std::string_view> names = names_of(function);
  if (function.help.empty()) throw Error("{} has no help", function.name);
  std::string notes;
  for (const std::string_view alias : std::span(names).subspan(1))
    notes += formatted(", or `{}`", alias);
  if (function.traits.form == Form::attribute) notes += ", also as an attribute";
  std::cout << formatted("- `{}`{}: {}\\\n  `{}` → `{}`\n", signature_of(function, names[0]), notes,
                         function.help, function.example, result_of(function.example));
}

void write_manual() {
  std::cout << introduction;
  std::string_view title;
  for (const Family& family : builtin_families()) {
    if (std::exchange(title, family.title) != family.title) std::cout << "\n## " << title << "\n\n";
    for (const Builtin& function : family.functions()) write_entry(function);
  }
  std::cout << "\n## Files and scripts\n\n";
  const Session session({}, {});
  for (const Builtin& function : session.functions()) write_entry(function);
}

}  // namespace
}  // namespace ndc

int main() try {
  ndc::library::install_standard_library();
  ndc::write_manual();
  return EXIT_SUCCESS;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return EXIT_FAILURE;
}
