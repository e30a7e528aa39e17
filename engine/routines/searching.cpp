#include "engine/routines/searching.h"

#include <algorithm>

#include "engine/core/text.h"
#include "engine/graph/creation.h"
#include "engine/graph/elementwise.h"
#include "engine/routines/ordering.h"

namespace ndc {
namespace {

/// All the keys of a strip take each step together. Nothing branches on a comparison, and their
/// loads overlap.
template <class T, class Passes>
void bisect(const T* table, Index length, const T* keys, Index* out, Index count, Passes passes) {
  constexpr Index strip = 64;
  for (; count > 0; count -= strip, keys += strip, out += strip) {
    const Index width = std::min(count, strip);
    std::fill_n(out, width, 0);
    for (Index left = length; left > 1; left -= left / 2) {
      const Index half = left / 2;
      for (Index i = 0; i < width; ++i) out[i] += half * passes(keys[i], table[out[i] + half - 1]);
    }
    for (Index i = 0; i < width; ++i) out[i] += passes(keys[i], table[out[i]]);
  }
}

void search(const Source& table, const Source& keys, Side side, const Region& region,
            std::byte* out) {
  const Index count = element_count(shape_of(region));
  ScratchFrame frame;
  std::byte* values = frame.take(count * itemsize(keys.type().dtype));
  keys.read(region, values);
  visit_type(Sortables{}, keys.type().dtype, [&]<class T>() {
    const auto run = [&](auto passes) {
      bisect(reinterpret_cast<const T*>(table.resident()), table.type().size(),
             reinterpret_cast<const T*>(values), reinterpret_cast<Index*>(out), count, passes);
    };
    if (side == Side::left) return run([](T key, T entry) { return SortsBefore()(entry, key); });
    run([](T key, T entry) { return !SortsBefore()(key, entry); });
  });
}

}  // namespace

NodePtr insertion_points(const NodePtr& table, const NodePtr& keys, Side side) {
  const ArrayType type{DType::int64, keys->shape()};
  if (table->size() == 0) return zeros(type);
  const DType dtype = sortable_dtype(promote(table->dtype(), keys->dtype()));
  const auto open = [=](const std::vector<SourcePtr>& sources) {
    ReadCost cost = sources[1]->cost();
    cost.per_element += itemsize(dtype);
    return function_source(
        type, sources[1]->layout(), cost,
        formatted("searchsorted({}, {})", sources[0]->describe(), sources[1]->describe()),
        [=](const Region& region, std::byte* out) {
          search(*sources[0], *sources[1], side, region, out);
        });
  };
  return make_node(type, op::Derive{open},
                   {kept(cast(table, dtype), {"a table to search"}), cast(keys, dtype)});
}

}  // namespace ndc
