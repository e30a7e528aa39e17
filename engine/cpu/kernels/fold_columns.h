#pragma once

#include <cstring>

#include "engine/cpu/kernels/elements.h"

// A reduction is written once, down the columns of a matrix, where it vectorises. An Accumulator
// has:
//   lanes                  how many columns keep the vector units busy;
//   input_size, state_size bytes of an element, and of a state in one plane;
//   add_rows(states, seen, data, rows, width);
//   merge(states, seen, later, later_seen, width);
//   finish(states, out, width);
//   fault(states, width)   optionally.

namespace ndc::NDC_ISA {

template <class T>
T* plane(States states, int field) {
  return reinterpret_cast<T*>(states.data + field * states.plane_bytes);
}

inline States shifted(States states, Index bytes) {
  return {states.data + bytes, states.plane_bytes};
}

/// Folds a tall, narrow matrix as a wide one, with several rows side by side, and then merges the
/// copies of each column in halves.
template <class Accumulator>
void add_narrow_rows(const Accumulator& accumulator, int planes, States states, Index seen,
                     const std::byte* data, Index rows, Index width) {
  constexpr Index most_bytes = 4096;
  alignas(64) std::array<std::byte, most_bytes> storage;
  const Index state_bytes = width * accumulator.state_size;
  while (rows > 0) {
    Index abreast = 1;
    while (2 * abreast * width <= accumulator.lanes && 4 * abreast <= rows) abreast *= 2;
    if (abreast == 1) return accumulator.add_rows(states, seen, data, rows, width);

    const States wide{storage.data(), abreast * state_bytes};
    Index taken = rows / abreast;
    accumulator.add_rows(wide, 0, data, taken, abreast * width);
    for (Index half = abreast / 2; half > 0; half /= 2, taken *= 2) {
      accumulator.merge(wide, taken, shifted(wide, half * state_bytes), taken, half * width);
    }
    if (seen > 0) {
      accumulator.merge(states, seen, wide, taken, width);
    } else {
      for (int field = 0; field < planes; ++field) {
        std::memcpy(plane<std::byte>(states, field), plane<std::byte>(wide, field), state_bytes);
      }
    }
    seen += taken;
    rows -= taken;
    data += taken * width * accumulator.input_size;
  }
}

/// A Reducer's functions, made from an Accumulator. A complex element is two columns if `Parts`
/// is 2.
template <class Accumulator, int Parts = 1>
struct ColumnReducer {
  static void update(const Reducer& reducer, const Fold& fold, const std::byte* data,
                     States states) {
    const Accumulator accumulator(reducer);
    const Index width = fold.inner * Parts;
    for (Index outer = 0; outer < fold.outer; ++outer) {
      if (fold.length > longest_short_fold) {
        add_narrow_rows(accumulator, reducer.planes, states, fold.seen, data, fold.length, width);
      } else {
        accumulator.add_rows(states, fold.seen, data, fold.length, width);
      }
      states = shifted(states, width * accumulator.state_size);
      data += fold.length * width * accumulator.input_size;
    }
  }

  static void merge(const Reducer& reducer, States states, Index seen, States later,
                    Index later_seen, Index count) {
    Accumulator(reducer).merge(states, seen, later, later_seen, count * Parts);
  }

  static Fault finish(const Reducer& reducer, States states, std::byte* out, Index count) {
    const Accumulator accumulator(reducer);
    accumulator.finish(states, out, count * Parts);
    if constexpr (requires { accumulator.fault(states, count); })
      return accumulator.fault(states, count);
    return Fault::none;
  }

  static Reducer make(DType result, int planes, Kernel combine = nullptr) {
    return {result, planes, itemsize(result), update, merge, finish, combine};
  }
};

}  // namespace ndc::NDC_ISA
