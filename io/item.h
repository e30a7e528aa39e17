#pragma once

#include <functional>
#include <string_view>

#include "engine/base/error.h"
#include "engine/storage/file.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/structure.h"

namespace ndc {

/// Writes all the elements of an array.
using Fill = std::function<void(Sink&)>;

/// Names the sink for an array, and gives what writes it. That also writes all other arrays of the
/// save whose sinks have been named by then, so that they can share passes.
using Enlist = std::function<std::function<void()>(Sink&)>;

/// Takes the next bytes of a stream.
using EmitBytes = std::function<void(std::string_view)>;

/// Where an array goes in a container if no member is named.
inline constexpr std::string_view default_member = "data";

/// One thing to save: an array of numbers, text, a table, or a group without its members.
struct Item {
  struct Numbers {
    ArrayType type;
    Fill fill;
    Enlist enlist = {};  ///< If set, it may be used in place of `fill`.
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

  bool is_group() const { return !numbers && !records && !link_target; }
  Shape shape() const {
    return numbers ? numbers->type.shape : records ? shape_of(*records) : Shape();
  }
};

/// Puts off filling sinks that take regions in any order, until several can be filled together.
class PendingFills {
 public:
  void add(const Item::Numbers& numbers, std::unique_ptr<Sink> sink);
  /// Only after this are all the sinks filled.
  void finish();

 private:
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::vector<std::function<void()>> writes_;
};

/// For an array or text that is there to be read, with its metadata.
Item item_copying(const Member& member, std::string path);

/// The item with the numbers that its element encoding stores, if it has one.
Item encoded(Item item);

/// The item with that encoding in place of its own.
Item with_element_encoding(Item item, ElementEncoding elements);

/// Hands an array's bytes to `emit`, in C order.
void emit_numbers(const Item::Numbers& numbers, const EmitBytes& emit);

/// Writes what it is given to a file, from `offset` on.
EmitBytes writing_to(const FilePtr& file, Index offset);

/// Tells that a saved group lacks these members of the one at `address`, if there are any.
void warn_of_kept_members(const std::string& address, const Strings& names);

/// The answer to --no-clobber.
Error already_exists(const std::string& address);

}  // namespace ndc
