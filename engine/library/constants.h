#pragma once

#include "engine/interpreter/calls/registry.h"

namespace ndc::library {

/// The numbers, dtypes, classes and namespaces that have built-in names.
const Constants& constants();

std::span<const Package> packages();

}  // namespace ndc::library
