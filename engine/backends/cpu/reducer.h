#pragma once

#include <span>

#include "engine/ops/kernel.h"
#include "engine/storage/region.h"

namespace ndc::cpu {

/// The running results of a reduction, one for each output. Each field of the state is a plane of
/// its own, so that updates vectorise.
struct States {
  std::byte* data = nullptr;
  Index plane_bytes = 0;
};

/// Dense data of shape (outer, length, inner), to be reduced along its middle axis.
struct Fold {
  Index outer = 1;
  Index length = 1;
  Index inner = 1;

  /// Elements that each state has taken in so far. At 0 the states are uninitialised.
  Index seen = 0;

  /// Where the `length` rows lie among all that are reduced: a nest of loops, slowest first, whose
  /// starts add up.
  std::span<const Interval> rows = {};
};

/// A mergeable reduction over one dtype.
struct Reducer {
  DType result = DType::float64;
  int planes = 1;
  Index plane_itemsize = 0;

  void (*update)(const Reducer&, const Fold&, const std::byte* data, States) = nullptr;

  /// Takes in states that have seen `later_seen` elements, after these saw `seen`. Both are over 0.
  void (*merge)(const Reducer&, States, Index seen, States later, Index later_seen,
                Index count) = nullptr;

  Fault (*finish)(const Reducer&, States, std::byte* out, Index count) = nullptr;

  /// The binary kernel, for a reducer that is made from one.
  Kernel combine = nullptr;
};

}  // namespace ndc::cpu
