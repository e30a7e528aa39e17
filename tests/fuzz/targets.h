#pragma once

#include <span>
#include <string_view>

namespace ndc::testing {

/// Feeds any bytes to one of ndc's parsers, and uses what comes out. Bad input must end in an
/// Error, which it lets through. It writes no files that have a name.
struct FuzzTarget {
  std::string_view name;  ///< Also of its folder in tests/fuzz/inputs.
  void (*run)(std::string_view bytes);
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace ndc::testing
