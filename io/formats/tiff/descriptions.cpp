#include "io/formats/tiff/descriptions.h"

#include <algorithm>
#include <map>

#include "engine/base/error.h"
#include "io/store/xml.h"

namespace ndc::io::tiff {
namespace {

std::string plain_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : document_text(value);
}

/// Whether the letters are some of `all`, and with `in_order` in its order.
bool are_among(const std::string& letters, std::string all, bool in_order) {
  return std::ranges::all_of(letters, [&](char letter) {
    const std::size_t found = all.find(letter);
    if (found != all.npos) all.erase(in_order ? 0 : found, in_order ? found + 1 : 1);
    return found != all.npos;
  });
}

std::string imagej_description(const std::map<char, Index>& lengths, const Json& attributes) {
  const auto length = [&](char letter) {
    return lengths.contains(letter) ? lengths.at(letter) : 1;
  };
  std::string text = formatted("ImageJ={}\nimages={}\n", one_line(plain_text(attributes["ImageJ"])),
                               length('T') * length('Z') * length('C') * length('I'));
  for (const auto& [letter, name] :
       {std::pair('C', "channels"), {'Z', "slices"}, {'T', "frames"}}) {
    if (length(letter) > 1) text += formatted("{}={}\n", name, length(letter));
  }
  if (!lengths.contains('I')) text += "hyperstack=true\n";
  const auto add = [&](std::string_view key, const Json& value) {
    if (!value.is_null() && !key.empty())
      text += formatted("{}={}\n", key, value == "µm" ? "\\u00B5m" : one_line(plain_text(value)));
  };
  for (const Synonym& synonym : synonyms) add(synonym.imagej, field(attributes, synonym.attribute));
  for (const std::string_view key : split_text(imagej_plain_keys))
    add(key, field(attributes, std::string(key)));
  return text;
}

std::string ome_description(const std::string& type, const std::string& leading,
                            std::map<char, Index> lengths, const Json& attributes) {
  std::string order = "XY" + std::string(leading.rbegin(), leading.rend());
  for (const char letter : std::string_view("ZCTS")) {
    if (lengths.emplace(letter, 1).second && letter != 'S') order += letter;
  }
  std::string pixels = formatted(R"(ID="Pixels:0" DimensionOrder="{}" Type="{}")", order, type);
  for (const char letter : order)
    pixels +=
        formatted(R"( Size{}="{}")", letter, lengths[letter] * (letter == 'C' ? lengths['S'] : 1));
  const auto add = [&](std::string_view name, const Json& value) {
    if (!value.is_null()) pixels += formatted(R"( {}="{}")", name, xml_escaped(plain_text(value)));
  };
  const Json& given = field(attributes, "pixel_unit");
  const Json unit = given == "um" || given == "micron" ? "µm" : given == "inch" ? "in" : given;
  for (const Synonym& synonym : synonyms) {
    const std::string_view name = synonym.ome;
    if (name != "PhysicalSizeXUnit") add(name, field(attributes, synonym.attribute));
    if (name.starts_with("PhysicalSize") && !name.ends_with("Unit") &&
        attributes.contains(synonym.attribute))
      add(formatted("{}Unit", name), unit);
  }
  std::string channels;
  const Json& names = field(attributes, "channel_names");
  for (Index channel = 0; channel < lengths['C']; ++channel) {
    const std::string name =
        names.is_array() && channel < std::ssize(names)
            ? formatted(R"( Name="{}")", xml_escaped(plain_text(names[channel])))
            : "";
    channels += formatted(R"(<Channel ID="Channel:0:{}"{} SamplesPerPixel="{}"/>)", channel, name,
                          lengths['S']);
  }
  return formatted(
      R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
      R"(<Image ID="Image:0"><Pixels {}>{}<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>)",
      pixels, channels, lengths['Z'] * lengths['C'] * lengths['T']);
}

/// Empty if OME has none.
std::string ome_type_of(DType dtype) {
  if (is_integer(dtype) && itemsize(dtype) < 8) return name_of(dtype);
  return dtype == DType::boolean      ? "bit"
         : dtype == DType::float32    ? "float"
         : dtype == DType::float64    ? "double"
         : dtype == DType::complex64  ? "complex"
         : dtype == DType::complex128 ? "double-complex"
                                      : "";
}

}  // namespace

bool says_more_than_attributes(const std::string& ome_xml) {
  return std::ranges::any_of(split_text(ome_xml, "<"), [](std::string_view tag) {
    const std::string_view name = tag.substr(0, tag.find_first_of(" \t\r\n/>"));
    return !name.empty() &&
           !is_among(name, "?xml !-- OME Image Pixels Channel LightPath TiffData UUID");
  });
}

std::string description_for(const ArrayType& type, const std::string& axes, const Json& attributes,
                            bool is_ome) {
  const std::size_t page_axes = axes.ends_with("YXS") || axes.ends_with("SYX") ? 3 : 2;
  const bool has_image = page_axes == 3 || axes.ends_with("YX");
  std::string leading = has_image ? axes.substr(0, axes.size() - page_axes) : "";
  const auto lengths_by = [&](const std::string& letters) {
    std::map<char, Index> lengths;
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      lengths[axis < letters.size() ? letters[axis] : axes[axis]] = type.shape[axis];
    return lengths;
  };
  // Readers of ImageJ's and OME's descriptions leave out an axis of length 1.
  const bool keeps_shape = has_image && std::ranges::count(type.shape, 1) == 0;
  const std::string ome_type = ome_type_of(type.dtype);
  if (is_ome && leading.size() <= 3 && !are_among(leading, "TCZ", false))
    leading = std::string("TCZ").substr(3 - leading.size());
  if (has_image && !ome_type.empty() && are_among(leading, "TCZ", false) &&
      (is_ome || (keeps_shape && attributes.contains("OME")))) {
    const Json& xml = field(attributes, "ome_xml");
    const bool is_true = xml.is_string() && xml.get<std::string>().find(formatted(
                                                R"( Type="{}")", ome_type)) != std::string::npos;
    return is_true ? xml.get<std::string>()
                   : ome_description(ome_type, leading, lengths_by(leading), attributes);
  }
  if (is_ome)
    throw Error("OME-TIFF cannot hold {} of shape {}", type.dtype, type.shape)
        .hint("name the file .tif");
  const bool suits_imagej = page_axes == 2
                                ? is_among(name_of(type.dtype), "uint8 uint16 int16 float32")
                                : type.dtype == DType::uint8 && axes.ends_with('S');
  if (attributes.contains("ImageJ") && keeps_shape && suits_imagej &&
      (leading == "I" || are_among(leading, "TZC", true)))
    return imagej_description(lengths_by(leading), attributes);
  Json document = attributes;
  for (const char* name : {"ImageJ", "OME", "ome_xml", "truncated"}) document.erase(name);
  document["shape"] = type.shape;
  if (has_image) document["axes"] = axes;
  return document_text(document);
}

}  // namespace ndc::io::tiff
