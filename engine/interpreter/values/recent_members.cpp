#include "engine/interpreter/values/recent_members.h"

#include <algorithm>
#include <list>

#include "engine/exec/materialize.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/values/groups.h"
#include "engine/storage/groups/walk.h"

namespace ndc {
namespace {

struct Recent {
  std::weak_ptr<const Group> group;
  std::optional<std::string> name;  ///< Nothing for the only array.
  std::optional<Value> value;       ///< Only in a loop, since it keeps the file open.
  std::weak_ptr<Node> array;
};

/// The one that was used last comes first.
std::list<Recent> recents;

/// One that a variable came to hold may have been changed in place.
bool is_still_in_its_file(const Node& array) {
  const auto* leaf = array.as<op::Leaf>();
  return leaf != nullptr && !leaf->source->is_materialized();
}

std::optional<Value> recall(const GroupPtr& group, const std::optional<std::string>& name) {
  constexpr std::size_t most = 32;
  recents.remove_if([](const Recent& recent) { return recent.group.expired(); });
  const auto recent = std::ranges::find_if(
      recents, [&](const Recent& one) { return one.group.lock() == group && one.name == name; });
  NodePtr in_use;
  if (recent != recents.end() && recent->value) {
    recents.splice(recents.begin(), recents, recent);
    if (const auto* array = recent->value->as<NodePtr>()) materialize_if_reused(*array);
    return recent->value;
  }
  if (recent != recents.end()) {
    in_use = recent->array.lock();
    recents.erase(recent);
  }
  const std::optional<Member> member = name ? group->find(*name) : only_array(group);
  if (!member) return std::nullopt;
  Value value = value_of(*member);
  if (dictionary_in(group) != nullptr) return value;
  if (in_use && is_still_in_its_file(*in_use)) value = Value(in_use, value.kind());
  const auto* array = value.as<NodePtr>();
  recents.push_front({group, name, is_in_loop() ? std::optional(value) : std::nullopt,
                      array != nullptr ? *array : nullptr});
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
