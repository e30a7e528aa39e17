#pragma once

#include "engine/backends/jit/program.h"
#include "engine/backends/jit/x86/vectors.h"

namespace ndc::jit {

struct Value {
  Vector vector;
  DType dtype;
  bool is_ordinary_constant = false;  ///< As for an Input.
  bool is_literal_zero = false;
  bool is_last_use = false;  ///< Its register may be overwritten.
};

/// Emits the ufuncs of a Program, with the results of their block kernels.
///
/// Where a lane may have overflowed, or holds what the instructions here do not cover, they set
/// bits in `flags`. The caller then computes the elements again with the block kernels, which know
/// what to report, so a test may err on the safe side.
class Operations {
 public:
  Operations(x86::Compiler& compiler, const Vectors& vectors);

  /// The width of the lanes that a program needs.
  static int lane_bytes_for(const Program& program);

  Vector emit(const Step& step, std::span<const Value> operands);

  const x86::Vec& flags() const { return flags_; }

 private:
  Vector on_floats(const Step& step, const Value& x, const Value& y) const;
  Vector float_extreme(asmjit::InstId id, const Value& x, const Value& y) const;
  Vector on_integers(const Step& step, const Value& x, const Vector& y);
  Vector sum(const Step& step, const Vector& x, const Vector& y, bool subtracts);
  Vector product(const Step& step, const Vector& x, const Vector& y);
  Vector integer_extreme(DType dtype, const Vector& x, const Vector& y, bool is_maximum) const;
  Vector greater(DType dtype, const Vector& x, const Vector& y) const;
  Vector cast(const Step& step, const Value& x);
  Vector integer_to_float(const Value& x, DType to) const;
  Vector integer_to_integer(const Step& step, const Value& x);

  /// An exact result as the step's dtype has it: wrapped, or else flagged if it does not fit.
  Vector fitted(const Step& step, const Vector& exact);
  void flag_unless_fits(const Vector& value, DType dtype, int width);
  void flag_sign_of(const Vector& value);
  void flag(const Vector& bits);

  bool fills_lane(DType dtype) const { return itemsize(dtype) == vectors_.lane_bytes(); }
  x86::Mem sign_bit(DType dtype) const;
  Vector negated(const Vector& mask) const;

  x86::Compiler& compiler_;
  const Vectors& vectors_;
  x86::Vec flags_;
};

}  // namespace ndc::jit
