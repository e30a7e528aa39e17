#pragma once

#include "engine/storage/groups/structure.h"

// For formats that keep a sparse array as the members of a group. `address` is that of the array.

namespace ndc::io {

/// Throws unless the group has such a member, and it is an array of numbers.
SourcePtr sparse_part(const Group& group, const std::string& name, const std::string& address);

/// Throws unless it is a short 1-D array of integers.
Shape read_lengths(const std::optional<Member>& lengths, const std::string& address);

/// A 1-D array of int64.
SourcePtr lengths_source(const Shape& shape);

/// "sparse CSR, 5 values", for Metadata.
std::string stored_as_sparse(std::string scheme, Index values);

}  // namespace ndc::io
