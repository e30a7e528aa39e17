#include "engine/backends/cpu/kernels/declarations.h"

// Recursive filters. Each lane of a vector has a row of its own, and does the arithmetic of a lone
// row, so no bit depends on the other rows or on the instruction set.

namespace ndc::cpu::NDC_ISA {
namespace {

/// `Lanes` is T, or a vector of them.
template <class T, class Lanes>
class CascadeRunner {
 public:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a lone row has one lane.
  static constexpr Index width = sizeof(Lanes) / sizeof(T);

  CascadeRunner(const Cascade& cascade, std::byte* spare)
      : cascade_(cascade), states_(reinterpret_cast<Lanes*>(spare)) {}

  /// Filters up to `width` of all the `rows`, from `first` on.
  void run(T* data, Index first, Index rows, Index length, Index inner, T* states) {
    // Spare lanes repeat the last row.
    std::array<Index, width> numbers;
    std::array<T*, width> starts;
    for (Index lane = 0; lane < width; ++lane) {
      numbers[lane] = first + lane < rows ? first + lane : rows - 1;
      starts[lane] = data + numbers[lane] / inner * length * inner + numbers[lane] % inner;
    }
    const auto for_each_state = [&](auto visit) {
      for (Index state = 0; state < cascade_.sections * cascade_.order; ++state) {
        for (Index lane = 0; lane < width; ++lane)
          visit(reinterpret_cast<T*>(states_ + state)[lane], states[state * rows + numbers[lane]]);
      }
    };
    for_each_state([](T& own, const T& kept) { own = kept; });
    for (Index done = 0; done < length; done += block) {
      const Index count = length - done < block ? length - done : block;
      for (Index step = 0, at = done * inner; step < count; ++step, at += inner)
        samples_[step] = gathered(starts, at, std::make_index_sequence<width>());
      filter_block(count);
      for (Index step = 0, at = done * inner; step < count; ++step, at += inner)
        scatter(samples_[step], starts, at);
    }
    for_each_state([](const T& own, T& kept) { kept = own; });
  }

 private:
  static constexpr Index block = 64;

  template <std::size_t... Lane>
  static Lanes gathered(const std::array<T*, width>& rows, Index at,
                        std::index_sequence<Lane...> /*all*/) {
    return Lanes{rows[Lane][at]...};
  }

  static void scatter(Lanes values, const std::array<T*, width>& rows, Index at) {
    if constexpr (width == 1) {
      rows[0][at] = values;
    } else {
      for (Index lane = 0; lane < width; ++lane) rows[lane][at] = values[lane];
    }
  }

  static Lanes times(const Lanes& x, T factor) {
    if constexpr (Complex<T>) {
      return complex_product(x, factor);
    } else {
      return x * factor;
    }
  }

  void filter_block(Index count) {
    for (Index section = 0; section < cascade_.sections;) {
      const T* coefficients =
          elements<T>(cascade_.coefficients) + section * 2 * (cascade_.order + 1);
      Lanes* const z = states_ + section * cascade_.order;
      const Index left = cascade_.sections - section;
      section += !cascade_.is_biquads ? any_order(coefficients, z, count)
                 : left >= 4          ? biquads<4>(coefficients, z, count)
                 : left == 3          ? biquads<3>(coefficients, z, count)
                 : left == 2          ? biquads<2>(coefficients, z, count)
                                      : biquads<1>(coefficients, z, count);
    }
  }

  /// Several sections in one loop hide each other's latency. It gives their number.
  template <Index Sections>
  Index biquads(const T* coefficients, Lanes* states, Index count) {
    std::array<Lanes, 2 * Sections> z;
    for (Index state = 0; state < 2 * Sections; ++state) z[state] = states[state];
    for (Index step = 0; step < count; ++step) {
      Lanes x = samples_[step];
      for (Index section = 0; section < Sections; ++section) {
        const T* b = coefficients + 6 * section;
        const T* a = b + 3;
        const Lanes y = times(x, b[0]) + z[2 * section];
        z[2 * section] = times(x, b[1]) - times(y, a[1]) + z[2 * section + 1];
        z[2 * section + 1] = times(x, b[2]) - times(y, a[2]);
        x = y;
      }
      samples_[step] = x;
    }
    for (Index state = 0; state < 2 * Sections; ++state) states[state] = z[state];
    return Sections;
  }

  Index any_order(const T* b, Lanes* z, Index count) {
    const Index order = cascade_.order;
    const T* a = b + order + 1;
    // The next output waits for this one state, so it stays in a register.
    Lanes next = z[0];
    for (Index step = 0; step < count; ++step) {
      const Lanes x = samples_[step];
      const Lanes y = next + times(x, b[0]);
      const auto delayed = [&](Index delay) {
        return delay < order ? z[delay] + times(x, b[delay]) - times(y, a[delay])
                             : times(x, b[delay]) - times(y, a[delay]);
      };
      next = delayed(1);
      // As a vector, this would load across the stores of the last step, which stalls.
#pragma omp simd if (simd : false)
      for (Index delay = 2; delay <= order; ++delay) z[delay - 1] = delayed(delay);
      samples_[step] = y;
    }
    z[0] = next;
    return 1;
  }

  const Cascade& cascade_;
  Lanes* states_;
  std::array<Lanes, block> samples_;
};

/// One register, as GCC passes a wider vector through memory.
template <class T>
struct CascadeVector {
#ifdef __AVX512F__
  static constexpr Index bytes = cascade_vector_bytes;
#elif defined(__AVX2__)
  static constexpr Index bytes = 32;
#else
  static constexpr Index bytes = 16;
#endif
  using Lanes [[gnu::vector_size(bytes)]] = T;
};

}  // namespace

void run_cascade(const Cascade& cascade, std::byte* data, Index outer, Index length, Index inner,
                 std::byte* states, std::byte* spare) {
  visit_type(Join<Types<float, double>, Complexes>{}, cascade.dtype, [&]<class T>() {
    const Index rows = outer * inner;
    Index row = 0;
    if constexpr (!Complex<T>) {
      CascadeRunner<T, typename CascadeVector<T>::Lanes> several(cascade, spare);
      for (; row + 1 < rows; row += several.width)
        several.run(elements<T>(data), row, rows, length, inner, elements<T>(states));
    }
    CascadeRunner<T, T> lone(cascade, spare);
    for (; row < rows; ++row)
      lone.run(elements<T>(data), row, rows, length, inner, elements<T>(states));
  });
}

}  // namespace ndc::cpu::NDC_ISA
