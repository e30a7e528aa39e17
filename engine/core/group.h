#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/source.h"

namespace ndc {

class Group;
using GroupPtr = std::shared_ptr<const Group>;

/// What an address leads to.
using Member = std::variant<SourcePtr, GroupPtr>;

/// Named arrays and further groups, as in a container file.
class Group {
 public:
  virtual ~Group() = default;

  virtual std::string address() const = 0;

  std::string address_of(const std::string& member_name) const;

  /// The direct members, sorted.
  virtual std::vector<std::string> names() const = 0;

  /// The relative paths of the arrays at any depth, dimension scales aside.
  virtual std::vector<std::string> array_paths() const = 0;

  /// The direct member of that name, if there is one. Throws if it cannot be read.
  virtual std::optional<Member> find(const std::string& name) const = 0;
};

/// The parts of a path between slashes, without empty ones and ".".
std::vector<std::string> split_member_path(const std::string& path);

/// Follows `path` from `start`. A missing member is an Error that suggests the nearest name.
Member member_at(const Member& start, const std::string& path);

/// The array that a group stands for: its only one. Otherwise throws, listing the choices.
SourcePtr only_array(const GroupPtr& group);

}  // namespace ndc
