#include "engine/storage/groups/walk.h"

#include <algorithm>
#include <set>

#include "engine/base/interrupt.h"
#include "engine/storage/groups/references.h"

namespace ndc {
namespace {

constexpr std::size_t deepest_group = 200;

struct Walk {
  const std::function<void(const Visit&)>& visit;
  const std::function<bool(const std::string&)>& skips;
  WalkOrder order;
  std::vector<std::string> ancestors = {};
  std::set<std::string> entered = {};
  Index spare_repeats = 1000;

  void enter(Visit here, const Opener& open) {
    throw_if_interrupted();
    GroupPtr group;
    std::vector<std::string> names;
    try {
      const Member member = open();
      group = plain_group_in(member);
      if (group) names = names_in(*group, here.address);
      here.member = member;
    } catch (const Error& error) {
      here.failure = error;
    }
    visit(here);
    if (!group || here.failure) return;
    ancestors.push_back(group->identity());
    count_entry(ancestors.back(), std::ssize(names), here.address);
    for (const std::string& name : names) {
      const std::string path = join_member_paths(here.path, name);
      if (skips && skips(path)) continue;
      enter({path, group->address_of(name), name, ancestors.size()},
            [&] { return member_at(group, name); });
    }
    ancestors.pop_back();
  }

  /// Sixty groups that each link twice to the next have more paths than could ever be walked.
  void count_entry(const std::string& identity, Index links, const std::string& address) {
    constexpr Index repeats_for_a_link = 32;
    if (identity.empty()) return;
    spare_repeats += entered.insert(identity).second ? repeats_for_a_link * links : -1;
    if (spare_repeats >= 0) return;
    throw Error("links lead to the same groups by too many paths, such as {}", address)
        .hint("name the member that you want, as in FILE:/group/array");
  }

  std::vector<std::string> names_in(const Group& group, const std::string& address) const {
    const std::string identity = group.identity();
    if (!identity.empty() && std::count(ancestors.begin(), ancestors.end(), identity) > 0) {
      throw Error("{} is a link to a group that holds it", address)
          .because(Error::Cause::cyclic_link);
    }
    if (ancestors.size() > deepest_group) {
      throw Error("{} is more than {} groups deep, which is the limit", address, deepest_group);
    }
    Strings names = group.names();
    if (order == WalkOrder::natural) std::ranges::sort(names, is_naturally_before);
    return names;
  }
};

std::vector<Visit> candidates_in(const GroupPtr& group, bool counts_text) {
  std::vector<Visit> arrays;
  std::vector<Visit> texts;
  std::vector<Visit> scales;
  std::set<std::string> described_by;
  walk(group, [&](const Visit& visit) {
    if (!visit.member) {
      if (!visit.is_dead_end()) arrays.push_back(visit);
    } else if (!plain_group_in(*visit.member)) {
      const bool is_text = !counts_text && text_in(*visit.member);
      const Metadata metadata = metadata_of(*visit.member);
      (metadata.is_dimension_scale ? scales : is_text ? texts : arrays).push_back(visit);
      for (const Reference& reference : references_in(metadata)) {
        if (reference.name != visit.name)
          described_by.insert(join_member_paths(parent_member_path(visit.path), reference.name));
      }
    }
  });
  const auto is_coordinate = [&](const Visit& visit) { return described_by.contains(visit.path); };
  if (!std::ranges::all_of(arrays, is_coordinate)) {
    std::erase_if(arrays, is_coordinate);
  }
  return !arrays.empty() ? arrays : !texts.empty() ? texts : scales;
}

}  // namespace

void walk(const Member& start, const std::function<void(const Visit&)>& visit,
          const std::function<bool(const std::string&)>& skips, WalkOrder order) {
  Walk{visit, skips, order}.enter({"", address_of(start)}, [&] { return start; });
}

Member only_array(const GroupPtr& group) {
  // As AnnData stores it, and --raw shows it. Its codes could be mistaken for the group's only
  // array.
  if (group->names() == Strings{"categories", "codes"}) {
    throw Error("{} holds the parts of a categorical, not an array", group->address())
        .hint("for its values write g.categories[g.codes]; a code of -1 means that there is none");
  }
  const std::vector<Visit> candidates = candidates_in(group, false);
  if (candidates.empty()) throw Error("{} holds no array", group->address());
  if (candidates.size() == 1) {
    if (candidates[0].failure) throw Error(*candidates[0].failure);
    return *candidates[0].member;
  }
  std::vector<std::string> paths(candidates.size());
  std::transform(candidates.begin(), candidates.end(), paths.begin(), std::mem_fn(&Visit::path));
  throw Error("{} holds {} arrays: {}", group->address(), paths.size(), some_names(paths))
      .hint("name one in the address, as in FILE:/group/array, or write x.NAME");
}

std::optional<Member> find_only_array(const GroupPtr& group) {
  const std::vector<Visit> candidates = candidates_in(group, true);
  return candidates.size() == 1 ? candidates[0].member : std::nullopt;
}

}  // namespace ndc
