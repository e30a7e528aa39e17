#include "cli/commands/each/appends.h"

#include <set>

#include "cli/output/streams.h"
#include "cli/session/session.h"
#include "parser/parse.h"

namespace ndc::cli {
namespace {

struct Search {
  bool saves = false;
  bool appends = false;
  bool is_unsure = false;
  std::set<std::string> seen = {};

  void look_at_script(const Syntax& script) {
    saves = saves || script.mentions("save");
    look_at(script);
  }

  void look_at(const Syntax& node) {
    appends = appends || (node.is(SyntaxKind::keyword) && node[0].text() == "append");
    if (node.is_call_of("include")) follow(node);
    for (const Syntax& child : node.children) look_at(child);
  }

  void follow(const Syntax& include) {
    constexpr std::size_t most_scripts = 200;
    const Syntax& call = include[1];
    const bool is_plain_text = call.children.size() == 1 && call[0].is(SyntaxKind::string) &&
                               call[0].children.size() == 1 &&
                               call[0][0].is(SyntaxKind::characters);
    if (!is_plain_text || seen.size() > most_scripts) {
      is_unsure = true;
      return;
    }
    const std::string path = included_path(include.span.script, std::string(call[0][0].text()));
    if (path == "-" || !seen.insert(path).second) return;
    try {
      const auto parsed = prepare_script(path, read_text(path, max_program_bytes));
      parse(*parsed);
      look_at_script(parsed->root);
    } catch (const Error&) {
      is_unsure = true;  // A run that reaches it will report the error.
    }
  }
};

}  // namespace

bool may_append(const Syntax& program, bool is_the_default) {
  Search search{.appends = is_the_default};
  search.look_at_script(program);
  return search.is_unsure || (search.saves && search.appends);
}

}  // namespace ndc::cli
