#include "engine/library/pictures/picture_options.h"

#include <cmath>

#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/pictures/colormaps.h"
#include "engine/library/support.h"

namespace ndc::library {
namespace {

double to_finite(const Value& value) {
  const double number = to_real(value);
  if (!std::isfinite(number)) throw Error("expected a finite number, but got {}", number);
  return number;
}

std::string to_label(const Value& value) { return without_controls(to_string(value), "\n"); }

/// From xarray's `cbar_kwargs`.
std::string to_colour_bar_label(const Value& options) {
  const Dictionary* const dictionary = dictionary_in(options);
  if (dictionary == nullptr || dictionary->size() != 1 || dictionary->entry("label") == nullptr)
    throw Error("cbar_kwargs takes only a label, as in dict(label='height [m]')");
  return to_label(dictionary->entry("label")->second());
}

/// `data` is what the scale measures, or null for positions and counts.
void read_spacing(Picture::Scale& scale, const NodePtr& data, const Arguments& given,
                  std::string_view spacing) {
  if (!given.has(spacing)) return;
  scale.is_log = given.choice(spacing, "linear log") == 1;
  if (scale.is_log && data && (is_datetime(data->dtype()) || is_text(data->dtype())))
    throw given.error(spacing, "a log scale needs numbers, but this has {}", data->dtype());
}

/// The bars are equally wide, so the edges only give their number and their range.
void read_edges(Picture& picture, const Arguments& given) {
  if (given.has("range")) throw given.error("range", "give edges or a range, and not both");
  const NodePtr edges = in_double_precision(given.array_of_ndim("bins", 1, 1));
  const NodePtr places = picture.x.is_log ? each("log", edges) : edges;
  const NodePtr widths = slice_along(places, 0, 1) - slice_along(places, 0, 0, -1);
  const NodePtr usual = reduce_mean(widths, {});
  if (exec::holds_anywhere(~less(each("absolute", widths - usual), usual * 1e-4)))
    throw given.error("bins", "the edges must rise in equal steps along the axis")
        .hint("histogram counts between any edges");
  picture.low = to_finite(subscript_axis(edges, 0, 0));
  picture.high = to_finite(subscript_axis(edges, 0, -1));
}

void read_bins(Picture& picture, const Arguments& given) {
  constexpr Index most_bins = 500;
  const bool has_edges = has_items(given["bins"]);
  if (given["bins"].is<std::string>()) {
    given.choice("bins", "auto");
  } else {
    picture.bins = has_edges ? length_of(given["bins"]) - 1 : given.optional("bins", to_index);
  }
  if (picture.bins && (*picture.bins < 1 || *picture.bins > most_bins))
    throw given.error("bins", "hist draws from 1 to {} bins", most_bins)
        .hint("histogram counts any number");
  if (has_edges) read_edges(picture, given);
  if (given.flag("log")) {
    if (given.has("yscale")) throw given.error("log", "give log or yscale, and not both");
    picture.y.is_log = true;
  }
  if (!given.has("range")) return;
  given.get("range", [&](const Value& range) {
    if (length_of(range) != 2) throw Error("range is a pair: (low, high)");
    picture.low = to_finite(items_of(range)[0]);
    picture.high = to_finite(items_of(range)[1]);
  });
}

void read_centre(Picture& picture, const Arguments& given) {
  const auto* const number = given["center"].as<Number>();
  if (number != nullptr && std::holds_alternative<bool>(*number) && !given.flag("center")) {
    picture.may_diverge = false;
    return;
  }
  picture.centre = given.optional("center", to_finite);
  if (picture.centre && (picture.colour.is_log || (picture.low && picture.high)))
    throw given.error("center", "center cannot go with a log scale, or with both vmin and vmax");
}

void read_colours(Picture& picture, const Arguments& given) {
  for (const std::string_view option : {"cmap", "norm", "center", "cbar_kwargs"}) {
    if (picture.values->ndim() > 2 && given.has(option))
      throw given.error(option, "an image with its own colours takes no {}", option);
  }
  if (given.has("cmap")) {
    picture.colormap = given.get("cmap", to_string);
    given.get("cmap", [](const Value& name) { return Colormap(to_string(name)); });
  }
  picture.colour.label =
      given.optional("cbar_kwargs", to_colour_bar_label).value_or(picture.colour.label);
  read_spacing(picture.colour, picture.values, given, "norm");
  picture.low = given.optional("vmin", to_finite);
  picture.high = given.optional("vmax", to_finite);
  if (given.flag("robust")) picture.clipped_percent = 2;
  if (given.has("aspect")) picture.has_square_pixels = given.choice("aspect", "auto equal") == 1;
  read_centre(picture, given);
}

void check_range(const Picture& picture) {
  if (picture.low && picture.high && *picture.low >= *picture.high)
    throw Error("a range must rise, but this is from {} to {}", *picture.low, *picture.high);
  const bool is_log = (picture.kind == Picture::Kind::image ? picture.colour : picture.x).is_log;
  for (const std::optional<double>& end : {picture.low, picture.high}) {
    if (end && is_log && *end <= 0) throw Error("a log scale cannot reach {}", *end);
    if (end && is_datetime(picture.values->dtype())) throw Error("a scale of dates takes no range");
  }
}

}  // namespace

PicturePtr with_picture_options(Picture picture, const Arguments& given) {
  using enum Picture::Kind;
  const Picture::Kind kind = picture.kind;
  if (given.has("title")) picture.title = [text = given.get("title", to_label)] { return text; };
  picture.x.label = given.optional("xlabel", to_label).value_or(picture.x.label);
  picture.y.label = given.optional("ylabel", to_label).value_or(picture.y.label);
  read_spacing(picture.x, kind == histogram ? picture.values : picture.x.coordinates, given,
               "xscale");
  read_spacing(picture.y, kind == plot ? picture.values : picture.y.coordinates, given, "yscale");
  if (given.has("origin") && given.has("yincrease"))
    throw given.error("origin", "give origin or yincrease, and not both");
  if (given.has("origin")) picture.y_increases = given.choice("origin", "upper lower") == 1;
  if (given.has("yincrease")) picture.y_increases = given.flag("yincrease");
  if (given.has("style")) picture.joins_points = given.choice("style", "dots lines") == 1;
  if (kind == histogram) read_bins(picture, given);
  if (kind == image) read_colours(picture, given);
  check_range(picture);
  return std::make_shared<Picture>(std::move(picture));
}

}  // namespace ndc::library
