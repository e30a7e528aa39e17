#pragma once

#include "engine/base/error.h"
#include "engine/storage/groups/group.h"

namespace ndc {

/// One name that a walk meets.
struct Visit {
  std::string path;  ///< From where the walk began, for which it is empty.
  std::string address;
  std::string name = {};
  std::size_t depth = 0;
  std::optional<Member> member = {};
  std::optional<Error> failure = {};  ///< Why there is no member.

  /// A link to nothing, or to a group that holds it. There is no data behind either.
  bool is_dead_end() const {
    return failure && (failure->cause() == Error::Cause::dangling_link || is_cycle());
  }
  bool is_cycle() const { return failure && failure->cause() == Error::Cause::cyclic_link; }
};

enum class WalkOrder : std::uint8_t { as_stored, natural };

/// Visits `start` and all below it, each group before its members. It does not enter tables, and
/// goes on past what cannot be read. `skips` is asked about each path before it is opened.
void walk(const Member& start, const std::function<void(const Visit&)>& visit,
          const std::function<bool(const std::string&)>& skips = {},
          WalkOrder order = WalkOrder::as_stored);

/// The array or table that a group stands for: its only one at any depth. Dimension scales and
/// other coordinates do not count, nor does text beside numbers. Otherwise throws, listing the
/// choices.
Member only_array(const GroupPtr& group);

/// As only_array(), for uses that must drop nothing: here text counts too. It does not throw.
std::optional<Member> find_only_array(const GroupPtr& group);

}  // namespace ndc
