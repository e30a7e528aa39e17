#include "parser/values/recent_members.h"

#include <list>

#include "engine/core/walk.h"
#include "engine/exec/holding.h"
#include "parser/loops.h"
#include "parser/values/groups.h"

namespace ndc {
namespace {

struct Recent {
  std::weak_ptr<const Group> group;
  std::optional<std::string> name;  ///< Nothing for the only array.
  Value value;
};

/// The one that was used last comes first.
std::list<Recent> recents;

std::optional<Value> recall(const GroupPtr& group, const std::optional<std::string>& name) {
  constexpr std::size_t most = 32;
  const bool remembers = is_in_loop() && dictionary_in(group) == nullptr;
  recents.remove_if([](const Recent& recent) { return recent.group.expired(); });
  for (auto recent = recents.begin(); remembers && recent != recents.end(); ++recent) {
    if (recent->group.lock() != group || recent->name != name) continue;
    recents.splice(recents.begin(), recents, recent);
    if (const auto* array = recent->value.as<NodePtr>()) hold_if_reused(*array);
    return recent->value;
  }
  const std::optional<Member> member = name ? group->find(*name) : only_array(group);
  if (!member) return std::nullopt;
  Value value = value_of(*member);
  if (remembers) recents.push_front({group, name, value});
  if (recents.size() > most) recents.pop_back();
  return value;
}

}  // namespace

std::optional<Value> recent_member(const GroupPtr& group, const std::string& name) {
  return recall(group, name);
}

Value recent_only_array(const GroupPtr& group) {
  return recall(group, std::nullopt).value_or(None{});
}

void forget_recent_members() { recents.clear(); }

}  // namespace ndc
