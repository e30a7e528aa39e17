#include "engine/library/pictures/colormaps.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/error.h"

namespace ndc::library {
namespace {

// Evenly spaced colours, between which a map is linear. These are within 2 in 255 of matplotlib's.
// Viridis and magma are by Nathaniel Smith, Stefan van der Walt and Eric Firing, RdBu is from
// Cynthia Brewer's ColorBrewer, and coolwarm is by Kenneth Moreland.
using Stops = std::vector<std::uint32_t>;

const std::map<std::string, Stops>& colormap_stops() {
  static const std::map<std::string, Stops> stops{
      {"viridis",
       {0x440154, 0x470d60, 0x48186a, 0x482374, 0x472d7b, 0x453681, 0x424086, 0x3f4989, 0x3b528b,
        0x375a8d, 0x33638d, 0x2f6a8e, 0x2c728e, 0x297a8e, 0x26818e, 0x23898e, 0x21908c, 0x1f988b,
        0x1f9f88, 0x21a685, 0x28ae80, 0x31b57b, 0x3ebc74, 0x4cc26c, 0x5dc963, 0x6ece58, 0x82d34c,
        0x96d83f, 0xabdc32, 0xc0df24, 0xd5e21a, 0xeae51a, 0xfde725}},
      {"magma",
       {0x000004, 0x030311, 0x0a0822, 0x130d33, 0x1d1146, 0x28115a, 0x36106a, 0x430f76, 0x50127c,
        0x5d177f, 0x691c81, 0x762181, 0x822681, 0x8f2a81, 0x9c2e7f, 0xa9327d, 0xb63779, 0xc33b75,
        0xcf4170, 0xdb486a, 0xe65163, 0xee5c5e, 0xf5695c, 0xf9785d, 0xfb8761, 0xfd9668, 0xfea571,
        0xfeb47b, 0xfec387, 0xfed194, 0xfde0a2, 0xfceeb0, 0xfcfdbf}},
      {"RdBu",
       {0x67001f, 0xb2182b, 0xd6604d, 0xf4a582, 0xfddbc7, 0xf7f7f7, 0xd1e5f0, 0x92c5de, 0x4393c3,
        0x2166ac, 0x053061}},
      {"coolwarm",
       {0x3b4cc0, 0x445acc, 0x4d68d7, 0x5775e1, 0x6282ea, 0x6c8ef1, 0x779af7, 0x82a5fb, 0x8db0fe,
        0x98b9ff, 0xa3c2ff, 0xaec9fd, 0xb8d0f9, 0xc2d5f4, 0xccd9ee, 0xd5dbe6, 0xdddddd, 0xe5d8d1,
        0xecd3c5, 0xf1ccb9, 0xf5c4ad, 0xf7bba0, 0xf7b194, 0xf7a687, 0xf49a7b, 0xf18d6f, 0xec7f63,
        0xe57058, 0xde604d, 0xd55042, 0xcb3e38, 0xc0282f, 0xb40426}},
      {"gray", {0x000000, 0xffffff}},
      {"grey", {0x000000, 0xffffff}},
  };
  return stops;
}

}  // namespace

Colormap::Colormap(std::string_view name) : is_reversed_(name.ends_with("_r")) {
  const auto found =
      colormap_stops().find(std::string(name.substr(0, name.size() - (is_reversed_ ? 2 : 0))));
  if (found == colormap_stops().end()) {
    std::vector<std::string> names;
    for (const auto& entry : colormap_stops()) names.push_back(entry.first);
    throw Error("there is no colour map '{}'", name)
        .hint("there are {}, and each reversed, as in viridis_r", joined(names));
  }
  stops_ = found->second;
}

Rgb Colormap::operator()(double fraction) const {
  const double place =
      (is_reversed_ ? 1 - fraction : fraction) * static_cast<double>(stops_.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), stops_.size() - 2);
  const auto channel = [&](int shift) {
    const double level = std::lerp(stops_[stop] >> shift & 0xff, stops_[stop + 1] >> shift & 0xff,
                                   place - static_cast<double>(stop));
    return static_cast<std::uint8_t>(std::lround(level));
  };
  return {channel(16), channel(8), channel(0)};
}

Rgb Colormap::gap_colour() const {
  // On a grey map, a grey gap would pass for data.
  const Rgb low = (*this)(0.25);
  return low[0] == low[1] && low[1] == low[2] ? Rgb{135, 175, 215} : Rgb{168, 168, 168};
}

}  // namespace ndc::library
