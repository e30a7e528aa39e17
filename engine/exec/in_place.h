#pragma once

#include "engine/graph/node.h"

// The steps of a loop that reuse the last step's storage.

namespace ndc::exec {

/// The storage of an array that nothing else has, and that may so be changed. Otherwise null.
std::shared_ptr<StoredArray> own_storage(const NodePtr& array);

/// Whether the patch is computed from its base, and costs about as much as copying that.
bool is_large_patch_from_base(const Node& patched);

/// Writes the patch into its base if nothing else has that. A small one may otherwise stay lazy.
void apply_patch(const NodePtr& patched);

/// Materialises rows that are joined to the end of an array in memory, in time that over many steps
/// follows only their number. False for any other node.
bool grow_in_place(const NodePtr& joined);

}  // namespace ndc::exec
