#pragma once

#include "engine/backends/device/source/kernel_text.h"

namespace ndc::device {

/// Reduces a LoopBody's outputs for one box of the results, in one batch or several.
///
/// The reduced elements are cut into segments, so that a small result keeps the device busy. Some
/// threads of a group, its lanes, share a segment and merge their states in a tree, and a second
/// kernel merges the segments. All of that follows from the shapes, so results repeat.
class DeviceReducer {
 public:
  /// `order` has all the axes, slowest first. `first` is the shape of the first batch, than which
  /// none is larger. With `shares_inputs`, many results read the same elements.
  DeviceReducer(Device& device, const LoopBody& body, const Axes& axes, const Axes& order,
                const Shape& first, bool is_only_batch, bool shares_inputs);

  /// `positions` gives each element's number among those that are reduced with it.
  void add(const Binding& batch, const DeviceBox& positions);

  /// Only the outputs, the faults and the lengths of the kept axes count.
  void finish(Binding results);

 private:
  /// How a group's threads are shared among results and lanes. Both counts are powers of two.
  struct Geometry {
    Index outputs;
    Index lanes;
    bool has_lanes_first;  ///< Neighbouring threads are lanes of one result.
    Index items;           ///< The results of each thread.
    Index segments;

    Index groups_in_a_segment() const { return ceil_div(outputs, group_size / lanes * items); }
  };

  /// What differs between the two kernels.
  struct Steps {
    Index length;
    std::string update;
    bool finishes;
  };

  void launch(KernelText& text, const Binding& binding, const KernelText::Loops& kept,
              const Geometry& geometry, const Steps& steps);
  std::string states_of(KernelText& text, std::size_t output, bool is_written) const;

  Device& device_;
  const LoopBody& body_;
  Axes kept_;
  Axes reduced_;
  Geometry geometry_;
  std::vector<MemoryPtr> states_;  ///< For each output, by segment. Empty if one launch does all.
  bool has_states_ = false;
};

}  // namespace ndc::device
