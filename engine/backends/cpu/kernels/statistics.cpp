#include <limits>

#include "engine/backends/cpu/kernels/fold_columns.h"

namespace ndc::cpu::NDC_ISA {
namespace {

using ops::Statistic;

/// What is known of some values. All zeros stand for none.
struct RunningValue {
  double count;
  double value;
  double extra;
};

// Each of these merges two partial results, and gives the value of one.

struct Total {
  static constexpr bool has_extra = false;
  static RunningValue merged(const RunningValue& a, const RunningValue& b) {
    return {a.count + b.count, a.value + b.value, 0};
  }
  static double result(const Statistic& statistic, const RunningValue& all) {
    // An infinite sum leaves a NaN as its error.
    const double sum = all.value + (is_nan(all.extra) ? 0 : all.extra);
    return statistic.kind == Statistic::Kind::count ? all.count
           : statistic.kind == Statistic::Kind::sum ? sum
                                                    : sum / all.count;
  }
};

/// `extra` is what rounding took from the sum, by Knuth's two-sum.
struct CompensatedTotal : Total {
  static constexpr bool has_extra = true;
  static RunningValue merged(const RunningValue& a, const RunningValue& b) {
    const double sum = a.value + b.value;
    const double taken = sum - a.value;
    return {a.count + b.count, sum,
            a.extra + b.extra + ((a.value - (sum - taken)) + (b.value - taken))};
  }
};

/// The mean and the squared deviations from it, by the formula of Chan, Golub and LeVeque.
struct Moments {
  static constexpr bool has_extra = true;
  static RunningValue merged(const RunningValue& a, const RunningValue& b) {
    const double count = a.count + b.count;
    const double distance = b.value - a.value;
    const double shift = distance * (b.count / (count > 0 ? count : 1));
    return {count, a.value + shift, a.extra + b.extra + shift * (distance * a.count)};
  }
  static double result(const Statistic& statistic, const RunningValue& all) {
    const double freedom = all.count - statistic.ddof;
    // The deviations from an infinite mean are NaN.
    return (all.extra + 0 * all.value) /
           (freedom > 0 ? freedom : std::numeric_limits<double>::quiet_NaN());
  }
};

template <bool IsMinimum>
struct ExtremeValue {
  static constexpr bool has_extra = false;
  static RunningValue merged(const RunningValue& a, const RunningValue& b) {
    // Selections vectorise, where one compound condition does not.
    const double rival = b.count != 0 ? b.value : a.value;
    const double best = (IsMinimum ? rival < a.value : rival > a.value) ? rival : a.value;
    return {a.count + b.count, a.count == 0 ? b.value : best, 0};
  }
  static double result(const Statistic& /*statistic*/, const RunningValue& all) {
    return all.value;
  }
};

template <class Rule, class T>
struct StatisticOf {
  struct Row {
    double* counts;
    double* values;
    double* extras;

    Row(States states, Index first)
        : counts(plane<double>(states, 0) + first),
          values(plane<double>(states, 1) + first),
          extras(plane<double>(states, 2) + first) {}

    RunningValue at(Index column) const {
      return {counts[column], values[column], Rule::has_extra ? extras[column] : 0};
    }
    void set(Index column, RunningValue partial) const {
      counts[column] = partial.count;
      values[column] = partial.value;
      if constexpr (Rule::has_extra) extras[column] = partial.extra;
    }
    void clear(Index width) const {
      for (Index column = 0; column < width; ++column) set(column, {});
    }
  };

  /// A gap that is not skipped makes the count NaN, and so the result.
  static double gap_count(const Statistic& statistic) {
    return statistic.skips_nan ? 0 : std::numeric_limits<double>::quiet_NaN();
  }

  static RunningValue with_value(RunningValue partial, double x, double gap) {
    return Rule::merged(partial, {is_nan(x) ? gap : 1, is_nan(x) ? 0 : x, 0});
  }

  static T result(const Statistic& statistic, RunningValue all) {
    const double value = Rule::result(statistic, all);
    return static_cast<T>(
        all.count >= statistic.min_count ? value : std::numeric_limits<double>::quiet_NaN());
  }

  static void add_row(Row to, Row from, const T* x, Index width, double gap) {
#pragma omp simd
    for (Index i = 0; i < width; ++i) to.set(i, with_value(from.at(i), x[i], gap));
  }

  /// As add_row() for each in turn, but the states are loaded and stored once.
  static void add_four_rows(Row state, const T* x, Index stride, Index width, double gap) {
#pragma omp simd
    for (Index i = 0; i < width; ++i) {
      const auto plus = [&](RunningValue partial, Index row) {
        return with_value(partial, x[row * stride + i], gap);
      };
      state.set(i, plus(plus(plus(plus(state.at(i), 0), 1), 2), 3));
    }
  }

  static void add_runs(const Statistic& statistic, const std::byte* data, Index width,
                       const GroupRun* runs, Index run_count, States states) {
    // So many columns' states stay in the first cache.
    constexpr Index strip = 512;
    const double gap = gap_count(statistic);
    for (const GroupRun* run = runs; run != runs + run_count; ++run) {
      const T* const x = elements<T>(data) + run->start * width;
      if (width == 1) {
        const Row state(states, run->group);
        RunningValue partial = state.at(0);
        for (Index row = 0; row < run->rows; ++row) partial = with_value(partial, x[row], gap);
        state.set(0, partial);
        continue;
      }
      for (Index left = 0; left < width; left += strip) {
        const Row state(states, run->group * width + left);
        const Index columns = width - left < strip ? width - left : strip;
        Index row = 0;
        for (; row + 4 <= run->rows; row += 4)
          add_four_rows(state, x + row * width + left, width, columns, gap);
        for (; row < run->rows; ++row) add_row(state, state, x + row * width + left, columns, gap);
      }
    }
  }

  static void finish(const Statistic& given, States states, std::byte* out, Index count) {
    const Statistic statistic = given;
    const Row all(states, 0);
#pragma omp simd
    for (Index i = 0; i < count; ++i) elements<T>(out)[i] = result(statistic, all.at(i));
  }

  /// The method of van Herk, Gil and Werman. The rows are cut into blocks as long as a window, so
  /// each window is the end of one block and the start of the next. Nothing is ever subtracted, so
  /// an infinity or a large value leaves no trace in later windows.
  template <bool IsOneColumn>
  static void roll_columns(const Statistic statistic, const RollingRows job, States states,
                           T* out) {
    const Index width = IsOneColumn ? 1 : job.width;
    const double gap = gap_count(statistic);
    const auto add = [&](Row to, Row from, Index row) {
      if (row >= 0 && row < job.rows)
        return add_row(to, from, elements<T>(job.data) + row * job.stride, width, gap);
      for (Index i = 0; i < width; ++i) to.set(i, from.at(i));
    };
    const auto ending = [&](Index window) { return Row(states, (window + 1) * width); };
    const Row beginning(states, 0);
    for (Index done = 0; done < job.count;) {
      const Index rest = job.window - (job.phase + done) % job.window;
      const Index count = rest < job.count - done ? rest : job.count - done;
      const Index top = job.first + done;
      ending(count - 1).clear(width);
      for (Index row = rest - 1; row >= count - 1; --row)
        add(ending(count - 1), ending(count - 1), top + row);
      for (Index row = count - 2; row >= 0; --row) add(ending(row), ending(row + 1), top + row);
      beginning.clear(width);
      for (Index row = rest; row < job.window; ++row) add(beginning, beginning, top + row);
      for (Index window = 0; window < count; ++window, ++done) {
        if (window > 0) add(beginning, beginning, top + job.window + window - 1);
        const Row end = ending(window);
        T* const results = out + done * job.stride;
#pragma omp simd
        for (Index i = 0; i < width; ++i)
          results[i] = result(statistic, Rule::merged(end.at(i), beginning.at(i)));
      }
    }
  }

  static void roll(const Statistic& statistic, const RollingRows& job, States states,
                   std::byte* out) {
    job.width == 1 ? roll_columns<true>(statistic, job, states, elements<T>(out))
                   : roll_columns<false>(statistic, job, states, elements<T>(out));
  }

  static constexpr StatisticKernels kernels{add_runs, finish, roll};
};

}  // namespace

StatisticKernels statistic_kernels(Statistic::Kind kind, DType dtype) {
  return visit_type(Types<float, double>{}, dtype, [kind]<class T>() {
    using Sum = std::conditional_t<std::same_as<T, double>, CompensatedTotal, Total>;
    switch (kind) {
      case Statistic::Kind::variance: return StatisticOf<Moments, T>::kernels;
      case Statistic::Kind::minimum: return StatisticOf<ExtremeValue<true>, T>::kernels;
      case Statistic::Kind::maximum: return StatisticOf<ExtremeValue<false>, T>::kernels;
      default: return StatisticOf<Sum, T>::kernels;
    }
  });
}

}  // namespace ndc::cpu::NDC_ISA
