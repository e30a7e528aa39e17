#pragma once

#include <memory>

#include "engine/backends/jit/program.h"

namespace ndc::jit {

/// What compiled code reads and writes. Outputs are dense, and overlap no input.
struct Arguments {
  const std::byte* const* inputs;
  std::byte* const* outputs;
  /// For each inner loop in turn: its length, and the stride in bytes of each input.
  const Index* loops = nullptr;
};

/// A Program in executable memory. Threads may share one.
class MachineCode {
 public:
  /// Along loop 0, an input that `is_uniform` has one element, and the others are dense. Null if
  /// the system refuses executable memory. The processor must have the instruction set.
  static std::shared_ptr<const MachineCode> generate(const Program& program,
                                                     const std::vector<bool>& is_uniform,
                                                     InstructionSet set);

  MachineCode(void* memory, std::size_t size, Index shortest)
      : memory_(memory), size_(size), shortest_(shortest) {}
  ~MachineCode();
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;

  /// The fewest elements that it can compute.
  Index shortest() const { return shortest_; }
  static constexpr Index shortest_of_any = 8;

  /// False if the outputs may be wrong, or there may be a Fault to report.
  bool run(const Arguments& arguments, Index count) const;

 private:
  void* memory_;
  std::size_t size_;
  Index shortest_;
};

}  // namespace ndc::jit
