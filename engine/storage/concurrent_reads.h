#pragma once

#include <functional>

#include "engine/types/shape.h"

namespace ndc {

/// Calls `read(first, some)` for runs that cover `count` pieces, on several threads if any are
/// idle. A tile of a remote array, such as one pixel's series, can take hundreds of requests, which
/// would otherwise wait for each other. A call of `read` needs `bytes_each` of memory, and no lock
/// that the caller holds.
void read_concurrently(Index count, Index bytes_each,
                       const std::function<void(Index, Index)>& read);

}  // namespace ndc
