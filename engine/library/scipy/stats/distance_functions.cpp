#include <cmath>

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/linalg/squared_distances.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/scipy/stats/special_functions.h"
#include "engine/library/table.h"

namespace ndc::library::stats {
namespace {

/// Something of each of the two sets of points, such as their coordinates.
struct Sides {
  NodePtr u;
  NodePtr v;

  Sides map(const std::function<NodePtr(const NodePtr&)>& change) const {
    const NodePtr changed = change(u);
    return {changed, u == v ? changed : change(v)};
  }
};

/// The pairs of points whose distances are wanted.
///
/// The planner makes a reduction an inner loop of its reader only if it is short. So many
/// coordinates are padded with zeros and folded over several short axes, and the distances are
/// never stored, whatever is done with them.
class Pairs {
 public:
  Pairs(const Arguments& given, const Sides& points) : given_(given), points_(points) {
    Index left = width();
    for (; left > longest_short_fold; left = (left - 1) / longest_short_fold + 1) {
      const Index parts = (left - 1) / longest_short_fold + 1;
      folded_.insert(folded_.begin(), (left - 1) / parts + 1);
    }
    folded_.insert(folded_.begin(), left);
    if (!given.has("w")) return;
    weights_ = option("w", {width()});
    if (exec::holds_anywhere(less(weights_, 0)))
      throw given.error("w", "a weight cannot be negative");
  }

  const Arguments& given() const { return given_; }
  const Sides& points() const { return points_; }
  Index width() const { return points_.u->length(1); }
  NodePtr all_points() const {
    return !given_.has("XB") ? points_.u : concatenate({points_.u, points_.v}, 0);
  }

  NodePtr option(std::string_view name, const Shape& shape) const {
    NodePtr array = in_double_precision(real_argument(given_, name));
    if (array->shape() != shape)
      throw given_.error(name, "{} must have shape {}, but has {}", name, shape, array->shape());
    return array;
  }

  /// The weight of each coordinate, which is 1 if there are none.
  NodePtr weights() const { return weights_ ? weights_ : full({DType::float64, {width()}}, 1.0); }

  /// Rows of coordinates, arranged so that the two sides broadcast to the pairs.
  Sides paired(const Sides& rows) const {
    const auto [u, v] = rows.map([&](const NodePtr& side) { return materialized(folded(side)); });
    return {expand_dims(u, 1), expand_dims(v, 0)};
  }
  Sides paired() const { return paired(points_); }

  // These fold terms that are made from paired() coordinates, and are 0 for two zeros.

  NodePtr sum(const NodePtr& terms) const {
    return fold(reduce_sum, weights_ ? terms * materialized(folded(weights_)) : terms);
  }
  /// Two sums as the parts of one complex sum. Apart they would share a stage, and be stored.
  std::array<NodePtr, 2> sums(const NodePtr& first, const NodePtr& second) const {
    const NodePtr both = sum(complex_from(first, second));
    return {each("real", both), each("imag", both)};
  }
  NodePtr max(const NodePtr& terms) const {
    return fold(reduce_max,
                weights_ ? where(less(0, materialized(folded(weights_))), terms, 0) : terms);
  }

  /// The squared Euclidean distances between rows of coordinates, which are not yet paired.
  NodePtr squared_gaps(const Sides& rows) const {
    // A compiled loop over the pairs is the faster for few coordinates, and one along them for
    // many.
    constexpr Index few = 16;
    if (width() <= few) {
      const auto [u, v] = paired(rows);
      return sum(each("square", u - v));
    }
    const auto [u, v] = rows.map(
        [&](const NodePtr& side) { return weights_ ? side * each("sqrt", weights_) : side; });
    return squared_distances(u, v);
  }

  /// About one point, since scaled rows that are far from the origin have lost digits of their
  /// gaps.
  NodePtr centred(const NodePtr& rows) const {
    if (points_.u->size() == 0) return rows;
    const NodePtr origin = slice_along(points_.u, 0, 0, 1);
    return rows - where(each("isfinite", origin), origin, 0);
  }

 private:
  NodePtr folded(const NodePtr& rows) const {
    if (folded_.size() == 1) return rows;
    return reshape(cut_or_padded(rows, element_count(folded_)),
                   followed_by(without_last(rows->shape()), folded_));
  }

  NodePtr fold(NodePtr (*reduce)(const NodePtr&, const ReduceOptions&), NodePtr terms) const {
    for (std::size_t level = 0; level < folded_.size(); ++level) terms = reduce(terms, along(-1));
    return terms;
  }

  const Arguments& given_;
  Sides points_;
  Shape folded_;
  NodePtr weights_;
};

NodePtr gaps(const Sides& x) { return each("absolute", x.u - x.v); }

NodePtr sqeuclidean(const Pairs& pairs) { return pairs.squared_gaps(pairs.points()); }
NodePtr euclidean(const Pairs& pairs) { return each("sqrt", sqeuclidean(pairs)); }
NodePtr cityblock(const Pairs& pairs) { return pairs.sum(gaps(pairs.paired())); }
NodePtr chebyshev(const Pairs& pairs) { return pairs.max(gaps(pairs.paired())); }

NodePtr minkowski(const Pairs& pairs) {
  const double p = pairs.given().optional("p", to_real).value_or(2);
  if (!(p > 0)) throw pairs.given().error("p", "p must be positive");
  if (p == 1) return cityblock(pairs);
  if (p == 2) return euclidean(pairs);
  if (std::isinf(p)) return chebyshev(pairs);
  return each("power", pairs.sum(each("power", gaps(pairs.paired()), p)), 1 / p);
}

NodePtr seuclidean(const Pairs& pairs) {
  const NodePtr variances = pairs.given().has("V")
                                ? pairs.option("V", {pairs.width()})
                                : reduce_var(pairs.all_points(), {.axes = Shape{0}, .ddof = 1});
  return each("sqrt", pairs.squared_gaps(pairs.points().map([&](const NodePtr& rows) {
    return pairs.centred(rows) / each("sqrt", variances);
  })));
}

NodePtr mahalanobis(const Pairs& pairs) {
  const NodePtr all = pairs.all_points();
  const Shape square{pairs.width(), pairs.width()};
  if (!pairs.given().has("VI") && all->length(0) <= pairs.width())
    throw Error("a covariance of {} needs more points than that",
                counted(pairs.width(), "coordinate"));
  const NodePtr inverse = pairs.given().has("VI")
                              ? pairs.option("VI", square)
                              : inverted(reshape(to_array(call("cov", {transpose(all)})), square));
  const Sides x = pairs.paired();
  const Sides y = pairs.paired(pairs.points().map(
      [&](const NodePtr& rows) { return matmul(pairs.centred(rows), inverse); }));
  return each("sqrt", pairs.sum((x.u - x.v) * (y.u - y.v)));
}

/// Half the squared distance of unit vectors is 1 less their product, and has all its digits.
NodePtr cosine_of(const Pairs& pairs, const Sides& points) {
  const Sides units = points.map([&](const NodePtr& rows) {
    return rows / each("sqrt", reduce_sum(rows * rows * pairs.weights(), along(1, true)));
  });
  return each("minimum", pairs.squared_gaps(units) / 2, 2);
}

NodePtr cosine(const Pairs& pairs) { return cosine_of(pairs, pairs.points()); }

NodePtr correlation_distance(const Pairs& pairs) {
  const NodePtr weights = pairs.weights();
  return cosine_of(pairs, pairs.points().map([&](const NodePtr& rows) {
    return rows - reduce_sum(rows * weights, along(1, true)) / reduce_sum(weights, {});
  }));
}

NodePtr hamming(const Pairs& pairs) {
  const auto [u, v] = pairs.paired();
  return pairs.sum(in_double_precision(not_equal(u, v))) / reduce_sum(pairs.weights(), {});
}

NodePtr ratio_or_zero(const NodePtr& part, const NodePtr& whole) {
  return where(equal(whole, 0), 0, part / whole);
}

NodePtr jaccard(const Pairs& pairs) {
  const Sides x = pairs.paired(pairs.points().map(
      [](const NodePtr& rows) { return in_double_precision(not_equal(rows, 0)); }));
  const auto [in_one, in_either] = pairs.sums(gaps(x), each("maximum", x.u, x.v));
  return ratio_or_zero(in_one, in_either);
}

NodePtr canberra(const Pairs& pairs) {
  const Sides x = pairs.paired();
  return pairs.sum(ratio_or_zero(gaps(x), each("absolute", x.u) + each("absolute", x.v)));
}

NodePtr braycurtis(const Pairs& pairs) {
  const Sides x = pairs.paired();
  const auto [apart, together] = pairs.sums(gaps(x), each("absolute", x.u + x.v));
  return apart / together;
}

NodePtr jensenshannon(const Pairs& pairs) {
  const auto [p, q] = pairs.paired(pairs.points().map(
      [](const NodePtr& rows) { return rows / reduce_sum(rows, along(1, true)); }));
  const NodePtr middle = (p + q) / 2;
  return each("sqrt",
              pairs.sum(relative_entropy_term(p, middle) + relative_entropy_term(q, middle)) / 2);
}

struct Metric {
  std::string_view name;
  std::string_view options;
  NodePtr (*distances)(const Pairs&);
};

constexpr std::array metrics = std::to_array<Metric>({
    {"euclidean", "w", euclidean},
    {"sqeuclidean", "w", sqeuclidean},
    {"cityblock", "w", cityblock},
    {"chebyshev", "w", chebyshev},
    {"minkowski", "p w", minkowski},
    {"seuclidean", "V", seuclidean},
    {"mahalanobis", "VI", mahalanobis},
    {"cosine", "w", cosine},
    {"correlation", "w", correlation_distance},
    {"hamming", "w", hamming},
    {"jaccard", "w", jaccard},
    {"canberra", "w", canberra},
    {"braycurtis", "w", braycurtis},
    {"jensenshannon", "", jensenshannon},
});

NodePtr points_in(const Arguments& given, std::string_view parameter) {
  real_argument(given, parameter);
  return in_double_precision(given.array_of_ndim(parameter, 2, 2));
}

NodePtr distances(const Arguments& given, const Sides& points) {
  std::string names;
  for (const Metric& metric : metrics) names.append(names.empty() ? "" : " ").append(metric.name);
  const Metric& metric = metrics[given.choice("metric", names)];
  for (const std::string_view option : {"p", "w", "V", "VI"}) {
    if (given.has(option) && !is_among(option, metric.options))
      throw given.error(option, "the metric '{}' takes no {}", metric.name, option)
          .as(ExceptionClass::type_error);
  }
  return metric.distances(Pairs(given, points));
}

Value cdist(const Arguments& given) {
  const Sides points{points_in(given, "XA"), points_in(given, "XB")};
  if (points.u->length(1) != points.v->length(1))
    throw given.error("XB", "the points of XA have {}, but those of XB have {}",
                      counted(points.u->length(1), "coordinate"), points.v->length(1));
  return distances(given, points);
}

Value pdist(const Arguments& given) {
  const NodePtr points = points_in(given, "X");
  // The pairs are counted at once, which for more points would take minutes.
  constexpr Index most_points = Index{1} << 18;
  if (points->length(0) > most_points)
    throw given.error("X", "pdist takes at most {} points", most_points)
        .hint("reduce cdist(X, X) instead")
        .uncatchable();
  const NodePtr numbers = counting(points->length(0));
  return selected(distances(given, {points, points}), less(expand_dims(numbers, 1), numbers));
}

Axes free_among_points(const Arguments& /*given*/, std::size_t /*operand*/, int ndim) {
  return ndim == 2 ? Axes{0} : Axes();
}

}  // namespace

Builtins distance_functions() {
  return {
      {"spatial.distance.cdist",
       "XA:paired, XB:paired, metric='euclidean', *, out=None, p=None, w:paired=None, "
       "V:paired=None, VI=None",
       "The distance from each row of XA to each of XB. A reduction of it stores no matrix.",
       "spatial.distance.cdist([[0, 0], [3, 0]], [[3, 4]])", cdist, Method::opaque,
       Traits{.free_axes = free_among_points}},
      {"spatial.distance.pdist",
       "X:paired, metric='euclidean', *, out=None, p=None, w:paired=None, V:paired=None, VI=None",
       "The distance between each two rows, in the order of `triu_indices`.",
       "spatial.distance.pdist([[0, 0], [3, 0], [3, 4]])", pdist, Method::opaque,
       Traits{.free_axes = free_among_points}},
  };
}

}  // namespace ndc::library::stats
