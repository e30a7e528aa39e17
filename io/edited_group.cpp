#include "io/edited_group.h"

#include <set>
#include <utility>

namespace ndc {
namespace {

class EditedGroup final : public Group {
 public:
  EditedGroup(std::string address, GroupPtr original, std::map<std::string, SourcePtr> saved)
      : address_(std::move(address)), original_(std::move(original)), saved_(std::move(saved)) {}

  std::string address() const override { return address_; }

  std::vector<std::string> names() const override {
    std::set<std::string> all = from_original(&Group::names);
    for (const auto& entry : saved_) all.insert(entry.first.substr(0, entry.first.find('/')));
    return {all.begin(), all.end()};
  }

  std::vector<std::string> array_paths() const override {
    std::set<std::string> all = from_original(&Group::array_paths);
    for (const auto& entry : saved_) all.insert(entry.first);
    return {all.begin(), all.end()};
  }

  std::optional<Member> find(const std::string& name) const override {
    if (const auto array = saved_.find(name); array != saved_.end()) return array->second;
    const std::string prefix = name + "/";
    std::map<std::string, SourcePtr> below;
    for (auto entry = saved_.lower_bound(prefix);
         entry != saved_.end() && entry->first.starts_with(prefix); ++entry) {
      below[entry->first.substr(prefix.size())] = entry->second;
    }
    std::optional<Member> before = original_ ? original_->find(name) : std::nullopt;
    if (below.empty()) return before;
    const GroupPtr* group = before ? std::get_if<GroupPtr>(&*before) : nullptr;
    return edited_group(address_of(name), group != nullptr ? *group : nullptr, std::move(below));
  }

 private:
  std::set<std::string> from_original(std::vector<std::string> (Group::*list)() const) const {
    if (!original_) return {};
    const std::vector<std::string> items = (*original_.*list)();
    return {items.begin(), items.end()};
  }

  std::string address_;
  GroupPtr original_;
  std::map<std::string, SourcePtr> saved_;
};

}  // namespace

GroupPtr edited_group(std::string address, GroupPtr original,
                      std::map<std::string, SourcePtr> saved) {
  return std::make_shared<EditedGroup>(std::move(address), std::move(original), std::move(saved));
}

}  // namespace ndc
