#include "engine/library/scipy/signal/filters.h"

#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/signal/fir_filter.h"
#include "engine/algorithms/signal/iir_filter.h"
#include "engine/exec/evaluate.h"

namespace ndc::library::signal {

LinearFilter::LinearFilter(const Arguments& given) {
  if (given.find("sos") != nullptr) {
    *this = with_span(given.find("sos")->span,
                      [&] { return LinearFilter(with_ndim(numbers_argument(given, "sos"), 2)); });
    return;
  }
  b_ = with_ndim(coefficients_argument(given, "b"), 2);
  a_ = with_ndim(coefficients_argument(given, "a"), 2);
}

LinearFilter::LinearFilter(const NodePtr& sos) : is_biquads_(true) {
  if (sos->ndim() != 2 || sos->length(1) != 6 || sos->length(0) == 0)
    throw Error("sos must have shape (sections, 6), but has {}", sos->shape());
  b_ = slice_along(sos, 1, 0, 3);
  a_ = slice_along(sos, 1, 3);
  if (exec::holds_anywhere(not_equal(slice_along(a_, 1, 0, 1), 1)))
    throw Error("sos[:, 3] must be all ones");
}

NodePtr LinearFilter::normalized(const NodePtr& coefficients, DType dtype) const {
  if (is_biquads_) return cast(coefficients, dtype);
  const NodePtr first = cast(slice_along(a_, 1, 0, 1), dtype);
  if (!exec::holds_anywhere(first)) throw Error("a[0] cannot be zero");
  return cut_or_padded(cast(coefficients, dtype) / first, order() + 1);
}

std::pair<NodePtr, NodePtr> LinearFilter::applied(NodePtr x, int axis, NodePtr state,
                                                  bool gives_state) const {
  DType dtype = promote(promote(b_->dtype(), a_->dtype()), x->dtype());
  if (state) dtype = promote(dtype, state->dtype());
  if (!is_inexact(dtype) || computed_as(dtype) != dtype)
    throw Error("a filter cannot work in {}", dtype)
        .hint("make the coefficients float64, as in [1.0, 2.0]")
        .uncatchable();
  x = cast(x, dtype);
  const bool starts_at_rest = !state;
  const Index length = x->length(axis);
  state = broadcast_to(state ? cast(state, dtype) : zeros({dtype, {}}),
                       followed_by({sections()}, with_length(x->shape(), axis, order())));
  const NodePtr b = normalized(b_, dtype);
  if (x->size() == 0) return {x, state};
  if (a_->length(1) > 1) {
    const std::vector<NodePtr> results = filtered_recursively(
        {stack({b, normalized(a_, dtype)}, 1), is_biquads_}, x, axis, state, gives_state);
    return {results[0], gives_state ? results[1] : nullptr};
  }
  // Without feedback it is a convolution, whose tail is the final state.
  NodePtr all =
      swap_axes(sliding_products(swap_axes(zero_padded(x, axis, order(), order()), axis, -1),
                                 reversed_along(flattened(b), 0)),
                axis, -1);
  if (!starts_at_rest) all = all + zero_padded(subscript_axis(state, 0, 0), axis, 0, length);
  return {slice_along(all, axis, 0, length), expand_dims(slice_along(all, axis, length), 0)};
}

NodePtr LinearFilter::steady_state() const {
  const DType dtype = inexact_dtype(promote(b_->dtype(), a_->dtype()));
  const NodePtr b = normalized(b_, dtype);
  const NodePtr a = normalized(a_, dtype);
  const NodePtr feedback = reduce_sum(a, along(1, true));
  if (exec::holds_anywhere(equal(feedback, 0)))
    throw Error("a filter with a pole at 1 has no steady state");
  const NodePtr gains = reduce_sum(b, along(1, true)) / feedback;
  // Each delay holds the sum of the later terms, and a section's input is the gain of those before.
  const NodePtr delays =
      accumulate(ufunc_named("add"), reversed_along(slice_along(b - gains * a, 1, 1), 1), 1, {});
  const NodePtr inputs =
      concatenate({full({dtype, {1, 1}}, true), slice_along(gains, 0, 0, -1)}, 0);
  return reversed_along(delays, 1) * accumulate(ufunc_named("multiply"), inputs, 0, {});
}

Index LinearFilter::usual_padding() const {
  if (!is_biquads_) return 3 * (order() + 1);
  const auto first_order_parts = [](const NodePtr& rows) {
    return read_index(reduce_sum(equal(slice_along(rows, 1, 2), 0), {}));
  };
  return 3 * (2 * sections() + 1 - std::min(first_order_parts(b_), first_order_parts(a_)));
}

NodePtr LinearFilter::applied_both_ways(const NodePtr& x, int axis, Extension how,
                                        Index padding) const {
  const Index length = x->length(axis);
  if (length <= padding)
    throw Error("the signal has {}, but needs more than the {} that pad each end",
                counted(length, "sample"), padding);
  const NodePtr steady = reshape(
      steady_state(), followed_by({sections()}, with_length(Shape(x->ndim(), 1), axis, order())));
  const auto filtered_and_reversed = [&](const NodePtr& input) {
    return reversed_along(applied(input, axis, steady * slice_along(input, axis, 0, 1)).first,
                          axis);
  };
  return slice_along(
      filtered_and_reversed(filtered_and_reversed(with_margins(x, axis, padding, how))), axis,
      padding, padding + length);
}

NodePtr LinearFilter::response(const NodePtr& frequencies) const {
  const auto values_of = [&](const NodePtr& rows) {
    const NodePtr angles = along_axis(frequencies, 0, 3) * counting(rows->length(1));
    return reduce_sum(rows * complex_from(each("cos", angles), 0.0 - each("sin", angles)),
                      along(2));
  };
  return reduce_prod(values_of(b_) / values_of(a_), along(1));
}

}  // namespace ndc::library::signal
