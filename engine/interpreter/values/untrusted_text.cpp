#include "engine/interpreter/values/untrusted_text.h"

#include <algorithm>
#include <set>

#include "engine/base/error.h"

namespace ndc::interpreter {
namespace {

std::string first_traversal;
std::set<std::string> absolute_names;

/// Up to the last `..` among the parts of a path. Empty if it has none.
std::string_view traversal_in(std::string_view path) {
  if (path.find("..") == path.npos) return {};
  const std::size_t last = formatted("/{}/", path).rfind("/../");
  return path.substr(0, last == path.npos ? 0 : last + 2);
}

}  // namespace

const std::string& untrusted_name(const std::string& name) {
  if (name.find_first_of("/~") == 0 && name != "/") absolute_names.insert(name);
  return untrusted_text(name);
}

const std::string& untrusted_text(const std::string& text) {
  if (first_traversal.empty() && !traversal_in(text).empty()) first_traversal = text;
  return text;
}

void require_no_path_traversal(const std::string& path, std::string_view spelling) {
  if (!first_traversal.empty() && spelling.find(traversal_in(path)) == spelling.npos) {
    throw Error("will not write {}: its '..' may come from '{}', which a file holds", path,
                first_traversal)
        .hint("if the '..' is yours, write it in this call, or give an absolute path");
  }
  const auto leads = [&](const std::string& name) {
    return path.starts_with(name) && spelling.find(name) == spelling.npos;
  };
  if (const auto name = std::find_if(absolute_names.begin(), absolute_names.end(), leads);
      name != absolute_names.end()) {
    throw Error("will not write {}: it begins with the name of the member '{}'", path, *name)
        .hint("put a folder before the name, as in f'./{{name}}.npy'");
  }
}

void forget_untrusted_text() {
  first_traversal.clear();
  absolute_names.clear();
}

}  // namespace ndc::interpreter
