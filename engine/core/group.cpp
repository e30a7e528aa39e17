#include "engine/core/group.h"

#include <sstream>

#include "engine/core/error.h"

namespace ndc {
namespace {

std::string listing(std::vector<std::string> names) {
  constexpr std::size_t most = 20;
  if (names.size() <= most) return joined(names);
  const std::size_t others = names.size() - most;
  names.resize(most);
  return formatted("{} and {} more", joined(names), others);
}

}  // namespace

std::string Group::address_of(const std::string& member_name) const {
  const std::string own = address();
  return own + (own.ends_with('/') ? "" : "/") + member_name;
}

std::vector<std::string> split_member_path(const std::string& path) {
  std::vector<std::string> parts;
  std::istringstream stream(path);
  for (std::string part; std::getline(stream, part, '/');) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  return parts;
}

Member member_at(const Member& start, const std::string& path) {
  Member current = start;
  for (const std::string& name : split_member_path(path)) {
    if (const auto* array = std::get_if<SourcePtr>(&current)) {
      throw Error("{} is an array, so it has no member '{}'", (*array)->describe(), name);
    }
    const GroupPtr group = std::get<GroupPtr>(current);
    const std::optional<Member> next = group->find(name);
    if (!next) {
      const std::vector<std::string> names = group->names();
      throw Error("{} has no member '{}'", group->address(), name)
          .hint("{}", names.empty() ? "it is empty" : "it has " + listing(names))
          .suggest(name, names);
    }
    current = *next;
  }
  return current;
}

SourcePtr only_array(const GroupPtr& group) {
  const std::vector<std::string> paths = group->array_paths();
  if (paths.size() == 1) return std::get<SourcePtr>(member_at(group, paths.front()));
  if (paths.empty()) throw Error("{} holds no array", group->address());
  throw Error("{} holds {} arrays: {}", group->address(), paths.size(), listing(paths))
      .hint("name one in the address, as in FILE:/group/array");
}

}  // namespace ndc
