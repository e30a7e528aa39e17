#include "engine/storage/groups/fits_wcs.h"

#include <cmath>
#include <set>

#include "engine/base/text.h"

namespace ndc {
namespace {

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

/// Whether an axis of the original is as far from the last in the view, or is gone before its
/// first.
bool stays_in_place(const GridView& view, Index axis) {
  const Index place = axis + std::ssize(view.shape) - std::ssize(view.slices);
  const GridView::AxisSlice& slice = view.slices[axis];
  return slice.axis ? *slice.axis == place : place < 0 || view.shape[place] == 1;
}

/// FITS counts its axes from the last, and its pixels from 1.
void move_wcs(AttributeEditor& attributes, const GridView& view) {
  const auto slice_of = [&](int axis) {
    return axis >= 1 && axis <= std::ssize(view.slices) ? view.slices[view.slices.size() - axis]
                                                        : GridView::AxisSlice();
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

}  // namespace

bool is_wcs_keyword(std::string_view name) { return Keyword(name).is_of_wcs(); }

void follow_wcs(AttributeEditor& attributes, const std::optional<GridView>& view) {
  if (!has_wcs(attributes.names())) return;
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
  attributes.drop(is_wcs_keyword, "WCS");
}

}  // namespace ndc
