#pragma once

#include "engine/library/pictures/colormaps.h"

namespace ndc::cli {

using library::Rgb;

/// They show on dark and on light backgrounds.
inline constexpr std::array<Rgb, 8> series_colours{{{40, 130, 220},
                                                    {240, 130, 20},
                                                    {50, 165, 70},
                                                    {220, 60, 60},
                                                    {160, 110, 220},
                                                    {20, 175, 185},
                                                    {225, 110, 180},
                                                    {140, 140, 140}}};

}  // namespace ndc::cli
