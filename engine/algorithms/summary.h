#pragma once

#include <optional>

#include "engine/ops/scalars.h"
#include "engine/storage/source.h"

namespace ndc::algorithms {

/// An array in a few numbers. Those that are optional describe its finite elements, and are missing
/// if it has none. Complex numbers have no least and greatest.
struct Summary {
  Index nans = 0;
  Index infinities = 0;
  std::optional<Number> least = {};
  std::optional<Number> greatest = {};
  std::optional<Number> mean = {};
  std::optional<Number> deviation = {};
};

/// Of the source's elements, which it reads once, and of so many more zeros.
Summary summarize(const SourcePtr& source, Index zeros = 0);

}  // namespace ndc::algorithms
