#include "engine/library/picture_functions.h"

#include <cmath>

#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/picture.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

NodePtr to_drawable(const Value& value) {
  NodePtr array = to_array(value);
  if (is_complex(array->dtype()))
    throw Error("complex numbers cannot be drawn").hint("draw abs(z), z.real or angle(z)");
  if (array->size() == 0) throw Error("an array of shape {} has nothing to draw", array->shape());
  return array;
}

double to_finite(const Value& value) {
  const double number = to_real(value);
  if (!std::isfinite(number)) throw Error("expected a finite number, but got {}", number);
  return number;
}

PicturePtr checked(Picture picture) {
  if (picture.low && picture.high && *picture.low >= *picture.high)
    throw Error("a range must rise, but this is from {} to {}", *picture.low, *picture.high);
  return std::make_shared<Picture>(std::move(picture));
}

Picture plot_of(const NodePtr& y) {
  constexpr Index most_series = 8;
  if (y->ndim() == 0 || y->ndim() > 2 || y->size() / y->length(0) > most_series) {
    throw Error("a plot needs a 1-D array, or up to {} columns, but this has shape {}", most_series,
                y->shape())
        .hint("for series in rows write plot(y.T), and for an image show(y)");
  }
  return {Picture::Kind::plot, reshape(y, {y->length(0), -1})};
}

Picture image_of(const NodePtr& array) {
  Shape shape = array->shape();
  if (shape.size() > 2) std::erase(shape, 1);
  if (shape.size() > 3 || (shape.size() == 3 && shape[2] != 3)) {
    throw Error("an image has rows, columns and perhaps 3 colours, but this has shape {}",
                array->shape())
        .hint("choose one, as in x[0], or average them, as in mean(x, axis=0)");
  }
  return {Picture::Kind::image, with_ndim(reshape(array, shape), 2)};
}

Value plot(const Arguments& given) {
  Picture picture =
      given.get(given.has("y") ? "y" : "x", [](const Value& y) { return plot_of(to_drawable(y)); });
  if (given.has("y")) {
    const NodePtr x = given.get("x", to_drawable);
    const Index rows = picture.values->length(0);
    if (x->shape() != Shape{rows})
      throw given.error("x", "y has {}, but x has shape {}", counted(rows, "row"), x->shape());
    picture.x = x;
  }
  if (given.has("style")) picture.joins_points = given.choice("style", "dots lines") == 1;
  return checked(std::move(picture));
}

Value hist(const Arguments& given) {
  constexpr Index most_bins = 500;
  Picture picture{Picture::Kind::histogram, given.get("x", to_drawable)};
  picture.bins = given.optional("bins", to_index);
  if (picture.bins && (*picture.bins < 1 || *picture.bins > most_bins))
    throw given.error("bins", "hist draws from 1 to {} bins", most_bins)
        .hint("histogram counts any number");
  if (given.has("range")) {
    given.get("range", [&](const Value& range) {
      if (length_of(range) != 2) throw Error("range is a pair: (low, high)");
      picture.low = to_finite(items_of(range)[0]);
      picture.high = to_finite(items_of(range)[1]);
    });
  }
  return checked(std::move(picture));
}

Value show(const Arguments& given) {
  Picture picture =
      given.get("image", [](const Value& image) { return image_of(to_drawable(image)); });
  picture.low = given.optional("vmin", to_finite);
  picture.high = given.optional("vmax", to_finite);
  return checked(std::move(picture));
}

}  // namespace

PicturePtr picture_of(const NodePtr& array) {
  return checked(array->ndim() == 1 ? plot_of(to_drawable(array)) : image_of(to_drawable(array)));
}

Builtins picture_functions() {
  return {
      {"plot", "x:paired, y:paired=None, *, style=None",
       "Draws y against x, or a lone array against its positions. Each column is a series. Points "
       "are joined if x never turns back; `style` can be 'lines' or 'dots'.",
       "plot(sin(linspace(0, 7, 100)))", plot},
      {"hist", "x, bins=None, range=None", "Draws a histogram of the finite values.",
       "hist(random.normal(size=1000, seed=1))", hist},
      {"show imshow", "image, vmin=None, vmax=None",
       "Draws a 2-D array, or rows by columns by 3 colours. The colour scale runs from the 1st to "
       "the 99th percentile, unless its ends are given.",
       "show(outer(arange(20), arange(30)))", show},
  };
}

}  // namespace ndc::library
