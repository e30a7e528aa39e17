#pragma once

#include <functional>
#include <string_view>

#include "engine/base/error.h"
#include "engine/storage/file.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/item.h"

namespace ndc {

/// Takes the next bytes of a stream.
using EmitBytes = std::function<void(std::string_view)>;

/// Where an array goes in a container if no member is named.
inline constexpr std::string_view default_member = "data";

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
