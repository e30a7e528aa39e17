#pragma once

#include <cstring>

#include "engine/backends/cpu/kernels/declarations.h"

// A reduction is written once, down the columns of a matrix, where it vectorises. An Accumulator
// has:
//   lanes                  how many columns keep the vector units busy;
//   input_size, state_size bytes of an element, and of a state in one plane;
//   add_rows(states, seen, data, rows, width);
//   merge(states, seen, later, later_seen, width);
//   finish(states, out, width);
//   fault(states, width)   optionally;
//   turns_states           optionally, if both sizes are constants.

namespace ndc::cpu::NDC_ISA {

template <class T>
T* plane(States states, int field) {
  return reinterpret_cast<T*>(states.data + field * states.plane_bytes);
}

inline States shifted(States states, Index bytes) {
  return {states.data + bytes, states.plane_bytes};
}

/// As Accumulator::merge, but the states may have seen nothing yet.
template <class Accumulator>
void absorb(const Accumulator& accumulator, int planes, States states, Index seen, States later,
            Index later_seen, Index width) {
  if (seen > 0) return accumulator.merge(states, seen, later, later_seen, width);
  for (int field = 0; field < planes; ++field)
    std::memcpy(plane<std::byte>(states, field), plane<std::byte>(later, field),
                width * accumulator.state_size);
}

/// Folds a tall, narrow matrix as a wide one, with several rows side by side, and then merges the
/// copies of each column in halves.
template <class Accumulator>
void add_narrow_rows(const Accumulator& accumulator, int planes, States states, Index seen,
                     const std::byte* data, Index rows, Index width) {
  constexpr Index most_bytes = 4096;
  alignas(64) std::array<std::byte, most_bytes> storage;
  const Index state_bytes = width * accumulator.state_size;
  Index abreast = 1;
  while (2 * abreast * width <= accumulator.lanes && 4 * abreast <= rows) abreast *= 2;
  if (abreast == 1) return accumulator.add_rows(states, seen, data, rows, width);

  const States wide{storage.data(), abreast * state_bytes};
  const Index row_bytes = width * accumulator.input_size;
  Index taken = rows / abreast;
  accumulator.add_rows(wide, 0, data, taken, abreast * width);
  for (Index half = abreast / 2; half > 0; half /= 2) {
    accumulator.merge(wide, taken, shifted(wide, half * state_bytes), taken, half * width);
    taken *= 2;
    // Each bit of the number of rows that were left over is one more row at its width.
    if ((rows & half) == 0) continue;
    accumulator.add_rows(wide, taken, data + taken * half * row_bytes, 1, half * width);
    ++taken;
  }
  absorb(accumulator, planes, states, seen, wide, rows, width);
}

/// The side of the square in add_runs_together().
inline constexpr Index runs_together = 16;

/// Folds that many dense runs of `length` elements, each into a state of its own. Each is first
/// folded into a row of a square of states. That is then transposed, so that merging the copies
/// vectorises across the runs.
template <class Accumulator>
void add_runs_together(const Accumulator& accumulator, int planes, States states, Index seen,
                       const std::byte* data, Index length) {
  constexpr Index side = runs_together;
  constexpr Index input_size = Accumulator::input_size;
  constexpr Index state_size = Accumulator::state_size;
  constexpr Index most_planes = 3;
  constexpr Index plane_bytes = side * side * state_size;
  alignas(64) std::array<std::byte, most_planes * plane_bytes> by_run;
  alignas(64) std::array<std::byte, most_planes * plane_bytes> by_copy;
  alignas(64) std::array<std::byte, side * side * input_size> leftovers;
  Index taken = length / side;
  for (Index run = 0; run < side; ++run, data += length * input_size) {
    accumulator.add_rows({&by_run[run * side * state_size], plane_bytes}, 0, data, taken, side);
    for (Index extra = 0; extra < length % side; ++extra)
      std::memcpy(&leftovers[(extra * side + run) * input_size],
                  data + (taken * side + extra) * input_size, input_size);
  }
  for (Index start = 0; start < planes * plane_bytes; start += plane_bytes) {
    for (Index place = 0; place < side * side; ++place)
      std::memcpy(&by_copy[start + (place % side * side + place / side) * state_size],
                  &by_run[start + place * state_size], state_size);
  }
  const States totals{by_copy.data(), plane_bytes};
  for (Index half = side / 2; half > 0; half /= 2, taken *= 2)
    accumulator.merge(totals, taken, shifted(totals, half * side * state_size), taken, half * side);
  accumulator.add_rows(totals, taken, leftovers.data(), length % side, side);
  absorb(accumulator, planes, states, seen, totals, length, side);
}

/// A Reducer's functions, made from an Accumulator. A complex element is two columns if `Parts`
/// is 2.
template <class Accumulator, int Parts = 1>
struct ColumnReducer {
  static void update(const Reducer& reducer, const Fold& fold, const std::byte* data,
                     States states) {
    const Accumulator accumulator(reducer);
    const Index width = fold.inner * Parts;
    Index outer = 0;
    if constexpr (requires { Accumulator::turns_states; }) {
      constexpr Index longest_run = 2048;
      const bool has_runs =
          width == 1 && fold.length > longest_short_fold && fold.length <= longest_run;
      for (; has_runs && outer + runs_together <= fold.outer; outer += runs_together) {
        add_runs_together(accumulator, reducer.planes, states, fold.seen, data, fold.length);
        states = shifted(states, runs_together * accumulator.state_size);
        data += runs_together * fold.length * accumulator.input_size;
      }
    }
    for (; outer < fold.outer; ++outer) {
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

}  // namespace ndc::cpu::NDC_ISA
