#pragma once

#include <algorithm>
#include <map>

#include "engine/storage/groups/attributes.h"

namespace ndc {

/// Reads and changes the attributes of one array.
class AttributeEditor {
 public:
  explicit AttributeEditor(Metadata metadata)
      : before_(std::move(metadata)), names_(attribute_names(before_)) {}

  const Strings& names() const { return names_; }
  bool has(const std::string& name) const { return std::ranges::count(names_, name) > 0; }
  std::string text(const std::string& name) const {
    return lone_string(find_attribute(before_, name));
  }
  std::vector<double> numbers(const std::string& name) const {
    return numbers_of_attribute(before_, name);
  }
  double number(const std::string& name, double otherwise) const {
    return numbers(name).size() == 1 ? numbers(name)[0] : otherwise;
  }

  void set(const std::string& name, const Member& value) { changed_[name] = value; }
  void set(const std::string& name, const std::vector<double>& values) {
    set(name, float_attribute(values));
  }
  void scale(const std::string& name, double factor, double otherwise = 1) {
    if (factor != 1) set(name, std::vector{number(name, otherwise) * factor + 0.0});
  }

  bool is_list(const std::string& name) const {
    return has(name) && !shape_of(find_attribute(before_, name).value()).empty();
  }

  /// Keeps those of a list of strings that lie in the slice, whose step may be negative.
  void select(const std::string& name, const Interval& slice) {
    const SourcePtr text = has(name) ? text_in(find_attribute(before_, name).value()) : nullptr;
    if (!text) return;
    const Strings all = read_strings(*text, 0, text->type().size());
    Strings kept;
    for (Index index = slice.start; std::ssize(kept) < slice.count; index += slice.step)
      kept.push_back(index >= 0 && index < std::ssize(all) ? all[index] : "");
    set(name, with_metadata(text_in_memory(name, {slice.count}, std::move(kept)),
                            [metadata = text->metadata()] { return metadata; }));
  }

  template <class Test>
  void drop(const Test& test, std::string what = {}) {
    std::ranges::copy_if(names_, std::back_inserter(dropped_), test);
    if (!what.empty()) before_.dropped_coordinates = std::move(what);
  }

  /// The attributes keep their order.
  Metadata result() {
    if (changed_.empty()) return without_attributes(before_, dropped_);
    Listing listing = listing_of(before_.attributes);
    for (const auto& entry : changed_) {
      auto place =
          std::ranges::find(listing.members, entry.first, &std::pair<std::string, Opener>::first);
      if (place == listing.members.end())
        place = listing.members.emplace(place, entry.first, nullptr);
      place->second = [value = entry.second] { return value; };
    }
    before_.attributes = listed_group(std::move(listing));
    return without_attributes(before_, dropped_);
  }

 private:
  Metadata before_;
  Strings names_;
  std::map<std::string, Member> changed_;
  Strings dropped_;
};

}  // namespace ndc
