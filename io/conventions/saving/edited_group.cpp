#include "io/conventions/saving/edited_group.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/storage/groups/attributes.h"

namespace ndc::io {
namespace {

/// The entries at or below `name`, by their paths from there.
template <class Value>
std::map<std::string, Value> below(const std::map<std::string, Value>& all,
                                   const std::string& name) {
  std::map<std::string, Value> found;
  if (const auto own = all.find(name); own != all.end()) found[""] = own->second;
  const std::string prefix = name + "/";
  for (auto entry = all.lower_bound(prefix); entry != all.end() && entry->first.starts_with(prefix);
       ++entry) {
    found[entry->first.substr(prefix.size())] = entry->second;
  }
  return found;
}

class EditedGroup final : public Group {
 public:
  EditedGroup(std::string address, GroupPtr original, SavedMembers saved)
      : address_(std::move(address)),
        original_(saved.cleared.contains("") ? nullptr : std::move(original)),
        saved_(std::move(saved)) {}

  std::string address() const override { return address_; }

  std::vector<std::string> names() const override {
    const std::vector<std::string> before =
        original_ ? original_->names() : std::vector<std::string>();
    std::set<std::string> all(before.begin(), before.end());
    for (const std::string& path : saved_.cleared) all.erase(path);
    for (const auto& entry : saved_.arrays)
      all.insert(entry.first.substr(0, entry.first.find('/')));
    for (const auto& entry : saved_.groups)
      all.insert(entry.first.substr(0, entry.first.find('/')));
    all.erase("");
    return {all.begin(), all.end()};
  }

  std::optional<Member> find(const std::string& name) const override {
    if (name.empty() || name.find('/') != std::string::npos) return std::nullopt;
    if (const auto array = saved_.arrays.find(name); array != saved_.arrays.end())
      return array->second();
    SavedMembers inner{below(saved_.arrays, name), below(saved_.groups, name)};
    for (const std::string& path : saved_.cleared) {
      if (path.starts_with(name + "/")) inner.cleared.insert(path.substr(name.size() + 1));
    }
    std::optional<Member> before =
        original_ && !saved_.cleared.contains(name) ? original_->find(name) : std::nullopt;
    if (inner.arrays.empty() && inner.groups.empty() && (!before || inner.cleared.empty()))
      return before;
    return edited_group(address_of(name),
                        !before                   ? nullptr
                        : plain_group_in(*before) ? plain_group_in(*before)
                                                  : metadata_of(*before).parts,
                        std::move(inner));
  }

  Metadata metadata() const override {
    Metadata metadata = original_ ? original_->metadata() : Metadata();
    const auto own = saved_.groups.find("");
    metadata.link = {};
    return own == saved_.groups.end() ? metadata
                                      : merged_attributes(std::move(metadata), own->second);
  }

  std::string identity() const override { return original_ ? original_->identity() : ""; }

 private:
  std::string address_;
  GroupPtr original_;
  SavedMembers saved_;
};

}  // namespace

GroupPtr edited_group(std::string address, GroupPtr original, SavedMembers saved) {
  return std::make_shared<EditedGroup>(std::move(address), std::move(original), std::move(saved));
}

}  // namespace ndc::io
