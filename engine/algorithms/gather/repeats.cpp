#include "engine/algorithms/gather/repeats.h"

#include <algorithm>
#include <numeric>

#include "engine/algorithms/scan/scan.h"
#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

/// It counts the ends that each position has passed, since a branch on each would be mispredicted.
void number_runs(std::span<const Index> ends, const Interval& wanted, Index* out) {
  const auto first = std::upper_bound(ends.begin(), ends.end(), wanted.start);
  const auto last = std::upper_bound(first, ends.end(), wanted.last());
  std::fill_n(out, wanted.count, 0);
  out[0] = first - ends.begin();
  for (auto end = first; end != last; ++end)
    ++out[wanted.step == 1 ? *end - wanted.start : ceil_div(*end - wanted.start, wanted.step)];
  std::partial_sum(out, out + wanted.count, out);
}

}  // namespace

NodePtr repeated_positions(const NodePtr& counts) {
  if (real_value(exec::read_number(reduce_sum(counts, {.dtype = DType::float64}))) >= 0x1p62)
    throw Error("the repeated array is too large: its size does not fit in 64 bits");
  return run_numbers(accumulate(ufunc_named("add"), counts, 0, {}),
                     static_cast<Index>(integer_value(exec::read_number(reduce_sum(counts, {})))));
}

NodePtr run_numbers(const NodePtr& ends, Index count) {
  const ArrayType type{DType::int64, {count}};
  const auto open = [type](const std::vector<SourcePtr>& sources, const Settings& /*settings*/) {
    return function_source(type, {{0}, {1}, {1}}, {}, "repeated positions",
                           [totals = sources[0]](const Region& region, std::byte* out) {
                             number_runs({reinterpret_cast<const Index*>(totals->resident()),
                                          static_cast<std::size_t>(totals->type().size())},
                                         region[0], reinterpret_cast<Index*>(out));
                           });
  };
  return make_node(type, op::Derive{open}, {materialized(ends, {"repeat"})});
}

}  // namespace ndc::algorithms
