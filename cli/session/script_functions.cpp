#include "cli/session/script_functions.h"

#include "cli/output/streams.h"
#include "cli/session/help.h"
#include "cli/session/session.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::cli {
namespace {

int to_status(const Value& value) {
  if (const auto* message = value.as<std::string>()) throw Error("{}", *message).uncatchable();
  if (value.is<None>()) return 0;
  const Index status = to_index(value);
  if (status < 0 || status > 255) throw Error("a status is from 0 to 255, but this is {}", status);
  return static_cast<int>(status);
}

}  // namespace

std::vector<Builtin> script_functions(Session& session) {
  Builtins functions{
      {"print", "*values, sep=None, end=None, flush=False",
       "Prints values on one line, or a lone array in rows.", "print('mean:', mean([1, 2]))",
       [&](const Arguments& given) {
         session.print(given.rest(), given.optional("sep", to_string).value_or(" "),
                       given.optional("end", to_string).value_or("\n"));
         if (given.flag("flush")) flush_standard_output();
         return None{};
       }},
      {"include", "path",
       "Runs a script, whose variables and functions become global. The path starts at the folder "
       "of the script that includes it.",
       "if exists('lib.ndc') { include('lib.ndc') } else { print('no library') }",
       [&](const Arguments& given) {
         session.include(given.get("path", to_string));
         return None{};
       }},
      {"defined", "name",
       "Whether there is a global variable of that name, as from the command line.",
       "if not defined('limit') { limit = 3.5 }; limit",
       [&](const Arguments& given) {
         return boolean(session.variables().find_variable(given.get("name", to_string)) != nullptr);
       }},
      {"exit quit", "status=0",
       "Ends the program, and keeps what it has saved. Given a string, it fails with that message.",
       "print('done'); exit()",
       [](const Arguments& given) -> Value { throw Exit{given.get("status", to_status)}; }},
      {"help", "topic=None",
       "Explains a function, or lists those whose help has all the given words.",
       "help('inverse cosh')",
       [&](const Arguments& given) {
         const Value text = help_on(given["topic"], session);
         session.print({&text, 1}, "", "");
         return None{};
       }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::cli
