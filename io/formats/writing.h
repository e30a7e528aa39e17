#pragma once

#include <functional>
#include <string_view>

#include "io/conventions/item_encoding.h"
#include "io/formats/options.h"
#include "io/store/byte_stream.h"

// What the writers of all formats share.

namespace ndc::io {

/// Where an array goes in a container if no member is named.
inline constexpr std::string_view default_member = "data";

/// Defers filling sinks that take regions in any order, until several can be filled together.
class PendingFills {
 public:
  void add(const Item::Numbers& numbers, std::unique_ptr<Sink> sink);
  /// Only after this are all the sinks filled.
  void finish();

 private:
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::vector<std::function<void()>> writes_;
};

/// Hands an array's bytes to `emit`, in C order.
void emit_numbers(const Item::Numbers& numbers, const EmitBytes& emit);

/// Throws unless all the items can be there at once, and --chunks and --shards each suit one.
void check_together(std::span<const Item> items, const StoreOptions& options,
                    const std::string& file);

/// Writes the item's numbers in the other byte order.
Item::Numbers as_big_endian(Item::Numbers numbers);

/// The item's numbers in another dtype; both are integers, float32 or float64. Writing throws if
/// that would change one. `reason` ends that message.
Item::Numbers cast_exactly(Item::Numbers numbers, DType dtype, const std::string& address,
                           const std::string& reason);

/// Warns that a saved group lacks these members of the one at `address`, if there are any.
void warn_of_kept_members(const std::string& address, const Strings& names);

/// The error for a save into a file that exists and is in another format.
Error not_in_format(const std::string& file, std::string_view format);

/// The error for two items of one save that have the same address.
Error duplicate_member(const std::string& address);

/// The error for an append to an array that is stored as a group.
Error no_appending_to_parts(const std::string& address);

/// The error for --no-clobber.
Error already_exists(const std::string& address);

}  // namespace ndc::io
