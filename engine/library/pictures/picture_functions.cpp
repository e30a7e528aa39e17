#include "engine/library/pictures/picture_functions.h"

#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/object.h"
#include "engine/library/pictures/labelled_pictures.h"
#include "engine/library/pictures/picture_options.h"
#include "engine/library/table.h"
#include "engine/library/xarray/arguments.h"

namespace ndc::library {
namespace {

Drawable to_drawable(const Value& value) { return Drawable(value); }

Picture lines_of(const Value& y) {
  return is_flat_table(y) ? lines_of_columns(Dataset::of(y)) : Drawable(y).lines();
}

Value plot(const Arguments& given) {
  if (!given.has("y")) return with_picture_options(given.get("x", lines_of), given);
  if (given["y"].is<std::string>())
    throw given.error("y", "plot takes no format string").hint("for dots, write style='dots'");
  Picture picture = given.get("y", [&](const Value& y) {
    return lines_of(matched_to(with_groups_opened(given["x"]), with_groups_opened(y)));
  });
  picture.x = given.get("x", scale_of);
  picture.joins_points.reset();
  const Index rows = picture.values->length(0);
  if (const Shape& shape = picture.x.coordinates->shape(); shape != Shape{rows})
    throw given.error("x", "y has {}, but x has shape {}", counted(rows, "row"), shape);
  return with_picture_options(std::move(picture), given);
}

Value hist(const Arguments& given) {
  return with_picture_options(given.get("x", to_drawable).histogram(), given);
}

Value show(const Arguments& given) {
  return with_picture_options(
      given.get("image", [](const Value& image) { return Drawable(image).image(); }), given);
}

/// `x.plot`, whose methods each draw one kind of picture.
class PlotAccessor final : public Object {
 public:
  explicit PlotAccessor(Value data) : data_(std::move(data)) {}

  const Value& data() const { return data_; }

  std::string_view type_name() const override { return "plot"; }
  std::string description() const override { return "the plotting methods of " + describe(data_); }
  int depth() const override { return depth_around(data_); }

  std::optional<Value> called(const std::vector<Argument>& given) const override {
    std::vector<Argument> arguments{{.value = data_, .is_receiver = true}};
    arguments.insert(arguments.end(), given.begin(), given.end());
    return call(*find_function("ndarray.plot"), arguments);
  }

 private:
  Value data_;
};

/// What a method of `x.plot` is to draw.
const Value& plotted_data(const Arguments& given) {
  const auto* const accessor = object_as<PlotAccessor>(given["data"]);
  return accessor != nullptr ? accessor->data() : given["data"];
}

Placement placement_in(const Arguments& given) {
  return {given.optional("x", to_string).value_or(""),
          given.optional("y", to_strings).value_or(Strings()),
          given.optional("hue", to_string).value_or("")};
}

/// Whether `x.plot()` means what `plot(x)` does, since no names say otherwise.
bool has_series_in_columns(const Drawable& array) {
  const Shape& shape = array.values()->shape();
  return !array.has_named_axes() && shape.size() == 2 && shape[1] <= most_series;
}

/// Whether `x` and `y` name variables of a dataset. A file with one array otherwise stands for it.
bool names_variables(const Value& data, bool has_x, bool has_y) {
  return has_y && (has_several_arrays(data) || (has_x && is_plain_group(data)));
}

Picture placed_lines(const Arguments& given) {
  const Value& data = plotted_data(given);
  const Placement placement = placement_in(given);
  if (is_flat_table(data) || names_variables(data, !placement.x.empty(), !placement.y.empty()))
    return lines_of_columns(Dataset::of(data), placement);
  const Drawable array(data);
  return (has_series_in_columns(array) ? array : array.squeezed()).lines(placement);
}

Value plot_line(const Arguments& given) { return with_picture_options(placed_lines(given), given); }

Value plot_scatter(const Arguments& given) {
  Picture picture = placed_lines(given);
  picture.joins_points = false;
  return with_picture_options(std::move(picture), given);
}

Value plot_hist(const Arguments& given) {
  const Value& data = plotted_data(given);
  if (is_flat_table(data) && table_value(data)->names().size() > 1)
    throw Error("a histogram is of one column").hint("choose it, as in t[['NAME']].plot.hist()");
  return with_picture_options(Drawable(data).histogram(), given);
}

Value plot_map(const Arguments& given) {
  Picture picture = Drawable(plotted_data(given)).image(placement_in(given));
  picture.y_increases = true;
  picture.clipped_percent = 0;
  picture.may_diverge = picture.values->ndim() == 2;
  picture.has_square_pixels = false;
  return with_picture_options(std::move(picture), given);
}

/// The function that `x.plot(..)` stands for.
std::string_view plot_kind(const Arguments& given) {
  const auto keyword = [&](std::string_view names) -> const Argument* {
    for (const Argument* argument : given.other_keywords()) {
      if (ndc::is_among(argument->keyword, names) && !argument->value.is<None>()) return argument;
    }
    return nullptr;
  };
  // As any function is a method, `x.plot(y)` is `plot(x, y)`.
  if (!given.rest().empty() || (keyword("y") != nullptr && !holds_text(keyword("y")->value)))
    return "plot";
  const Value& data = given["data"];
  if (is_flat_table(data) || keyword("hue style") != nullptr ||
      (has_several_arrays(data) && keyword("y") != nullptr))
    return "plot.line";
  const Drawable array = given.get("data", to_drawable);
  if (has_series_in_columns(array) && keyword("cmap") == nullptr) return "plot.line";
  const int ndim = array.squeezed().values()->ndim();
  return ndim < 2 ? "plot.line" : ndim == 2 ? "plot.pcolormesh" : "plot.hist";
}

Value plot_method(const Arguments& given) {
  if (given.all()[0].is_receiver) return call(*find_function(plot_kind(given)), given.all());
  const Value& data = given["data"];
  if (std::optional<Value> coordinate =
          data.is<NodePtr>() ? find_coordinate(data, "plot") : std::nullopt)
    return std::move(*coordinate);
  return ObjectPtr(std::make_shared<PlotAccessor>(data));
}

}  // namespace

PicturePtr picture_of(const Value& data) {
  return *PlotAccessor(data).called({}).value().as<PicturePtr>();
}

PicturePtr image_of(const NodePtr& array) {
  return std::make_shared<Picture>(Drawable(array).image());
}

Builtins picture_functions() {
  const auto with_axes = [](std::string_view own) {
    return formatted("{}, title=None, xlabel=None, ylabel=None, xscale=None, yscale=None", own);
  };
  static const std::string colours = "cmap=None, norm=None, origin=None, cbar_kwargs=None";
  static const std::string plot_parameters = with_axes("x, y=None, *, style=None");
  static const std::string hist_parameters = with_axes("x, bins=None, range=None, *, log=False");
  static const std::string show_parameters =
      with_axes("image, vmin=None, vmax=None, *, aspect=None, " + colours);
  static const std::string line_parameters =
      with_axes("data, *, x=None, y=None, hue=None, style=None, yincrease=None");
  static const std::string scatter_parameters =
      with_axes("data, x=None, y=None, *, hue=None, yincrease=None");
  static const std::string bins_parameters = with_axes("data, *, bins=None, range=None, log=False");
  static const std::string map_parameters = with_axes(
      "data, x=None, y=None, *, vmin=None, vmax=None, center=None, robust=False, yincrease=None, " +
      colours);
  return all_with(
      Method::passthrough,
      {
          {"plot", plot_parameters,
           "Draws y against x, or a lone array against its coordinates or positions. Each column "
           "is a series. Points "
           "are joined if x never turns back; `style` can be 'lines' or 'dots'. A scale can be "
           "'log'.",
           "plot(sin(linspace(0, 7, 100)), title='A wave')", plot, Method::passthrough,
           Traits{.has_own_method = true}},
          {"hist", hist_parameters,
           "Draws a histogram of the finite values. `log` is `yscale='log'`.",
           "hist(random.normal(size=1000, seed=1))", hist},
          {"show imshow", show_parameters,
           "Draws a 2-D array, or rows by columns by 3 colours. The colour scale runs from the 1st "
           "to "
           "the 99th percentile, unless its ends are given. `cmap` is viridis, magma, gray, RdBu "
           "or coolwarm, reversed by `_r`; "
           "`norm` can be 'log', `origin` 'lower' or 'upper', and `aspect` 'auto'.",
           "show(outer(arange(20), arange(30)), cmap='gray')", show},
          {"ndarray.plot", "data, *y, **options",
           "As in xarray, `x.plot()` draws a line for one dimension, a map for two and a histogram "
           "for more, and a table's columns as lines. "
           "It takes the options of that method of `x.plot`.",
           "named(eye(3), ['y', 'x']).plot()", plot_method, Method::passthrough,
           Traits{.form = Form::attribute}},
          {"plot.line", line_parameters,
           "Draws lines along the coordinate `x` or `y`, one for each `hue`. Of a table or a "
           "dataset, it draws the columns `y` against `x`.",
           "table(a=[1, 2, 3], b=[1, 4, 9]).plot.line(x='a')", plot_line},
          {"plot.scatter", scatter_parameters, "The same, as dots.",
           "table(a=[1, 2, 3], b=[1, 4, 9]).plot.scatter('a', 'b')", plot_scatter},
          {"plot.hist", bins_parameters, "As `hist`.", "arange(9).plot.hist(bins=3)", plot_hist},
          {"plot.pcolormesh plot.imshow", map_parameters,
           "Draws a map. Its colours span the data, or with `robust` the 2nd to the 98th "
           "percentile. "
           "They diverge from `center`, or from 0 if the data cross it and `center` is not False.",
           "eye(3).plot.imshow(cmap='RdBu_r', center=0.5)", plot_map},
      });
}

}  // namespace ndc::library
