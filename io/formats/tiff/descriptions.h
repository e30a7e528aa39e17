#pragma once

#include <array>

#include "io/formats/json.h"

// Writes the ImageDescription of ImageJ, OME or tifffile. series.h reads them.

namespace ndc::io::tiff {

/// ImageJ's and OME's names for ndc's attributes. The three lengths come first.
struct Synonym {
  const char* attribute;
  const char* imagej;
  const char* ome;
};
inline constexpr std::array synonyms = std::to_array<Synonym>({
    {"pixel_size_x", "", "PhysicalSizeX"},
    {"pixel_size_y", "", "PhysicalSizeY"},
    {"pixel_size_z", "spacing", "PhysicalSizeZ"},
    {"frame_interval", "finterval", "TimeIncrement"},
    {"pixel_unit", "unit", "PhysicalSizeXUnit"},
    {"frame_interval_unit", "tunit", "TimeIncrementUnit"},
});

/// ImageJ's settings that are attributes of the same name: how it shows the image, where its origin
/// is, and the function that calibrates its values.
inline constexpr std::string_view imagej_plain_keys =
    "mode loop fps min max xorigin yorigin zorigin yunit cf c0 c1 c2 c3 c4 vunit zeroclip";

/// Whether the XML has parts that description_for() could not write again.
bool says_more_than_attributes(const std::string& ome_xml);

/// The description that gives an array back. A copy of ImageJ's or OME's stays one if it can, and
/// `is_ome` asks for the latter.
std::string description_for(const ArrayType& type, const std::string& axes, const Json& attributes,
                            bool is_ome);

}  // namespace ndc::io::tiff
