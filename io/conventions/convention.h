#pragma once

#include <functional>
#include <optional>
#include <string>
#include "engine/storage/groups/group.h"

// A convention says what the numbers in a file mean, whatever the format that stores them. A format
// hands it the stored array and its attributes. --raw turns all conventions off.

namespace ndc::io {

/// Looks up the attributes of one stored array or group by name, without listing them all.
struct AttributeReader {
  std::string address;  ///< Of the array or group.

  /// Nothing if there is no such attribute. Throws if it cannot be read.
  std::function<std::optional<Member>(const std::string& name)> find;

  /// Whether it exists, even if it cannot be read.
  bool has(const std::string& name) const;

  /// Empty unless it exists and is one string.
  std::string text(const std::string& name) const;
};

AttributeReader attribute_reader(const Metadata& metadata, std::string address);

/// A group of attributes whose values are known.
GroupPtr attribute_group(const std::string& owner,
                         std::vector<std::pair<std::string, Member>> values);

/// Calls `write` with each attribute that a copy takes. One that cannot be read, or for which
/// `write` throws, is left out with a warning.
void for_each_attribute(
    const Metadata& metadata,
    const std::function<void(const std::string& name, const Member& value)>& write);

/// What a stored array means under some convention.
struct Decoded {
  Member member;

  /// Turns the Metadata of the stored array into that of `member`. Empty if they are the same.
  std::function<void(Metadata&)> amend = {};
};

}  // namespace ndc::io
