#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace ndc::cli {

using Rgb = std::array<std::uint8_t, 3>;

/// It is nowhere on the scale.
inline constexpr Rgb nan_colour{255, 0, 0};

/// They show on dark and on light backgrounds.
inline constexpr std::array<Rgb, 8> series_colours{{{40, 130, 220},
                                                    {240, 130, 20},
                                                    {50, 165, 70},
                                                    {220, 60, 60},
                                                    {160, 110, 220},
                                                    {20, 175, 185},
                                                    {225, 110, 180},
                                                    {140, 140, 140}}};

/// From 0 to 1 it grows steadily lighter, through blue and green to yellow. With so little red at
/// first, it does so in 256 colours too.
inline Rgb scale_colour(double share) {
  constexpr std::array<Rgb, 5> stops{
      {{20, 10, 85}, {15, 80, 160}, {20, 150, 145}, {100, 200, 95}, {250, 232, 40}}};
  const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Rgb colour{};
  for (std::size_t channel = 0; channel < colour.size(); ++channel) {
    colour[channel] = static_cast<std::uint8_t>(std::lround(std::lerp(
        stops[stop][channel], stops[stop + 1][channel], place - static_cast<double>(stop))));
  }
  return colour;
}

}  // namespace ndc::cli
