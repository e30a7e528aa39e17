#pragma once

#include "engine/backends/jit/program.h"

namespace ndc::jit {

/// Writes a reduction as steps of a Program, with the arithmetic of its reducer in
/// backends/cpu/kernels, so that the two give the same bits.
class Accumulator {
 public:
  using State = std::vector<int>;

  /// For a sum, an arg-reduction, or a fold with `combine`.
  Accumulator(Program& program, const Reduction& reduction, DType elements,
              std::optional<Opcode> combine)
      : program_(program), reduction_(reduction), dtype_(elements), combine_(combine) {}

  /// The state before any element.
  State identity() const;
  /// In fewer steps than next() takes from identity(), if another element will follow.
  State first(int element) const;
  State next(const State& state, int element) const;
  int finish(const State& state) const;

 private:
  bool is_compensated() const { return !combine_ && !is_arg() && dtype_ == DType::float64; }
  bool is_arg() const { return reduction_.needs_positions(); }
  int extreme(bool is_largest) const;
  State with_compensated(const State& state, int element) const;
  State with_position(const State& state, int element) const;

  Program& program_;
  const Reduction& reduction_;
  DType dtype_;
  std::optional<Opcode> combine_;
};

}  // namespace ndc::jit
