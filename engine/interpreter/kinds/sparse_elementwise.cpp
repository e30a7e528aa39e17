#include <algorithm>

#include "engine/algorithms/sparse/pairing.h"
#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::interpreter {
namespace {

bool is_sparse_value(const Value& value) { return kind_as<Sparse>(value) != nullptr; }

/// With length 1 along the axes over which it only repeats.
NodePtr without_repeats(const NodePtr& array) {
  // This makes one view of any that lie over one another.
  const NodePtr same = view(array, array->shape(), broadcast_map(array->shape(), array->ndim()));
  const auto* stretched = same->as<op::View>();
  return stretched != nullptr ? view(same->operands()[0],
                                     varying_shape(stretched->map, same->shape()), stretched->map)
                              : same;
}

/// One element-wise call, which can be made again on other elements of its arrays.
class Elementwise {
 public:
  explicit Elementwise(const Request& request) : request_(request) {
    for (const Argument& argument : request.arguments()) {
      const bool is_array = is_numeric(argument.value) && !argument.value.is<Number>();
      if (!is_array ||
          (request.method() == Method::call_on_first && &argument != &request.subject()))
        continue;
      (is_sparse_value(argument.value) ? sparse_ : dense_).push_back(&argument);
      shape_ = broadcast_shapes(shape_, shape_in(argument.value));
    }
  }

  const Shape& shape() const { return shape_; }
  std::size_t sparse_count() const { return sparse_.size(); }

  /// Whether every sparse array in the call is an operand of its own.
  bool is_simple() const {
    const std::vector<Argument>& all = request_.arguments();
    return std::count_if(all.begin(), all.end(), [](const Argument& one) {
             return has_kind(one.value);
           }) == std::ssize(sparse_);
  }

  /// Then zeros stay zero, and a dense operand need not be read to know it.
  bool is_product_with_integers() const {
    return request_.function().traits.scaling == Scaling::multiplies && dense_.size() == 1 &&
           is_integral(to_array(dense_[0]->value)->dtype());
  }

  /// What comes of the elements that are not stored, but for any that `stored` has.
  Value on_zeros(const Argument* stored = nullptr) const {
    const CurrentSpan no_overflow_warnings({});
    return run(
        [&](const Argument& argument) {
          return &argument == stored ? to_sparse(argument.value).values
                                     : zeros_as(argument.value, {});
        },
        without_repeats);
  }

  Value at(const algorithms::SparseArray& pattern) const {
    return run(
        [&](const Argument& argument) {
          return algorithms::elements_at(to_sparse(argument.value), pattern);
        },
        [&](const NodePtr& dense) {
          return dense->ndim() == 0 ? dense : algorithms::elements_at(dense, pattern);
        });
  }

  /// The positions at which the result may not be zero.
  algorithms::SparseArray pattern(bool needs_all) const {
    std::vector<const Argument*> sources = sparse_;
    std::stable_sort(sources.begin(), sources.end(),
                     [](const Argument* left, const Argument* right) {
                       return to_array(left->value)->size() > to_array(right->value)->size();
                     });
    // In a product, the smaller operand need not be stretched.
    if (!needs_all && sources.size() == 2 && dense_.empty() && !has_nonzero(on_zeros(sources[1])))
      sources.pop_back();
    algorithms::SparseArray all = broadcast_to(to_sparse(sources[0]->value), shape_);
    for (const Argument* other : std::span(sources).subspan(1))
      all = algorithms::with_positions_of_both(all, broadcast_to(to_sparse(other->value), shape_));
    return all;
  }

  static bool has_nonzero(const Value& results) {
    bool found = false;
    with_each(results, [&](const Value& result) {
      found = found || exec::holds_anywhere(to_array(result));
      return result;
    });
    return found;
  }

 private:
  Value run(const std::function<NodePtr(const Argument&)>& for_sparse,
            const std::function<NodePtr(const NodePtr&)>& for_dense) const {
    return request_.with([&](const Argument& argument) -> Value {
      if (std::count(sparse_.begin(), sparse_.end(), &argument) > 0) return for_sparse(argument);
      return std::count(dense_.begin(), dense_.end(), &argument) > 0
                 ? for_dense(to_array(argument.value))
                 : argument.value;
    });
  }

  const Request& request_;
  std::vector<const Argument*> sparse_;
  std::vector<const Argument*> dense_;
  Shape shape_;
};

}  // namespace

std::optional<Value> sparse_elementwise(const Request& request) {
  const Elementwise call(request);
  if (!call.is_simple() || request.given().rest().size() > 1) return std::nullopt;
  const Value from_zeros = call.on_zeros();
  if (from_zeros.is<None>() ||
      (!call.is_product_with_integers() && Elementwise::has_nonzero(from_zeros)))
    return std::nullopt;

  const algorithms::SparseArray pattern = call.pattern(false);
  Value results = with_each(call.at(pattern), [&](const Value& values) {
    const algorithms::SparseArray result =
        pattern.with_values(broadcast_to(to_array(values), {pattern.count()}));
    // As in SciPy, arithmetic on one array keeps its positions. That keeps it lazy too.
    const bool keeps_positions = request.ufunc() != nullptr && call.sparse_count() == 1 &&
                                 result.values->dtype() != DType::boolean &&
                                 request.ufunc()->info.promotion != Promotion::selection;
    return sparse_value(keeps_positions ? result
                                        : algorithms::entries_where(result, result.values));
  });
  for (const Argument& argument : request.arguments()) {
    if (argument.changed) argument.changed = results;
  }
  return results;
}

std::optional<Value> sparse_comparison(const Request& request) {
  const std::vector<Argument>& all = request.arguments();
  std::vector<Shape> shapes;
  for (const Argument& argument : all) {
    if (is_sparse_value(argument.value)) shapes.push_back(shape_in(argument.value));
  }
  // Beside a dense array or a number, every element counts, and other shapes are quick to refuse.
  if (shapes.size() != 2 || (request.method() == Method::compare_whole && shapes[0] != shapes[1]))
    return request.with(
        [](const Argument& argument) { return without_kind<Sparse>(argument.value); });
  const Elementwise call(request);
  const algorithms::SparseArray pattern = call.pattern(true);
  const bool has_zeros = pattern.count() < element_count(call.shape());
  return boolean((!has_zeros || to_truth(call.on_zeros())) && to_truth(call.at(pattern)));
}

}  // namespace ndc::interpreter
