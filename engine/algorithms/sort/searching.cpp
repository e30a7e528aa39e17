#include "engine/algorithms/sort/searching.h"

#include <algorithm>
#include <cmath>

#include "engine/algorithms/sort/ordering.h"
#include "engine/base/text.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {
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

/// If the entries are about evenly spaced, as the edges of bins mostly are, arithmetic leaves two
/// to compare with. Returns whether they are.
template <class T, class Passes>
bool interpolate(const T* table, Index length, const T* keys, Index* out, Index count,
                 Passes passes) {
  if (length < 3 || length > count) return false;
  const auto first = static_cast<double>(table[0]);
  const double scale =
      static_cast<double>(length - 1) / (static_cast<double>(table[length - 1]) - first);
  const auto highest = static_cast<double>(length - 2);
  if (!std::isfinite(scale) || scale <= 0) return false;
  // It never falls as the key rises, and is highest for NaN.
  const auto guess = [=](T key) {
    return static_cast<Index>(
        std::max(0.0, std::min(highest, (static_cast<double>(key) - first) * scale)));
  };
  for (Index entry = 0; entry < length; ++entry)
    if (guess(table[entry]) != entry && guess(table[entry]) != entry - 1) return false;
  for (Index i = 0; i < count; ++i) {
    const Index near = guess(keys[i]);
    out[i] = near + passes(keys[i], table[near]) + passes(keys[i], table[near + 1]);
  }
  return true;
}

void search(const Source& table, const Source& keys, Side side, const Region& region,
            std::byte* out) {
  const Index count = element_count(shape_of(region));
  ScratchFrame frame;
  const TemporaryText temporary;
  std::byte* values = frame.take(count * itemsize(keys.type().dtype));
  keys.read(region, values);
  visit_type(Sortables{}, keys.type().dtype, [&]<class T>() {
    const auto run = [&](auto passes) {
      const auto* entries = reinterpret_cast<const T*>(table.resident());
      const auto* sought = reinterpret_cast<const T*>(values);
      auto* points = reinterpret_cast<Index*>(out);
      if constexpr (std::is_arithmetic_v<T>)
        if (interpolate(entries, table.type().size(), sought, points, count, passes)) return;
      bisect(entries, table.type().size(), sought, points, count, passes);
    };
    if (side == Side::left) return run([](T key, T entry) { return SortsBefore()(entry, key); });
    run([](T key, T entry) { return !SortsBefore()(key, entry); });
  });
}

}  // namespace

NodePtr insertion_points(const NodePtr& table, const NodePtr& keys, Side side) {
  const ArrayType type{DType::int64, keys->shape()};
  if (table->size() == 0) return zeros(type);
  const DType common = promote(table->dtype(), keys->dtype());
  if (is_time(common)) {
    const NodePtr sought = as_dates_if_at_hand(keys, common.calendar());
    const DType time = promote(common, sought->dtype());
    return insertion_points(each("sort_key", cast(table, time)),
                            each("sort_key", cast(sought, time)), side);
  }
  const DType dtype = sortable_dtype(common);
  const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& /*settings*/) {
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
                   {materialized(cast(table, dtype), {"a table to search"}), cast(keys, dtype)});
}

}  // namespace ndc::algorithms
