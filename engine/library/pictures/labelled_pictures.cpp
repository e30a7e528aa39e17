#include "engine/library/pictures/labelled_pictures.h"

#include "engine/exec/evaluate.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/convert.h"
#include "engine/storage/groups/attributes.h"
#include "engine/types/time.h"

namespace ndc::library {
namespace {

void require_real(const NodePtr& array) {
  if (is_complex(array->dtype()))
    throw Error("complex numbers cannot be drawn").hint("draw abs(z), z.real or angle(z)");
}

void require_drawable(const NodePtr& array) {
  require_real(array);
  if (is_text(array->dtype())) throw Error("text cannot be drawn");
  if (array->size() == 0) throw Error("an array of shape {} has nothing to draw", array->shape());
}

/// " [K]", or nothing. Durations are drawn in the unit of their dtype.
std::string units_suffix(const Variable& variable) {
  const DType dtype = variable.data->dtype();
  const std::string units = is_timedelta(dtype) && dtype.unit() != TimeUnit::generic
                                ? std::string(plural_of(dtype.unit()))
                                : units_in(variable.metadata);
  return units.empty() ? "" : formatted(" [{}]", one_line(units));
}

/// As in xarray: "long_name [units]".
std::string axis_label(const Variable& variable) {
  std::string name = lone_string(find_attribute(variable.metadata, "long_name"));
  if (name.empty()) name = lone_string(find_attribute(variable.metadata, "standard_name"));
  if (name.empty()) name = variable.name;
  return std::string(trimmed(one_line(name) + units_suffix(variable), " "));
}

Picture::Scale scale_of_variable(const Variable& variable) {
  require_real(variable.data);
  return {axis_label(variable), variable.data};
}

/// A sparse array becomes the dense one that it stands for.
Dataset dataset_to_draw(const Value& value) {
  const Value opened = with_groups_opened(value);
  const bool is_labelled =
      opened.is<NodePtr>() && (!opened.kind() || kind_as<Named>(opened) != nullptr);
  return Dataset::of(is_labelled ? opened : Value(to_array(opened)));
}

Variable named_data(const Dataset& dataset) {
  Variable data = dataset.array_data();
  data.name = dataset.array_name;
  return data;
}

NodePtr text_array_of(const Strings& names) {
  return to_array(list_of({names.begin(), names.end()}));
}

/// A lone column is a label for y, and several are a legend.
void name_series(Picture& picture, const std::vector<Variable>& columns) {
  Strings names;
  for (const Variable& column : columns) names.push_back(axis_label(column));
  if (names.size() == 1)
    picture.y.label = names[0];
  else
    picture.colour.coordinates = text_array_of(names);
}

/// The columns that have numbers or durations, but for `x`.
Strings numeric_columns(const Dataset& table, const std::string& x) {
  Strings names;
  for (const Variable& column : table.variables) {
    const DType dtype = column.data->dtype();
    if (column.name != x && (column.is_data() || table.form != Dataset::Form::table) &&
        !is_text(dtype) && !is_datetime(dtype))
      names.push_back(column.name);
  }
  if (names.empty()) throw Error("this table has no column of numbers to draw");
  return names;
}

}  // namespace

Drawable::Drawable(const Value& value)
    : dataset_(dataset_to_draw(value)), data_(named_data(dataset_)) {
  require_drawable(values());
  if (is_flat_table(value) && values()->ndim() == 2)
    column_names_ = text_array_of(value_columns(table_value(value)));
}

bool Drawable::has_named_axes() const {
  return std::ranges::any_of(data_.dims, [](const std::string& dim) { return !dim.empty(); });
}

Drawable Drawable::squeezed() const {
  Drawable result = *this;
  Shape shape;
  result.data_.dims.clear();
  for (int axis = 0; axis < values()->ndim(); ++axis) {
    if (values()->length(axis) == 1 && (values()->size() > 1 || axis > 0)) continue;
    shape.push_back(values()->length(axis));
    result.data_.dims.push_back(data_.dims[axis]);
  }
  result.data_.data = reshape(values(), shape);
  return result;
}

Picture Drawable::titled(Picture::Kind kind, NodePtr values) const {
  std::vector<Variable> scalars;
  for (const Variable& variable : dataset_.variables) {
    if (variable.role == Variable::Role::coordinate && variable.data->size() == 1)
      scalars.push_back(variable);
  }
  return {kind, std::move(values), [scalars] {
            Strings parts;
            for (const Variable& scalar : scalars) {
              parts.push_back(formatted("{} = {}{}", one_line(scalar.name),
                                        element_label(flattened(scalar.data), 0),
                                        is_time(scalar.data->dtype()) ? "" : units_suffix(scalar)));
            }
            return joined(parts);
          }};
}

int Drawable::axis_of(const std::string& name) const {
  const Variable coordinate = dataset_.coordinate(name);
  const std::optional<int> axis =
      coordinate.dims.size() == 1 ? data_.axis_of(coordinate.dims[0]) : std::nullopt;
  if (!axis)
    throw Error("'{}' cannot be an axis: it does not lie along one dimension of the picture", name);
  return *axis;
}

Picture::Scale Drawable::scale_along(int axis, const std::string& name) const {
  if (axis == 1 && column_names_) return {"", column_names_};
  const std::string& chosen = name.empty() ? data_.dims[axis] : name;
  const Variable* const coordinate = chosen.empty() ? nullptr : dataset_.find(chosen);
  return coordinate != nullptr && coordinate->dims == Strings{data_.dims[axis]}
             ? scale_of_variable(*coordinate)
             : Picture::Scale{one_line(chosen)};
}

Picture Drawable::lines(const Placement& placement) const {
  const int ndim = values()->ndim();
  if (placement.y.size() + (placement.x.empty() ? 0 : 1) > 1)
    throw Error("a line lies along one coordinate, so give one name, as x or as y");
  const bool is_vertical = !placement.y.empty();
  const std::string& along = is_vertical ? placement.y[0] : placement.x;
  const int axis = !along.empty()                        ? axis_of(along)
                   : ndim == 2 && !placement.hue.empty() ? 1 - axis_of(placement.hue)
                                                         : 0;
  if (ndim == 0 || ndim > 2 || values()->size() / values()->length(axis) > most_series) {
    if (ndim == 2 && has_named_axes())
      throw Error("a plot has up to {} lines, but this has {}", most_series,
                  values()->length(1 - axis))
          .hint("select some with isel, or draw a map with plot.pcolormesh()");
    Error error("a plot needs a 1-D array, or up to {} columns, but this has shape {}", most_series,
                values()->shape());
    throw has_named_axes()
        ? error.hint("select some series with isel")
        : error.hint("for series in rows write plot(y.T), and for an image show(y)");
  }
  if (!placement.hue.empty() && axis_of(placement.hue) == axis)
    throw Error("hue must be another dimension than the one that the lines lie along");
  Picture picture = titled(Picture::Kind::plot,
                           ndim == 1 ? expand_dims(values(), 1) : move_axis(values(), axis, 0));
  picture.x = scale_along(axis, along);
  picture.y.label = axis_label(data_);
  picture.joins_points = true;
  if (ndim == 2) picture.colour = scale_along(1 - axis, placement.hue);
  if (!is_vertical) return picture;

  if (ndim == 2) throw Error("only a single line can lie along y");
  picture.values = expand_dims(dataset_.coordinate(along).data, 1);
  require_drawable(picture.values);
  picture.y.label = std::exchange(picture.x, scale_of_variable(data_)).label;
  return picture;
}

Picture Drawable::histogram() const {
  Picture picture = titled(Picture::Kind::histogram, values());
  picture.x.label = column_names_ && column_names_->size() == 1 ? element_label(column_names_, 0)
                                                                : axis_label(data_);
  return picture;
}

Picture Drawable::image(const Placement& placement) const {
  Drawable flat = values()->ndim() > 2 ? squeezed() : *this;
  const Shape shape = flat.values()->shape();
  if (shape.size() > 3 || (shape.size() == 3 && shape[2] != 3)) {
    throw Error("an image has rows, columns and perhaps 3 colours, but this has shape {}",
                values()->shape())
        .hint("{}", shape.size() == 3 && shape[2] == 4
                        ? "leave out the fourth channel, as in x[..., :3]"
                        : "choose one, as in x[0], or average them, as in mean(x, axis=0)");
  }
  flat.data_.data = with_ndim(flat.values(), 2);
  while (flat.data_.dims.size() < 2) flat.data_.dims.insert(flat.data_.dims.begin(), "");

  if (placement.y.size() > 1) throw Error("y must be one name");
  const std::string y = placement.y.empty() ? "" : placement.y[0];
  const int across = !placement.x.empty() ? flat.axis_of(placement.x)
                     : y.empty()          ? 1
                                          : 1 - flat.axis_of(y);
  if (across < 0 || across > 1 || (!y.empty() && flat.axis_of(y) != 1 - across))
    throw Error("x and y must lie along the two dimensions of the image");
  Picture picture = titled(Picture::Kind::image, swap_axes(flat.values(), across, 1));
  picture.x = flat.scale_along(across, placement.x);
  picture.y = flat.scale_along(1 - across, y);
  picture.colour.label = axis_label(data_);
  picture.y_increases = picture.y.coordinates != nullptr;
  return picture;
}

Picture::Scale scale_of(const Value& array) {
  return scale_of_variable(named_data(dataset_to_draw(array)));
}

bool is_flat_table(const Value& value) {
  const GroupPtr table = table_value(value);
  return table && table->rows().value().size() == 1;
}

Picture lines_of_columns(const Dataset& dataset, const Placement& placement) {
  if (!placement.hue.empty()) throw Error("hue is for an array with two named dimensions");
  std::string x = placement.x;
  if (const Variable* key = dataset.only_key_column();
      key != nullptr && x.empty() && !has_name(placement.y, key->name))
    x = key->name;
  if (x.empty() && dataset.form == Dataset::Form::table && !dataset.variables.empty() &&
      is_datetime(dataset.variables[0].data->dtype()) &&
      !has_name(placement.y, dataset.variables[0].name))
    x = dataset.variables[0].name;
  const Strings names = placement.y.empty() ? numeric_columns(dataset, x) : placement.y;
  if (std::ssize(names) > most_series) {
    throw Error("a plot has up to {} series, but this has {} columns", most_series, names.size())
        .hint("choose some, as in t.plot(y=['{}', '{}'])", names[0], names[1]);
  }
  const Strings dims = dataset.coordinate(names[0]).dims;
  const auto column_named = [&](const std::string& name) {
    Variable column = dataset.coordinate(name);
    // A dataset's variables pair up element by element, in any shape.
    if (column.dims.size() != 1 && (x.empty() || dataset.form == Dataset::Form::table))
      throw Error("'{}' has shape {}, and a series needs one axis", name, column.data->shape());
    if (column.dims != dims)
      throw Error("'{}' and '{}' lie along different dimensions", names[0], name);
    column.data = flattened(column.data);
    return column;
  };
  std::vector<Variable> columns;
  std::vector<NodePtr> arrays;
  for (const std::string& name : names) {
    arrays.push_back(columns.emplace_back(column_named(name)).data);
    require_drawable(arrays.back());
    if (names.size() > 1 && is_time(arrays.back()->dtype()))
      throw Error("'{}' holds times, which cannot share an axis with other columns", name);
  }
  Picture picture{Picture::Kind::plot, stack(std::move(arrays), 1)};
  if (x.empty() && dataset.form != Dataset::Form::table) x = dims[0];
  if (!x.empty()) picture.x = scale_of_variable(column_named(x));
  name_series(picture, columns);
  return picture;
}

std::string element_label(const NodePtr& array, Index position) {
  constexpr Index longest = 32;
  const NodePtr element = in_days_if_whole(slice_along(array, 0, position, position + 1));
  if (kind_of(element->dtype()) == DTypeKind::real)
    return formatted("{:g}", real_value(exec::read_number(element)));
  const NodePtr text = to_array(call("astype", {element, DType::text}));
  std::string label = exec::read_text(text)[0];
  if (is_datetime(array->dtype()) && label.find('.') != label.npos)
    label = std::string(trimmed_end(trimmed_end(label, "0"), "."));
  return shortened_line(label, longest);
}

}  // namespace ndc::library
