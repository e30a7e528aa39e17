#pragma once

#include <functional>

#include "engine/storage/groups/structure.h"

namespace ndc {

/// Writes all the elements of an array.
using Fill = std::function<void(Sink&)>;

/// Queues an array to be written to the sink, and returns a function that writes it. That function
/// also writes all the other arrays of the save that are queued by then, so that they share passes.
using QueueFill = std::function<std::function<void()>(Sink&)>;

/// One thing to save: an array of numbers, text, a table, or a group without its members.
struct Item {
  struct Numbers {
    ArrayType type;
    Fill fill;
    QueueFill queue_fill = {};  ///< If set, it may be used in place of `fill`.
  };

  std::string path;  ///< In a container. It has no slash at either end, and is empty for the root.
  std::optional<Numbers> numbers = {};
  std::optional<Member> records = {};  ///< Text or a table.
  Metadata metadata = {};
  StructurePtr structure =
      nullptr;  ///< A format that holds sparse arrays takes their parts from here.

  /// Whether the numbers are already those that the metadata's element encoding would store.
  bool is_encoded = false;

  /// Set for another name of the item at that path. It has nothing else but its metadata's `link`.
  std::optional<std::string> link_target = {};

  /// Whether its path starts at the group that holds what the save names, and not at that itself.
  bool is_beside = false;

  /// In an append: whether it does not lie along the axis that grows.
  bool is_fixed = false;

  bool is_group() const { return !numbers && !records && !link_target; }
  Shape shape() const {
    return numbers ? numbers->type.shape : records ? shape_of(*records) : Shape();
  }
};

}  // namespace ndc
