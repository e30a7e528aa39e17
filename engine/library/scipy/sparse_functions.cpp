#include "engine/base/warnings.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

Value sparse(const Arguments& given) {
  if (!given.has("coords")) {
    if (given.has("shape"))
      throw given.error("shape", "a shape needs coords too")
          .hint("write sparse(data, stack((rows, columns), axis=1), shape)");
    const Value subject = subject_of(given);
    return kind_as<Sparse>(subject) != nullptr ? subject : sparse_value(to_sparse(subject));
  }
  if (!given.has("shape")) throw Error("sparse needs a shape along with coords");
  const Shape shape = given.get("shape", to_indices);
  NodePtr coords = given.get("coords", to_index_array);
  if (coords->ndim() == 1 && (shape.size() == 1 || coords->size() == 0))
    coords = reshape(coords, {coords->size(), std::ssize(shape)});
  const NodePtr data = given.array_of_ndim({}, 0, 1);
  if (coords->ndim() != 2 || coords->length(1) != std::ssize(shape) ||
      (data->ndim() == 1 && data->size() != coords->length(0))) {
    throw given
        .error("coords", "for {} and shape {}, coords must have shape {}, but have {}",
               counted(data->size(), "value"), shape, Shape{data->size(), std::ssize(shape)},
               coords->shape())
        .hint("each row is one position; stack((rows, columns), axis=1) makes them");
  }
  if (is_tuple(given["coords"]) && coords->length(0) == coords->length(1) && shape.size() > 1 &&
      !is_tuple(items_of(given["coords"])[0])) {
    warn(given.find("coords")->span, [] {
      return Error(
                 "each item of this tuple is taken as one position, not as the indices along one "
                 "axis")
          .hint(
              "for SciPy's (rows, columns), write stack((rows, columns), axis=1); for positions, "
              "use a list");
    });
  }
  Positions positions;
  for (Index axis = 0; axis < coords->length(1); ++axis)
    positions.push_back(subscript_axis(coords, 1, axis));
  return sparse_value(
      sparse_from_entries(shape, std::move(positions), broadcast_to(data, {coords->length(0)})));
}

SparseArray entries_in(const Arguments& given) {
  const Value subject = subject_of(given);
  if (const auto* own = kind_as<Sparse>(subject)) return in_c_order(own->array());
  throw given.error({}, "{} is not sparse", describe(subject))
      .hint("{}", subject.kind()
                      ? "its coordinates are x.coord(NAME), and its elements asarray(x)"
                      : "sparse(x) makes it so, and named(x, NAMES) gives it dimensions");
}

Value coords(const Arguments& given) {
  const Positions positions = entries_in(given).positions;
  return in_python() ? tuple_of({positions.begin(), positions.end()})
                     : Value(as_new_array(stack(positions, 1)));
}

}  // namespace

Builtins sparse_functions() {
  return {
      {"sparse", "data, coords=None, shape=None",
       "A sparse array: of a dense one, or of values and a row of `coords` for each. Values at one "
       "position are summed.",
       "sparse([1, 2, 3], [[0, 1], [1, 0], [0, 1]], (2, 2))", sparse, Method::passthrough},
      {"nnz", "x", "How many values a sparse array stores.", "sparse([0, 5, 0, 7]).nnz",
       [](const Arguments& given) { return integer(entries_in(given).count()); },
       Method::passthrough, Traits{Form::attribute}},
      {"ndarray.coords", "x",
       "A row for the position of each stored value, in C order. With an `import`, it is SciPy's: "
       "an array for each axis.",
       "sparse([[0, 5], [7, 0]]).coords", coords, Method::passthrough,
       Traits{.form = Form::attribute, .is_xarray_call = is_on_named}},
      {"ndarray.data", "x", "The stored values, in the order of `coords`.",
       "sparse([[0, 5], [7, 0]]).data",
       [](const Arguments& given) { return entries_in(given).values; }, Method::passthrough,
       Traits{.form = Form::attribute, .is_xarray_call = is_on_named}},
      {"ndarray.toarray ndarray.todense", "x", "SciPy's names for `asarray`.",
       "sparse([0, 5]).toarray() + 1", [](const Arguments& given) { return given.array(); },
       Method::convert},
  };
}

}  // namespace ndc::library
