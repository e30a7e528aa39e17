#pragma once

#include <set>

#include "io/conventions/item_encoding.h"

namespace ndc::io {

/// How many rows an item adds to `old`: its own, or one if it has the shape of a row. Throws unless
/// its kind, dtype and shape fit.
Index rows_added(const Member& old, const Item& item);

/// Throws if the new rows have other `units` or another `calendar`.
void require_same_quantity(const Metadata& old, const Metadata& added, const std::string& address);

/// The 1-D `coordinates` from position `first` on, in memory, with the dtype of `model`. Throws if
/// that would change one.
Member coordinates_like(const Member& model, const Member& coordinates, Index first);

/// Writes the item's numbers into a sink for the longer array, after the rows of `old_shape`.
void fill_after(const Shape& old_shape, const Item::Numbers& numbers, Sink& sink);

/// The dimensions of `old` once the item's rows follow its own, with the coordinates of both if
/// they have them. Throws if the two have other names. Null if `old` has none.
StructurePtr appended_dimensions(const Member& old, const Item& item);

/// The rows of `old`, and then the item's. It keeps the metadata of `old` that is still true.
Item appended(const Member& old, const Item& item);

/// The item's rows, encoded as `target` is stored. `target` is the array as it reads. Throws if
/// that would round them.
Item stored_like(const Member& target, Item item);

/// The dimensions that come after the first in some item, and so do not grow in an append.
std::set<std::string> later_dimensions(std::span<const Item> items);

/// For an item that gets no rows: throws unless it is what `old` holds, whole or as its only row.
void require_repeated(const Item& item, const Member& old);

/// Throws if the coordinates at `path` have bounds that the items lack. Gaps among the bounds of
/// times make xarray refuse the file.
void require_new_bounds(const std::string& path, const Member& coordinates,
                        std::span<const Item> items,
                        const std::function<bool(const std::string&)>& exists);

}  // namespace ndc::io
