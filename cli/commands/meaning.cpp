#include "cli/commands/meaning.h"

#include <set>

#include "engine/base/text.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/structure.h"

namespace ndc::cli {
namespace {

/// Nothing unless it is a categorical whose order decides how its values compare.
std::optional<Member> ordered_categories(const Metadata& metadata) {
  const ElementEncodingPtr encoding = element_encoding_in(metadata);
  const std::optional<Member> flag = find_attribute(metadata, "ordered");
  return encoding && flag && to_truth(value_of(*flag)) ? encoding->categories : std::nullopt;
}

}  // namespace

std::string stored_kind_name(const Member& member) {
  const ElementEncodingPtr encoding = element_encoding_in(metadata_of(member));
  return encoding && !encoding->stored_type.empty() ? encoding->stored_type : kind_name(member);
}

std::vector<MeaningDifference> attribute_differences(const Member& first, const Member& second,
                                                     bool all) {
  const std::array metadata{metadata_of(first), metadata_of(second)};
  std::set<std::string> names;
  if (units_differ(metadata[0], metadata[1]))
    names.insert(find_attribute(metadata[0], "units") ? "units" : "BUNIT");
  std::vector<MeaningDifference> found;
  if (const std::string codes = conflicting_codes(metadata[0], metadata[1]); codes == "enum") {
    found.push_back({"attribute", codes, "the enums give the same numbers other labels"});
  } else if (!codes.empty()) {
    names.insert(codes);
  }
  const std::array orders{ordered_categories(metadata[0]), ordered_categories(metadata[1])};
  if (orders[0] && orders[1] && !have_same_elements(*orders[0], *orders[1], false))
    found.push_back({"attribute", "categories", "the ordered categories differ"});
  if (calendars_differ(metadata[0], metadata[1])) names.insert("calendar");
  for (const Metadata& side : metadata) {
    const GroupPtr own = all ? without_attributes(side, side.spent_attributes).attributes : nullptr;
    for (const std::string& name : own ? own->names() : Strings()) {
      if (!agree_on_attribute(metadata[0], metadata[1], name)) names.insert(name);
    }
  }
  for (const std::string& name : names) {
    const auto spelt = [&](const Metadata& side) {
      const std::optional<Member> value = find_attribute(side, name);
      if (!value) return std::string("none");
      const std::string text = value_text(value_of(*value), {.quote = true});
      return numbers_in(*value) ? formatted("{} of {}", text, kind_name(*value)) : text;
    };
    found.push_back({"attribute", name,
                     formatted("the attribute {} differs: {} and {}", name, spelt(metadata[0]),
                               spelt(metadata[1]))});
  }
  return found;
}

std::vector<MeaningDifference> coordinate_differences(
    const Source& first, const Source& second,
    const std::function<bool(const Member&, const Member&)>& agree) {
  const std::array structures{first.structure(), second.structure()};
  std::vector<MeaningDifference> found;
  if (!structures[0] || !structures[1]) return found;
  for (std::size_t axis = 0;
       axis < std::min(structures[0]->dimensions.size(), structures[1]->dimensions.size());
       ++axis) {
    const std::string& name = structures[0]->dimensions[axis].name;
    const std::array values{structures[0]->dimensions[axis].coordinates(),
                            structures[1]->dimensions[axis].coordinates()};
    if (!values[0] || !values[1] || are_same_coordinates(*values[0], *values[1]) ||
        agree(*values[0], *values[1]))
      continue;
    const std::vector<MeaningDifference> reasons =
        attribute_differences(*values[0], *values[1], false);
    found.push_back({"coordinates", name,
                     formatted("the coordinates along '{}' differ{}", name,
                               reasons.empty() ? "" : ", as " + reasons[0].message)});
  }
  return found;
}

}  // namespace ndc::cli
