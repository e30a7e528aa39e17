#include "io/conventions/convention.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::io {

bool AttributeReader::has(const std::string& name) const {
  try {
    return find(name).has_value();
  } catch (const Error&) {
    return true;
  }
}

std::string AttributeReader::text(const std::string& name) const {
  try {
    return lone_string(find(name));
  } catch (const Error&) {
    return "";  // Whatever it is, it is not text.
  }
}

AttributeReader attribute_reader(const Metadata& metadata, std::string address) {
  return {std::move(address), [attributes = metadata.attributes](const std::string& name) {
            return attributes ? attributes->find(name) : std::nullopt;
          }};
}

GroupPtr attribute_group(const std::string& owner,
                         std::vector<std::pair<std::string, Member>> values) {
  Listing listing{"the attributes of " + owner};
  for (auto& entry : values)
    listing.members.emplace_back(std::move(entry.first),
                                 [value = std::move(entry.second)] { return value; });
  return listed_group(std::move(listing));
}

void for_each_attribute(const Metadata& metadata,
                        const std::function<void(const std::string&, const Member&)>& write) {
  for (const std::string& name : attribute_names(metadata)) {
    if (std::ranges::count(metadata.spent_attributes, name) > 0) continue;
    try {
      write(name, metadata.attributes->find(name).value());
    } catch (const Error& error) {
      warn(Error("{}, so it is not copied", error.what()));
    }
  }
}

}  // namespace ndc::io
