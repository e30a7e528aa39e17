#pragma once

#include <map>
#include <string>

#include "engine/backends/device/device.h"
#include "engine/backends/device/source/loop_body.h"

namespace ndc::device {

/// Where a LoopBody's elements are, for one batch. Each box has a stride for each axis of `shape`.
struct Binding {
  Shape shape;
  std::vector<DeviceBox> inputs;
  std::vector<DeviceBox> outputs;
  MemoryPtr faults = nullptr;  ///< Null if the body has no checks.
};

/// What the kinds of kernel share: loops, the addresses of elements, and arguments. The text
/// depends on which strides are 0 or 1 but not on lengths, so that arrays of other sizes share a
/// kernel.
class KernelText {
 public:
  /// Neighbouring axes that every box walks as one, with the last of them standing for all.
  struct Loop {
    int axis;
    Index length;
  };
  using Loops = std::vector<Loop>;

  /// The binding's boxes, and `others`, decide which axes can be joined.
  KernelText(const LoopBody& body, const Binding& binding, std::vector<DeviceBox> others = {});

  /// The fewest loops that walk those axes, slowest first. Their indices may then be used.
  Loops add_loops(const Axes& axes);
  static Index steps_of(std::span<const Loop> loops);

  /// Statements that give the indices of the loops at the step of that number.
  std::string indices(std::span<const Loop> loops, const std::string& step);

  /// An element at the current indices.
  std::string element(const DeviceBox& box, bool is_written = false);

  /// The memory as an array of `type`.
  std::string array(const MemoryPtr& memory, const std::string& type, bool is_written);

  /// The argument that has this value, as an `Index`.
  std::string number(Index value);

  /// Makes a kernel of the statements, which may include the body's, and queues it.
  void launch(Device& device, const std::string& statements, Index groups);

 private:
  std::string word(std::uint64_t value);
  std::string position(const DeviceBox& box);

  const LoopBody& body_;
  const Binding& binding_;
  std::vector<DeviceBox> boxes_;
  Loops loops_;
  Index longest_walk_ = 1;
  std::vector<MemoryPtr> memories_;
  std::vector<std::string> memory_parameters_;
  std::vector<std::uint64_t> words_;
  /// By axis and value, so that the compiler sees which addresses move together.
  std::map<std::pair<int, Index>, std::string> strides_;
};

}  // namespace ndc::device
