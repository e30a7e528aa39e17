#include "engine/interpreter/values/member_cache.h"

#include <algorithm>
#include <list>

#include "engine/exec/materialize.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/values/groups.h"
#include "engine/storage/groups/walk.h"

namespace ndc::interpreter {
namespace {

struct CachedMember {
  std::weak_ptr<const Group> group;
  std::optional<std::string> name;  ///< Nothing for the only array.
  std::optional<Value> value;       ///< Only in a loop, since it keeps the file open.
  std::weak_ptr<Node> array;
};

/// The one that was used last comes first.
std::list<CachedMember> cached_members;

/// An array that a variable has materialised may have been changed in place.
bool is_still_in_its_file(const Node& array) {
  const auto* leaf = array.as<op::Leaf>();
  return leaf != nullptr && !leaf->source->is_materialized();
}

std::optional<Value> look_up_member(const GroupPtr& group, const std::optional<std::string>& name) {
  constexpr std::size_t most = 32;
  cached_members.remove_if([](const CachedMember& recent) { return recent.group.expired(); });
  const auto recent = std::ranges::find_if(cached_members, [&](const CachedMember& one) {
    return one.group.lock() == group && one.name == name;
  });
  NodePtr in_use;
  if (recent != cached_members.end() && recent->value) {
    cached_members.splice(cached_members.begin(), cached_members, recent);
    if (const auto* array = recent->value->as<NodePtr>()) exec::materialize_if_reused(*array);
    return recent->value;
  }
  if (recent != cached_members.end()) {
    in_use = recent->array.lock();
    cached_members.erase(recent);
  }
  const std::optional<Member> member = name ? group->find(*name) : only_array(group);
  if (!member) return std::nullopt;
  Value value = value_of(*member);
  if (dictionary_in(group) != nullptr) return value;
  if (in_use && is_still_in_its_file(*in_use)) *value.as_changeable<NodePtr>() = in_use;
  const auto* array = value.as<NodePtr>();
  cached_members.push_front({group, name, is_in_loop() ? std::optional(value) : std::nullopt,
                             array != nullptr ? *array : nullptr});
  if (cached_members.size() > most) cached_members.pop_back();
  return value;
}

}  // namespace

std::optional<Value> cached_member(const GroupPtr& group, const std::string& name) {
  return look_up_member(group, name);
}

Value cached_only_array(const GroupPtr& group) {
  // A walk would compute each of a dataset's members.
  if (origin_of(group) == Dictionary::Origin::dataset) {
    const Strings names = data_names(group);
    if (names.size() == 1) return member_value(group, names[0]);
    throw Error("this dataset holds {} arrays: {}", names.size(), some_names(names))
        .hint("name one, as in x.NAME");
  }
  return look_up_member(group, std::nullopt).value_or(None{});
}

void clear_member_cache() { cached_members.clear(); }

}  // namespace ndc::interpreter
