#include "engine/storage/groups/pixel_grid.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/storage/groups/attributes.h"

namespace ndc {
namespace {

using AxisSlice = GridView::AxisSlice;

constexpr std::string_view georeferencing_tags =
    "ModelPixelScale ModelTiepoint ModelTransformation GeoKeyDirectory GeoDoubleParams "
    "GeoAsciiParams";

/// These are lists if each page of a TIFF file has its own.
constexpr std::string_view page_text_tags = "ImageDescription DateTime";

/// A FITS keyword such as `PC1_2A`: its stem, its numbers, and the letter of an alternative WCS.
struct Keyword {
  std::string stem;
  std::vector<int> numbers = {};
  std::string alternative = {};
  bool is_detector_table;

  explicit Keyword(std::string_view name)
      : stem(trimmed_end(name.substr(0, name.find_first_of("0123456789")), "_")),
        is_detector_table(name.starts_with("D2IM")) {
    name.remove_prefix(std::min(name.find_first_of("0123456789"), name.size()));
    alternative = name.substr(name.find_last_of("0123456789") + 1);
    name.remove_suffix(alternative.size());
    for (const std::string_view number : split_text(name, "_"))
      numbers.push_back(whole_text_as<int>(number).value_or(-1));
  }

  bool is(std::string_view stems, std::size_t count) const {
    return numbers.size() == count && alternative.size() <= 1 && is_among(stem, stems);
  }

  bool is_distortion_by_table() const {
    return is("CPDIS CQDIS CPERR DP DQ AMDX AMDY CNPIX PPO", 1) || is_detector_table;
  }

  bool is_of_wcs() const {
    return is("CRPIX CRVAL CDELT CROTA CTYPE CUNIT CNAME CRDER CSYER LTV", 1) ||
           is("CD PC PV PS LTM A B AP BP", 2) || is_distortion_by_table() ||
           (numbers.empty() &&
            (stem.starts_with("WCSAXES") || stem.starts_with("WCSNAME") ||
             is_among(stem, "LONPOLE LATPOLE A_ORDER B_ORDER AP_ORDER BP_ORDER")));
  }
};

bool has_wcs(const Strings& names) {
  return std::ranges::any_of(names, [](const std::string& name) {
    return name.starts_with("CR") && Keyword(name).is("CRPIX CRVAL", 1);
  });
}

/// Reads and changes the attributes of one array.
class Attributes {
 public:
  explicit Attributes(Metadata metadata)
      : before_(std::move(metadata)), names_(attribute_names(before_)) {}

  const Strings& names() const { return names_; }
  bool has(const std::string& name) const { return std::ranges::count(names_, name) > 0; }
  std::string text(const std::string& name) const {
    return lone_string(find_attribute(before_, name));
  }
  std::vector<double> numbers(const std::string& name) const {
    return numbers_of_attribute(before_, name);
  }
  double number(const std::string& name, double otherwise) const {
    return numbers(name).size() == 1 ? numbers(name)[0] : otherwise;
  }

  void set(const std::string& name, const Member& value) { changed_[name] = value; }
  void set(const std::string& name, const std::vector<double>& values) {
    set(name, float_attribute(values));
  }
  void scale(const std::string& name, double factor, double otherwise = 1) {
    if (factor != 1) set(name, std::vector{number(name, otherwise) * factor + 0.0});
  }

  bool is_list(const std::string& name) const {
    return has(name) && !shape_of(find_attribute(before_, name).value()).empty();
  }

  /// Keeps those of a list of strings that lie in the slice.
  void select(const std::string& name, const AxisSlice& slice, Index count) {
    const SourcePtr text = has(name) ? text_in(find_attribute(before_, name).value()) : nullptr;
    if (!text) return;
    const Strings all = read_strings(*text, 0, text->type().size());
    Strings kept;
    for (Index index = slice.start; std::ssize(kept) < count; index += slice.step)
      kept.push_back(index >= 0 && index < std::ssize(all) ? all[index] : "");
    set(name, with_metadata(text_in_memory(name, {count}, std::move(kept)),
                            [metadata = text->metadata()] { return metadata; }));
  }

  template <class Test>
  void drop(const Test& test, std::string what = {}) {
    std::ranges::copy_if(names_, std::back_inserter(dropped_), test);
    if (!what.empty()) before_.dropped_coordinates = std::move(what);
  }

  /// The attributes keep their order.
  Metadata result() {
    if (changed_.empty()) return without_attributes(before_, dropped_);
    Listing listing = listing_of(before_.attributes);
    for (const auto& entry : changed_) {
      auto place =
          std::ranges::find(listing.members, entry.first, &std::pair<std::string, Opener>::first);
      if (place == listing.members.end())
        place = listing.members.emplace(place, entry.first, nullptr);
      place->second = [value = entry.second] { return value; };
    }
    before_.attributes = listed_group(std::move(listing));
    return without_attributes(before_, dropped_);
  }

 private:
  Metadata before_;
  Strings names_;
  std::map<std::string, Member> changed_;
  Strings dropped_;
};

/// Whether an axis of the original is as far from the last in the view, or is gone before its
/// first.
bool stays_in_place(const GridView& view, Index axis) {
  const Index place = axis + std::ssize(view.shape) - std::ssize(view.slices);
  const AxisSlice& slice = view.slices[axis];
  return slice.axis ? *slice.axis == place : place < 0 || view.shape[place] == 1;
}

/// FITS counts its axes from the last, and its pixels from 1.
void move_wcs(Attributes& attributes, const GridView& view) {
  const auto slice_of = [&](int axis) {
    return axis >= 1 && axis <= std::ssize(view.slices) ? view.slices[view.slices.size() - axis]
                                                        : AxisSlice();
  };
  const auto step_of = [&](int axis) { return static_cast<double>(slice_of(axis).step); };
  const auto moved = [&](double pixel, int axis) {
    return std::vector{(pixel - 1 - static_cast<double>(slice_of(axis).start)) / step_of(axis) + 1};
  };
  std::map<std::string, std::set<std::string>> stems;  // By alternative.
  std::map<std::string, int> axis_counts;
  for (const std::string& name : attributes.names()) {
    const Keyword key(name);
    if (!key.is_of_wcs() || key.numbers.empty()) continue;
    stems[key.alternative].insert(key.stem);
    if (key.is("CRPIX CRVAL CTYPE", 1))
      axis_counts[key.alternative] = std::max(axis_counts[key.alternative], key.numbers[0]);
    if (key.is("CD PC", 2)) attributes.scale(name, step_of(key.numbers[1]));
    if (key.is("LTM", 2)) attributes.scale(name, 1 / step_of(key.numbers[0]));
    if (key.is("LTV", 1)) attributes.set(name, moved(attributes.number(name, 0), key.numbers[0]));
    // SIP's polynomials give an offset in pixels from the distances to the reference pixel.
    if (key.is("A B AP BP", 2))
      attributes.scale(name, std::pow(step_of(1), key.numbers[0]) *
                                 std::pow(step_of(2), key.numbers[1]) /
                                 step_of(key.stem[0] == 'A' ? 1 : 2));
  }
  for (const auto& [letter, count] : axis_counts) {
    for (int axis = 1; axis <= std::min<Index>(count, std::ssize(view.slices)); ++axis) {
      const std::string reference = formatted("CRPIX{}{}", axis, letter);
      const std::string diagonal = formatted("PC{0}_{0}{1}", axis, letter);
      if (slice_of(axis).start != 0 || step_of(axis) != 1)
        attributes.set(reference, moved(attributes.number(reference, 0), axis));
      if (!stems[letter].contains("PC")) {
        if (!stems[letter].contains("CD"))
          attributes.scale(formatted("CDELT{}{}", axis, letter), step_of(axis));
      } else if (!attributes.has(diagonal)) {
        attributes.scale(diagonal, step_of(axis));
      }
    }
  }
}

void follow_wcs(Attributes& attributes, const std::optional<GridView>& view) {
  const auto is_by_table = [&](const std::string& name) {
    return Keyword(name).is_distortion_by_table() ||
           (name.starts_with("CTYPE") &&
            (attributes.text(name).ends_with("-TAB") || attributes.text(name) == "MULTISPE"));
  };
  bool can_follow =
      view && !view->shape.empty() && std::ranges::none_of(attributes.names(), is_by_table);
  for (Index axis = 0; can_follow && axis < std::ssize(view->slices); ++axis)
    can_follow = stays_in_place(*view, axis);
  if (can_follow) return move_wcs(attributes, *view);
  attributes.drop([](const std::string& name) { return Keyword(name).is_of_wcs(); }, "WCS");
}

/// `slices` are those of the columns and of the rows.
void move_georeferencing(Attributes& attributes, const std::array<AxisSlice, 2>& slices) {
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
void select_gdal_bands(Attributes& attributes, const AxisSlice* slice, Index count) {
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

/// `axes` has a letter for each axis, as in "ZYX".
void follow_tiff_axes(Attributes& attributes, const std::string& axes,
                      const std::optional<GridView>& view) {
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
    if (axes[axis] == 'C') attributes.select("channel_names", slice, count);
    if (axes[axis] == 'S') select_gdal_bands(attributes, &slice, count);
    for (const std::string_view text : split_text(page_text_tags)) {
      if (const std::string name(text); axis == 0 && attributes.is_list(name))
        attributes.select(name, slice, count);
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
  attributes.drop([](const std::string& name) { return is_among(name, georeferencing_tags); },
                  "georeferencing");
}

/// NeXus has an attribute of that name too, with the names of arrays.
std::string tiff_axes_in(const Metadata& metadata) {
  const std::string axes = lone_string(find_attribute(metadata, "axes"));
  return axes.size() > 1 && axes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == axes.npos ? axes
                                                                                              : "";
}

}  // namespace

Metadata on_pixel_grid(Metadata metadata, const std::optional<GridView>& view) {
  const std::string axes = tiff_axes_in(metadata);
  Attributes attributes(std::move(metadata));
  if (has_wcs(attributes.names())) follow_wcs(attributes, view);
  if (!axes.empty()) follow_tiff_axes(attributes, axes, view);
  attributes.drop([](const std::string& name) {
    return is_among(name, "DATASEC BIASSEC TRIMSEC CCDSEC DETSEC");
  });
  return attributes.result();
}

bool have_same_pixel_grid(const Metadata& first, const Metadata& second) {
  const auto agrees = [&](const std::string& name) {
    return !(is_among(name, georeferencing_tags) || Keyword(name).is_of_wcs()) ||
           agree_on_attribute(first, second, name);
  };
  return std::ranges::all_of(attribute_names(first), agrees) &&
         std::ranges::all_of(attribute_names(second), agrees);
}

}  // namespace ndc
