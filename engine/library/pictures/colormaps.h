#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace ndc::library {

using Rgb = std::array<std::uint8_t, 3>;

/// One of matplotlib's colour maps.
class Colormap {
 public:
  /// `_r` after a name reverses it. Throws if there is none such.
  explicit Colormap(std::string_view name);

  /// `fraction` is from 0 to 1.
  Rgb operator()(double fraction) const;

  /// For gaps. It is nowhere on the map.
  Rgb gap_colour() const;

 private:
  std::span<const std::uint32_t> stops_;
  bool is_reversed_;
};

}  // namespace ndc::library
