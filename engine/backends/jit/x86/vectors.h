#pragma once

#include <asmjit/x86.h>

#include "engine/types/shape.h"

namespace ndc::jit {

namespace x86 = asmjit::x86;
namespace Inst = x86::Inst;

/// A virtual register, or memory that holds a whole vector.
using Vector = asmjit::Operand;

/// An instruction for lanes of 2, 4 and 8 bytes.
using ByLane = std::array<asmjit::InstId, 3>;

/// Emits vector instructions, and hides what differs between AVX2 and AVX-512.
///
/// All values have as many lanes as the widest dtype. Narrower integers are extended to fill
/// theirs, and a bool is all ones or all zeros. Only a float32 stays narrow, in half of a register.
class Vectors {
 public:
  Vectors(x86::Compiler& compiler, int vector_bytes, int lane_bytes)
      : compiler_(compiler), vector_bytes_(vector_bytes), lane_bytes_(lane_bytes) {}

  int lane_bytes() const { return lane_bytes_; }
  int register_count() const { return has_avx512() ? 32 : 16; }
  int lanes() const { return vector_bytes_ / lane_bytes_; }
  /// What an element takes in a register.
  int width_of(DType dtype) const {
    return is_inexact(dtype) ? static_cast<int>(itemsize(dtype)) : lane_bytes_;
  }

  /// A new register for elements of that width.
  x86::Vec fresh(int width) const;
  x86::Vec in_register(const Vector& value) const;
  x86::Vec copy_of(const Vector& value) const;
  x86::Mem copy_on_stack(const Vector& value) const;
  /// The low `width` bytes of `bits` in each lane.
  x86::Mem constant(std::uint64_t bits, int width) const;
  x86::Mem constant(std::uint64_t bits) const { return constant(bits, lane_bytes_); }

  /// The result is as wide as `x`, or `width` if that is given.
  x86::Vec unary(asmjit::InstId id, const Vector& x, int width = 0) const;
  x86::Vec binary(asmjit::InstId id, const Vector& x, const asmjit::Operand& y) const;
  x86::Vec binary(const ByLane& ids, const Vector& x, const asmjit::Operand& y) const {
    return binary(ids[lane_bytes_ / 4], x, y);
  }

  x86::Vec both(const Vector& x, const Vector& y) const { return binary(Inst::kIdVandps, x, y); }
  x86::Vec either(const Vector& x, const Vector& y) const { return binary(Inst::kIdVorps, x, y); }
  x86::Vec differing(const Vector& x, const Vector& y) const {
    return binary(Inst::kIdVxorps, x, y);
  }
  /// `~x & y`.
  x86::Vec only_second(const Vector& x, const Vector& y) const {
    return binary(Inst::kIdVandnps, x, y);
  }

  /// Masks are as wide as the operands. `predicate` is that of vcmpps.
  x86::Vec compare_floats(int predicate, const Vector& x, const Vector& y) const;
  x86::Vec integers_equal(const Vector& x, const Vector& y) const;
  x86::Vec signed_greater(const Vector& x, const Vector& y) const;
  x86::Vec select(const Vector& mask, const Vector& if_set, const Vector& otherwise) const;
  /// `mode` is that of vroundps.
  x86::Vec round(const Vector& x, int mode) const;

  /// 0 unless some bit is set.
  x86::Gp any_bit_of(const x86::Vec& bits) const;

  /// The low `width` bytes of each lane, side by side.
  Vector narrowed(const Vector& x, int width) const;
  /// Fills the lanes with 32-bit signed integers.
  Vector widened(const Vector& x) const;

  x86::Vec load(x86::Mem from, DType dtype) const;
  /// Loads one element into all lanes.
  x86::Vec broadcast(x86::Mem from, DType dtype) const;
  void store(x86::Mem to, DType dtype, const Vector& value) const;

 private:
  bool has_avx512() const { return vector_bytes_ == 64; }
  int width_of(const Vector& value) const { return static_cast<int>(value.size()) / lanes(); }
  x86::Vec compare(const ByLane& ids, const Vector& x, const Vector& y,
                   const asmjit::Operand& predicate) const;

  x86::Compiler& compiler_;
  int vector_bytes_;
  int lane_bytes_;
};

}  // namespace ndc::jit
