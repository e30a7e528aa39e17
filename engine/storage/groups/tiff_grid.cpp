#include "engine/storage/groups/tiff_grid.h"

#include <cmath>

#include "engine/base/text.h"

namespace ndc {
namespace {

using AxisSlice = GridView::AxisSlice;

/// These are lists if each page of a TIFF file has its own.
constexpr std::string_view page_text_tags = "ImageDescription DateTime";

/// `slices` are those of the columns and of the rows.
void move_georeferencing(AttributeEditor& attributes, const std::array<AxisSlice, 2>& slices) {
  constexpr double raster_type_key = 1025;
  constexpr double pixel_is_point = 2;
  const std::vector<double> keys = attributes.numbers("GeoKeyDirectory");
  double centre = 0.5;
  for (std::size_t key = 4; key + 4 <= keys.size(); key += 4) {
    if (keys[key] == raster_type_key && keys[key + 3] == pixel_is_point) centre = 0;
  }
  // A raster coordinate of the original is `origin + step * c`, where `c` is that of the view.
  const std::array step{static_cast<double>(slices[0].step), static_cast<double>(slices[1].step)};
  const std::array origin{static_cast<double>(slices[0].start) + centre * (1 - step[0]),
                          static_cast<double>(slices[1].start) + centre * (1 - step[1])};
  std::vector<double> matrix = attributes.numbers("ModelTransformation");
  std::vector<double> points = attributes.numbers("ModelTiepoint");
  const std::vector<double> scale = attributes.numbers("ModelPixelScale");
  const bool has_scale = scale.size() == 3 && points.size() >= 6;
  if (has_scale) {
    matrix = {scale[0], 0,         0,        points[3] - points[0] * scale[0],
              0,        -scale[1], 0,        points[4] + points[1] * scale[1],
              0,        0,         scale[2], points[5] - points[2] * scale[2],
              0,        0,         0,        1};
  }
  if (matrix.size() != 16) {
    for (std::size_t index = 0; index < points.size(); ++index) {
      if (index % 6 < 2) points[index] = (points[index] - origin[index % 6]) / step[index % 6];
    }
    return attributes.set("ModelTiepoint", points);
  }
  for (std::size_t row = 0; row < 12; row += 4) {
    for (const std::size_t axis : {0, 1}) {
      matrix[row + 3] += matrix[row + axis] * origin[axis];
      matrix[row + axis] = matrix[row + axis] * step[axis] + 0.0;
    }
  }
  // GDAL does not take a negative scale at its word.
  if (has_scale && matrix[0] > 0 && matrix[5] < 0) {
    attributes.set("ModelPixelScale", std::vector{matrix[0], -matrix[5], scale[2]});
    attributes.set("ModelTiepoint", std::vector<double>{0, 0, 0, matrix[3], matrix[7], matrix[11]});
    return attributes.drop([](const std::string& name) { return name == "ModelTransformation"; });
  }
  attributes.set("ModelTransformation", matrix);
  attributes.drop(
      [](const std::string& name) { return is_among(name, "ModelPixelScale ModelTiepoint"); });
}

/// GDAL_METADATA has items for single bands, such as their scale, which name them by number. With
/// no slice, those go.
void select_gdal_bands(AttributeEditor& attributes, const AxisSlice* slice, Index count) {
  constexpr std::string_view key = R"( sample=")";
  constexpr std::string_view closing = "</Item>";
  const std::string xml = attributes.text("GDAL_METADATA");
  if (xml.empty()) return;
  std::string kept;
  std::size_t done = 0;
  for (std::size_t at = xml.find(key); at != xml.npos; at = xml.find(key, done)) {
    const std::size_t start = xml.rfind('<', at);
    const std::size_t quote = xml.find('"', at + key.size());
    const std::size_t end = xml.find(closing, quote);
    if (start == xml.npos || start < done || end == xml.npos) break;
    const Index band =
        whole_text_as<int>(xml.substr(at + key.size(), quote - at - key.size())).value_or(-1);
    const Index place = slice != nullptr && (band - slice->start) % slice->step == 0
                            ? (band - slice->start) / slice->step
                            : -1;
    const bool stays = place >= 0 && place < count;
    kept += xml.substr(done, (stays ? at + key.size() : start) - done) +
            (stays ? std::to_string(place) : "");
    done = stays ? quote : end + closing.size();
  }
  attributes.set("GDAL_METADATA", text_in_memory("GDAL_METADATA", {}, {kept + xml.substr(done)}));
}

}  // namespace

bool is_georeferencing_tag(std::string_view name) {
  return is_among(name,
                  "ModelPixelScale ModelTiepoint ModelTransformation GeoKeyDirectory "
                  "GeoDoubleParams GeoAsciiParams");
}

void follow_tiff_grid(AttributeEditor& attributes, const std::optional<GridView>& view) {
  // It has a letter for each axis, as in "ZYX". NeXus has one of that name too, which names arrays.
  const std::string axes = attributes.text("axes");
  if (axes.size() < 2 || axes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != axes.npos) return;
  constexpr std::array<std::pair<char, const char*>, 4> spacings{{{'X', "pixel_size_x"},
                                                                  {'Y', "pixel_size_y"},
                                                                  {'Z', "pixel_size_z"},
                                                                  {'T', "frame_interval"}}};
  const bool is_known = view && view->slices.size() == axes.size();
  std::string kept(is_known ? view->shape.size() : 0, 'Q');
  for (std::size_t axis = 0; is_known && axis < axes.size(); ++axis) {
    const AxisSlice& slice = view->slices[axis];
    const bool is_narrowed = !slice.axis && kept.size() == axes.size() && view->shape[axis] == 1;
    if (slice.axis || is_narrowed) kept[slice.axis.value_or(static_cast<int>(axis))] = axes[axis];
    const Index count = slice.axis ? view->shape[*slice.axis] : 1;
    if (axes[axis] == 'C') attributes.select("channel_names", {slice.start, count, slice.step});
    if (axes[axis] == 'S') select_gdal_bands(attributes, &slice, count);
    for (const std::string_view text : split_text(page_text_tags)) {
      if (const std::string name(text); axis == 0 && attributes.is_list(name))
        attributes.select(name, {slice.start, count, slice.step});
    }
    // ImageJ counts its origin in pixels.
    if (const std::string origin = lower_case(axes.substr(axis, 1)) + "origin";
        attributes.has(origin))
      attributes.set(origin,
                     std::vector{(attributes.number(origin, 0) - static_cast<double>(slice.start)) /
                                 static_cast<double>(slice.step)});
    for (const auto& [letter, name] : spacings) {
      if (letter == axes[axis] && attributes.has(name))
        attributes.scale(name, std::abs(static_cast<double>(slice.step)));
    }
  }
  if (!is_known && axes.find('S') != axes.npos) select_gdal_bands(attributes, nullptr, 0);
  const std::size_t channels = axes.find('C');
  const bool keeps_channels =
      is_known && (channels == axes.npos ||
                   (view->slices[channels].start == 0 && view->slices[channels].step == 1));
  const bool is_image = kept.ends_with("YX") || kept.ends_with("YXS");
  if (is_known) attributes.set("axes", text_in_memory("axes", {}, {kept}));
  // OME's description and ImageJ's lists are about the planes of the whole image.
  attributes.drop([&](const std::string& name) {
    return is_among(name, "ome_xml Labels") || (!keeps_channels && is_among(name, "Ranges LUTs")) ||
           (!is_known && is_among(name, "axes channel_names")) ||
           (!is_image && (name.starts_with("pixel_") ||
                          is_among(name, "frame_interval xorigin yorigin zorigin"))) ||
           (!is_image && is_among(name, page_text_tags) && attributes.is_list(name));
  });
  if (!attributes.has("ModelTiepoint") && !attributes.has("ModelTransformation")) return;
  if (is_image)
    return move_georeferencing(attributes,
                               {view->slices[axes.rfind('X')], view->slices[axes.rfind('Y')]});
  attributes.drop(is_georeferencing_tag, "georeferencing");
}

}  // namespace ndc
