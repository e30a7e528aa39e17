#include "engine/backends/cpu/kernels/fold_columns.h"

namespace ndc::cpu::NDC_ISA {
namespace {

constexpr Index search_strip = 256;

/// The number, among all reduced elements, of row `row` of a Fold.
Index row_number(const Fold& fold, Index row) {
  Index number = 0;
  for (std::size_t level = fold.rows.size(); level-- > 0;) {
    const Interval& loop = fold.rows[level];
    number += loop.start + (level > 0 ? row % loop.count : row) * loop.step;
    if (level > 0) row /= loop.count;
  }
  return number;
}

/// argmin or argmax. The first NaN wins, and otherwise the first of equal extremes.
template <class T, bool Largest>
struct ExtremePosition {
  struct Best {
    T value;
    Index number;
  };

  static bool beats(T x, T best) {
    if constexpr (std::floating_point<T>) {
      return !(Largest ? x <= best : x >= best) & !is_nan(best);
    } else {
      return (Largest ? is_less(best, x) : is_less(x, best)) || (is_nan(x) && !is_nan(best));
    }
  }

  static void offer(Best& best, const Best& other) {
    const bool earlier_tie = other.number < best.number && !beats(best.value, other.value);
    if (beats(other.value, best.value) || earlier_tie) best = other;
  }

  static void record(const Fold& fold, Best& state, T value, Index row) {
    const Best found{value, row_number(fold, row)};
    if (fold.seen == 0) state = found;
    offer(state, found);
  }

  /// Most strips hold nothing better, and finding that out vectorises.
  static void search_run(const Fold& fold, const T* x, Best& state) {
    Index best = 0;
    for (Index first = 0; first < fold.length; first += search_strip) {
      const Index end = first + search_strip < fold.length ? first + search_strip : fold.length;
      T value = x[best];
      int better = 0;
      for (Index row = first; row < end; ++row) better += beats(x[row], value);
      for (Index row = first; better > 0 && row < end; ++row) {
        if (beats(x[row], value)) value = x[best = row];
      }
    }
    record(fold, state, x[best], best);
  }

  static void search_columns(const Fold& fold, const T* x, Best* states, Index width) {
    std::array<T, search_strip> values;
    std::array<std::int32_t, search_strip> rows;
    for (Index column = 0; column < width; ++column) {
      values[column] = x[column];
      rows[column] = 0;
    }
    for (std::int32_t row = 1; row < fold.length; ++row) {
      x += fold.inner;
      for (Index column = 0; column < width; ++column) {
        const bool better = beats(x[column], values[column]);
        values[column] = better ? x[column] : values[column];
        rows[column] = better ? row : rows[column];
      }
    }
    for (Index column = 0; column < width; ++column) {
      record(fold, states[column], values[column], rows[column]);
    }
  }

  static void update(const Reducer& /*unused*/, const Fold& fold, const std::byte* data,
                     States states) {
    const T* x = elements<T>(data);
    auto* best = plane<Best>(states, 0);
    for (Index outer = 0; outer < fold.outer; ++outer) {
      if (fold.inner == 1) search_run(fold, x, *best);
      for (Index first = 0; fold.inner > 1 && first < fold.inner; first += search_strip) {
        const Index left = fold.inner - first;
        search_columns(fold, x + first, best + first, left < search_strip ? left : search_strip);
      }
      x += fold.length * fold.inner;
      best += fold.inner;
    }
  }

  static void merge(const Reducer& /*unused*/, States states, Index /*seen*/, States later,
                    Index /*later_seen*/, Index count) {
    for (Index index = 0; index < count; ++index) {
      offer(plane<Best>(states, 0)[index], plane<Best>(later, 0)[index]);
    }
  }

  static Fault finish(const Reducer& /*unused*/, States states, std::byte* out, Index count) {
    for (Index index = 0; index < count; ++index) {
      elements<Index>(out)[index] = plane<Best>(states, 0)[index].number;
    }
    return Fault::none;
  }
};

template <bool Largest>
Reducer extreme_position_reducer(DType dtype) {
  return visit_type(NumpyNumbers{}, dtype, []<class T>() {
    using Search = ExtremePosition<Stored<Computed<T>>, Largest>;
    return Reducer{DType::int64,  1, sizeof(typename Search::Best), Search::update, Search::merge,
                   Search::finish};
  });
}

}  // namespace

Reducer argmin_reducer(DType dtype) { return extreme_position_reducer<false>(dtype); }
Reducer argmax_reducer(DType dtype) { return extreme_position_reducer<true>(dtype); }

}  // namespace ndc::cpu::NDC_ISA
