#pragma once

#include "engine/interpreter/calls/array_kind.h"

// Where a function puts the axes of its arrays, found by calling it on small ones without elements
// of their own. So no kind repeats how `moveaxis` or `dstack` reads its arguments.

namespace ndc {

/// What a kind makes of each argument before it is used, such as numbers of the names of axes.
using Prepare = std::function<Value(const Argument&)>;

/// For `permute` and `squeeze`. Nothing if there are several results.
std::optional<Selection> rearrangement(const Request& request, const Prepare& prepare);

/// For `join`.
struct Joining {
  std::vector<int>
      sources;   ///< For each axis of the result, that of the parts, or -1 for a new one.
  int axis = 0;  ///< Of the result, along which they are joined.
};

/// For parts of `ndim` axes. Nothing if they are flattened first.
std::optional<Joining> joining(const Request& request, int ndim, const Prepare& prepare);

/// The arrays that `join` joins. They may be the rows of one.
std::vector<Value> parts_to_join(const Request& request);

/// The same call on other parts.
Value joined_instead(const Request& request, const std::vector<Value>& parts,
                     const Prepare& prepare);

}  // namespace ndc
