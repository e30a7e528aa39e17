#include "engine/backends/jit/x86/operations.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace ndc::jit {
namespace {

// The predicates of vcmpps. With a NaN, only the last two hold.
constexpr int is_equal = 0x00;
constexpr int is_less = 0x11;
constexpr int is_at_most = 0x12;
constexpr int is_at_least = 0x1d;
constexpr int is_greater = 0x1e;
constexpr int is_unordered = 0x03;
constexpr int is_unequal = 0x04;

constexpr ByLane plus{Inst::kIdVpaddw, Inst::kIdVpaddd, Inst::kIdVpaddq};
constexpr ByLane minus{Inst::kIdVpsubw, Inst::kIdVpsubd, Inst::kIdVpsubq};

bool is_signed(DType dtype) { return kind_of(dtype) == DTypeKind::signed_integer; }

std::uint64_t all_bits_of(DType dtype) { return ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype)); }
std::uint64_t top_bit_of(DType dtype) { return all_bits_of(dtype) / 2 + 1; }

x86::Mem float_constant(const Vectors& vectors, DType dtype, double value) {
  return dtype == DType::float64
             ? vectors.constant(std::bit_cast<std::uint64_t>(value), 8)
             : vectors.constant(std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4);
}

}  // namespace

Operations::Operations(x86::Compiler& compiler, const Vectors& vectors)
    : compiler_(compiler), vectors_(vectors), flags_(vectors.in_register(vectors.constant(0))) {}

int Operations::lane_bytes_for(const Program& program) {
  Index bytes = 2;
  for (const Step& step : program.steps()) {
    bytes = std::max(bytes, itemsize(step.dtype));
    // AVX2 cannot shift each 16-bit lane by its own count, nor convert unsigned integers.
    if (step.opcode == Opcode::left_shift || step.opcode == Opcode::right_shift)
      bytes = std::max<Index>(bytes, 4);
    if (step.opcode == Opcode::cast && is_inexact(step.dtype) &&
        program.steps()[step.operands[0]].dtype == DType::uint32)
      bytes = 8;
  }
  return static_cast<int>(bytes);
}

x86::Mem Operations::sign_bit(DType dtype) const {
  const int width = vectors_.width_of(dtype);
  return vectors_.constant(std::uint64_t{1} << (8 * width - 1), width);
}

Vector Operations::negated(const Vector& mask) const {
  return vectors_.differing(mask, vectors_.constant(~std::uint64_t{0}));
}

void Operations::flag(const Vector& bits) { compiler_.emit(Inst::kIdVorps, flags_, flags_, bits); }

void Operations::flag_sign_of(const Vector& value) {
  flag(vectors_.both(value, sign_bit(DType::int8)));
}

void Operations::flag_unless_fits(const Vector& value, DType dtype, int width) {
  const auto repeated = [&](std::uint64_t bits) {
    // Each 64-bit product of 32-bit lanes takes two of them.
    if (width == vectors_.lane_bytes()) return vectors_.constant(bits);
    std::array<std::uint64_t, 8> words{};
    words.fill(bits);
    return compiler_.newConst(asmjit::ConstPoolScope::kLocal, words.data(), value.size());
  };
  const Vector from_zero =
      is_signed(dtype) ? vectors_.binary(plus[width / 4], value, repeated(top_bit_of(dtype)))
                       : value;
  flag(vectors_.both(from_zero, repeated(~all_bits_of(dtype))));
}

Vector Operations::fitted(const Step& step, const Vector& exact) {
  if (fills_lane(step.dtype)) return exact;
  if (step.is_checked) {
    flag_unless_fits(exact, step.dtype, vectors_.lane_bytes());
    return exact;
  }
  const Vector low = vectors_.both(exact, vectors_.constant(all_bits_of(step.dtype)));
  if (!is_signed(step.dtype)) return low;
  const x86::Mem sign = vectors_.constant(top_bit_of(step.dtype));
  return vectors_.binary(minus, vectors_.differing(low, sign), sign);
}

Vector Operations::emit(const Step& step, std::span<const Value> operands) {
  const Value& x = operands.front();
  if (step.opcode == Opcode::identity) return x.vector;
  if (step.opcode == Opcode::cast) return cast(step, x);
  if (step.opcode == Opcode::where) {
    const Vector mask = vectors_.narrowed(x.vector, vectors_.width_of(step.dtype));
    return operands[2].is_literal_zero
               ? vectors_.both(mask, operands[1].vector)
               : vectors_.select(mask, operands[1].vector, operands[2].vector);
  }
  if (step.opcode == Opcode::add_as_product || step.opcode == Opcode::subtract_as_product) {
    const Value& y = operands[1];
    const x86::Vec result =
        y.is_last_use ? vectors_.in_register(y.vector) : vectors_.copy_of(y.vector);
    compiler_.emit(
        step.opcode == Opcode::add_as_product ? Inst::kIdVfmadd231pd : Inst::kIdVfmsub231pd, result,
        vectors_.in_register(x.vector), operands[2].vector);
    return result;
  }
  if (!is_inexact(x.dtype)) return on_integers(step, x, operands.back().vector);
  const Vector result = on_floats(step, x, operands.back());
  return step.dtype == DType::boolean ? vectors_.widened(result) : result;
}

/// The instruction gives its second operand if the two are equal or either is NaN. The kernel gives
/// `x` if that is NaN.
Vector Operations::float_extreme(asmjit::InstId id, const Value& x, const Value& y) const {
  if (x.is_ordinary_constant) return vectors_.binary(id, x.vector, y.vector);
  if (y.is_ordinary_constant) return vectors_.binary(id, y.vector, x.vector);
  const x86::Vec first = vectors_.in_register(x.vector);
  const Vector is_nan = vectors_.compare_floats(is_unordered, first, first);
  return vectors_.select(is_nan, first, vectors_.binary(id, first, y.vector));
}

Vector Operations::on_floats(const Step& step, const Value& x, const Value& y) const {
  const auto id = [&](asmjit::InstId of_singles, asmjit::InstId of_doubles) {
    return x.dtype == DType::float64 ? of_doubles : of_singles;
  };
  const auto apply = [&](asmjit::InstId of_singles, asmjit::InstId of_doubles) {
    return vectors_.binary(id(of_singles, of_doubles), x.vector, y.vector);
  };
  const auto compare = [&](int predicate) {
    return vectors_.compare_floats(predicate, x.vector, y.vector);
  };
  const auto size = [&] {
    const int width = vectors_.width_of(x.dtype);
    return vectors_.both(x.vector, vectors_.constant(~top_bit_of(x.dtype), width));
  };
  const auto size_to_infinity = [&](int predicate) {
    return vectors_.compare_floats(
        predicate, size(),
        float_constant(vectors_, x.dtype, std::numeric_limits<double>::infinity()));
  };
  const auto unless_nan = [&](const Vector& extreme) {
    return vectors_.select(vectors_.compare_floats(is_unordered, y.vector, y.vector), x.vector,
                           extreme);
  };
  switch (step.opcode) {
    case Opcode::add: return apply(Inst::kIdVaddps, Inst::kIdVaddpd);
    case Opcode::subtract: return apply(Inst::kIdVsubps, Inst::kIdVsubpd);
    case Opcode::square:
    case Opcode::multiply: return apply(Inst::kIdVmulps, Inst::kIdVmulpd);
    case Opcode::divide: return apply(Inst::kIdVdivps, Inst::kIdVdivpd);
    case Opcode::reciprocal:
      return vectors_.binary(id(Inst::kIdVdivps, Inst::kIdVdivpd),
                             float_constant(vectors_, x.dtype, 1), x.vector);
    case Opcode::sqrt: return vectors_.unary(id(Inst::kIdVsqrtps, Inst::kIdVsqrtpd), x.vector);
    case Opcode::negative: return vectors_.differing(x.vector, sign_bit(x.dtype));
    case Opcode::absolute: return size();
    case Opcode::copysign: {
      const Vector sign = vectors_.both(y.vector, sign_bit(x.dtype));
      return vectors_.either(size(), sign);
    }
    case Opcode::rint: return vectors_.round(x.vector, 8);
    case Opcode::floor: return vectors_.round(x.vector, 9);
    case Opcode::ceil: return vectors_.round(x.vector, 10);
    case Opcode::trunc: return vectors_.round(x.vector, 11);
    case Opcode::minimum: return float_extreme(id(Inst::kIdVminps, Inst::kIdVminpd), x, y);
    case Opcode::maximum: return float_extreme(id(Inst::kIdVmaxps, Inst::kIdVmaxpd), x, y);
    case Opcode::fmin: return unless_nan(apply(Inst::kIdVminps, Inst::kIdVminpd));
    case Opcode::fmax: return unless_nan(apply(Inst::kIdVmaxps, Inst::kIdVmaxpd));
    case Opcode::equal: return compare(is_equal);
    case Opcode::not_equal: return compare(is_unequal);
    case Opcode::less: return compare(is_less);
    case Opcode::less_equal: return compare(is_at_most);
    case Opcode::greater: return compare(is_greater);
    case Opcode::greater_equal: return compare(is_at_least);
    case Opcode::isnan: return compare(is_unordered);
    case Opcode::isinf: return size_to_infinity(is_equal);
    default: return size_to_infinity(is_less);
  }
}

Vector Operations::greater(DType dtype, const Vector& x, const Vector& y) const {
  const bool uses_top_bit = dtype == DType::boolean || (!is_signed(dtype) && fills_lane(dtype));
  if (!uses_top_bit) return vectors_.signed_greater(x, y);
  const Vector first = vectors_.differing(x, sign_bit(dtype));
  return vectors_.signed_greater(first, vectors_.differing(y, sign_bit(dtype)));
}

Vector Operations::integer_extreme(DType dtype, const Vector& x, const Vector& y,
                                   bool is_maximum) const {
  if (vectors_.lane_bytes() == 8)
    return vectors_.select(is_maximum ? greater(dtype, x, y) : greater(dtype, y, x), x, y);
  constexpr std::array<ByLane, 4> ids{{{Inst::kIdVpminuw, Inst::kIdVpminud},
                                       {Inst::kIdVpminsw, Inst::kIdVpminsd},
                                       {Inst::kIdVpmaxuw, Inst::kIdVpmaxud},
                                       {Inst::kIdVpmaxsw, Inst::kIdVpmaxsd}}};
  return vectors_.binary(ids[(is_maximum ? 2 : 0) + (is_signed(dtype) ? 1 : 0)], x, y);
}

Vector Operations::sum(const Step& step, const Vector& x, const Vector& y, bool subtracts) {
  const Vector result = vectors_.binary(subtracts ? minus : plus, x, y);
  if (!step.is_checked || !fills_lane(step.dtype)) return fitted(step, result);
  // A difference wraps just when adding `y` back to it does.
  const Vector& term = subtracts ? result : x;
  const Vector& total = subtracts ? x : result;
  if (is_signed(step.dtype)) {
    const Vector sign_change = vectors_.differing(term, total);
    flag_sign_of(vectors_.both(sign_change, vectors_.differing(y, total)));
  } else {
    flag(greater(step.dtype, term, total));
  }
  return result;
}

Vector Operations::product(const Step& step, const Vector& x, const Vector& y) {
  const bool has_sign = is_signed(step.dtype);
  const asmjit::InstId of_low_halves = has_sign ? Inst::kIdVpmuldq : Inst::kIdVpmuludq;
  const DType half = has_sign ? DType::int32 : DType::uint32;
  const auto high_half = [&](const Vector& value) {
    return vectors_.binary(Inst::kIdVpsrlq, value, asmjit::Imm(32));
  };
  if (fills_lane(step.dtype) && vectors_.lane_bytes() == 8 && !step.is_checked) {
    const Vector one = vectors_.binary(Inst::kIdVpmuludq, high_half(x), y);
    const Vector other = vectors_.binary(Inst::kIdVpmuludq, high_half(y), x);
    const Vector high =
        vectors_.binary(Inst::kIdVpsllq, vectors_.binary(plus, one, other), asmjit::Imm(32));
    return vectors_.binary(plus, high, vectors_.binary(Inst::kIdVpmuludq, x, y));
  }
  const Vector result = vectors_.binary({Inst::kIdVpmullw, Inst::kIdVpmulld, of_low_halves}, x, y);
  if (!step.is_checked || !fills_lane(step.dtype)) return fitted(step, result);
  if (vectors_.lane_bytes() == 8) {
    flag_unless_fits(x, half, 8);
    flag_unless_fits(y, half, 8);
  } else if (vectors_.lane_bytes() == 4) {
    flag_unless_fits(vectors_.binary(of_low_halves, x, y), half, 8);
    const Vector odd = high_half(x);
    flag_unless_fits(vectors_.binary(of_low_halves, odd, high_half(y)), half, 8);
  } else if (has_sign) {
    const Vector sign = vectors_.binary(Inst::kIdVpsraw, result, asmjit::Imm(15));
    flag(vectors_.differing(vectors_.binary(Inst::kIdVpmulhw, x, y), sign));
  } else {
    flag(vectors_.binary(Inst::kIdVpmulhuw, x, y));
  }
  return result;
}

Vector Operations::on_integers(const Step& step, const Value& x, const Vector& y) {
  const DType dtype = x.dtype;
  const Vector& first = x.vector;
  const auto is_negative = [&] { return vectors_.signed_greater(vectors_.constant(0), first); };
  constexpr ByLane shift_right{Inst::kIdNone, Inst::kIdVpsrlvd, Inst::kIdVpsrlvq};
  switch (step.opcode) {
    case Opcode::add: return sum(step, first, y, false);
    case Opcode::subtract: return sum(step, first, y, true);
    case Opcode::negative: return sum(step, vectors_.constant(0), first, true);
    case Opcode::square:
    case Opcode::multiply: return product(step, first, y);
    case Opcode::absolute: {
      if (!is_signed(dtype)) return first;
      const Vector sign = is_negative();
      return sum(step, vectors_.differing(first, sign), sign, true);
    }
    case Opcode::minimum: return integer_extreme(dtype, first, y, false);
    case Opcode::maximum: return integer_extreme(dtype, first, y, true);
    case Opcode::equal: return vectors_.integers_equal(first, y);
    case Opcode::not_equal: return negated(vectors_.integers_equal(first, y));
    case Opcode::less: return greater(dtype, y, first);
    case Opcode::less_equal: return negated(greater(dtype, first, y));
    case Opcode::greater: return greater(dtype, first, y);
    case Opcode::greater_equal: return negated(greater(dtype, y, first));
    case Opcode::bitwise_and: return vectors_.both(first, y);
    case Opcode::bitwise_or: return vectors_.either(first, y);
    case Opcode::bitwise_xor: return vectors_.differing(first, y);
    case Opcode::invert:
      return kind_of(dtype) == DTypeKind::unsigned_integer
                 ? vectors_.differing(first, vectors_.constant(all_bits_of(dtype)))
                 : negated(first);
    // Both shifts give 0 for a count that is negative or too large.
    case Opcode::left_shift:
      return fitted(step,
                    vectors_.binary({Inst::kIdNone, Inst::kIdVpsllvd, Inst::kIdVpsllvq}, first, y));
    default: {
      if (!is_signed(dtype)) return vectors_.binary(shift_right, first, y);
      const Vector sign = is_negative();
      return vectors_.differing(vectors_.binary(shift_right, vectors_.differing(first, sign), y),
                                sign);
    }
  }
}

Vector Operations::integer_to_integer(const Step& step, const Value& x) {
  const bool keeps_sign = is_signed(x.dtype) == is_signed(step.dtype);
  if ((keeps_sign || is_signed(step.dtype)) && itemsize(x.dtype) < itemsize(step.dtype))
    return x.vector;
  if (step.is_checked && !keeps_sign) flag_sign_of(x.vector);
  return fitted(step, x.vector);
}

Vector Operations::integer_to_float(const Value& x, DType to) const {
  if (vectors_.lane_bytes() == 4) return vectors_.unary(Inst::kIdVcvtdq2ps, x.vector);
  // AVX2 has no such conversion. An integer is put into the low bits of a large double, which is
  // then subtracted. That is exact, so the sum of two halves is rounded once.
  const auto bits_of = [&](double value) {
    return float_constant(vectors_, DType::float64, value);
  };
  Vector result;
  if (itemsize(x.dtype) < 8) {
    result = vectors_.binary(Inst::kIdVsubpd, vectors_.binary(plus, x.vector, bits_of(0x1.8p52)),
                             bits_of(0x1.8p52));
  } else {
    const double bias = is_signed(x.dtype) ? 0x1p84 + 0x1p63 : 0x1p84;
    const Vector high = vectors_.differing(
        vectors_.binary(Inst::kIdVpsrlq, x.vector, asmjit::Imm(32)), bits_of(bias));
    const Vector low = vectors_.either(
        vectors_.both(x.vector, vectors_.constant(all_bits_of(DType::uint32))), bits_of(0x1p52));
    result = vectors_.binary(Inst::kIdVaddpd,
                             vectors_.binary(Inst::kIdVsubpd, high, bits_of(bias + 0x1p52)), low);
  }
  return to == DType::float64 ? result : vectors_.unary(Inst::kIdVcvtpd2ps, result, 4);
}

Vector Operations::cast(const Step& step, const Value& x) {
  const DType to = step.dtype;
  if (x.dtype == to) return x.vector;
  if (to == DType::boolean) {
    const Value zero{vectors_.constant(0, vectors_.width_of(x.dtype)), x.dtype};
    return emit({Opcode::not_equal, to}, std::array{x, zero});
  }
  if (x.dtype == DType::boolean) {
    return vectors_.both(vectors_.narrowed(x.vector, vectors_.width_of(to)),
                         is_inexact(to) ? float_constant(vectors_, to, 1) : vectors_.constant(1));
  }
  if (is_integer(x.dtype))
    return is_integer(to) ? integer_to_integer(step, x) : integer_to_float(x, to);
  if (to == DType::float64) return vectors_.unary(Inst::kIdVcvtps2pd, x.vector, 8);
  if (to == DType::float32) {
    const Vector result = vectors_.unary(Inst::kIdVcvtpd2ps, x.vector, 4);
    if (step.is_checked) flag(emit({Opcode::isinf, DType::boolean}, std::array{Value{result, to}}));
    return result;
  }
  // What 32 bits cannot hold becomes their lowest value.
  const Vector whole = vectors_.widened(vectors_.unary(
      x.dtype == DType::float64 ? Inst::kIdVcvttpd2dq : Inst::kIdVcvttps2dq, x.vector, 4));
  flag(vectors_.integers_equal(whole, vectors_.constant(~std::uint64_t{0} << 31)));
  return integer_to_integer(step, {whole, DType::int32});
}

}  // namespace ndc::jit
