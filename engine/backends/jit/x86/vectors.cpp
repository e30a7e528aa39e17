#include "engine/backends/jit/x86/vectors.h"

#include <algorithm>
#include <cstring>

namespace ndc::jit {

x86::Vec Vectors::fresh(int width) const {
  const int bytes = width * lanes();
  if (bytes == 64) return compiler_.newZmm();
  if (bytes == 32) return compiler_.newYmm();
  return compiler_.newXmm();
}

x86::Vec Vectors::copy_of(const Vector& value) const { return unary(Inst::kIdVmovaps, value); }

x86::Vec Vectors::in_register(const Vector& value) const {
  return value.isReg() ? value.as<x86::Vec>() : unary(Inst::kIdVmovups, value);
}

x86::Mem Vectors::copy_on_stack(const Vector& value) const {
  x86::Mem slot = compiler_.newStack(value.size(), value.size());
  slot.setSize(value.size());
  compiler_.emit(Inst::kIdVmovups, slot, in_register(value));
  return slot;
}

x86::Mem Vectors::constant(std::uint64_t bits, int width) const {
  std::array<std::byte, 64> bytes{};
  const int size = width * lanes();
  for (int place = 0; place < size; place += width) std::memcpy(&bytes[place], &bits, width);
  return compiler_.newConst(asmjit::ConstPoolScope::kLocal, bytes.data(), size);
}

x86::Vec Vectors::unary(asmjit::InstId id, const Vector& x, int width) const {
  const x86::Vec result = fresh(width > 0 ? width : width_of(x));
  compiler_.emit(id, result, x);
  return result;
}

x86::Vec Vectors::binary(asmjit::InstId id, const Vector& x, const asmjit::Operand& y) const {
  const x86::Vec first = in_register(x);
  const x86::Vec result = fresh(width_of(x));
  compiler_.emit(id, result, first, y);
  return result;
}

x86::Vec Vectors::compare(const ByLane& ids, const Vector& x, const Vector& y,
                          const asmjit::Operand& predicate) const {
  const int column = width_of(x) / 4;
  const x86::Vec first = in_register(x);
  const x86::Vec mask = fresh(width_of(x));
  const x86::Reg result = has_avx512() ? x86::Reg(compiler_.newKq()) : x86::Reg(mask);
  compiler_.emit(ids[column], result, first, y, predicate);
  constexpr ByLane expand{Inst::kIdVpmovm2w, Inst::kIdVpmovm2d, Inst::kIdVpmovm2q};
  if (has_avx512()) compiler_.emit(expand[column], mask, result);
  return mask;
}

x86::Vec Vectors::compare_floats(int predicate, const Vector& x, const Vector& y) const {
  return compare({Inst::kIdNone, Inst::kIdVcmpps, Inst::kIdVcmppd}, x, y, asmjit::Imm(predicate));
}

x86::Vec Vectors::integers_equal(const Vector& x, const Vector& y) const {
  return compare({Inst::kIdVpcmpeqw, Inst::kIdVpcmpeqd, Inst::kIdVpcmpeqq}, x, y, {});
}

x86::Vec Vectors::signed_greater(const Vector& x, const Vector& y) const {
  return compare({Inst::kIdVpcmpgtw, Inst::kIdVpcmpgtd, Inst::kIdVpcmpgtq}, x, y, {});
}

x86::Vec Vectors::select(const Vector& mask, const Vector& if_set, const Vector& otherwise) const {
  if (has_avx512()) {
    constexpr int first_chooses = 0xca;
    const x86::Vec result = copy_of(in_register(mask));
    compiler_.emit(Inst::kIdVpternlogd, result, in_register(if_set), otherwise,
                   asmjit::Imm(first_chooses));
    return result;
  }
  const x86::Vec first = in_register(otherwise);
  const x86::Vec result = fresh(width_of(mask));
  compiler_.emit(Inst::kIdVpblendvb, result, first, if_set, in_register(mask));
  return result;
}

x86::Vec Vectors::round(const Vector& x, int mode) const {
  const bool is_double = width_of(x) == 8;
  return binary(has_avx512() ? (is_double ? Inst::kIdVrndscalepd : Inst::kIdVrndscaleps)
                : is_double  ? Inst::kIdVroundpd
                             : Inst::kIdVroundps,
                x, asmjit::Imm(mode));
}

x86::Gp Vectors::any_bit_of(const x86::Vec& bits) const {
  const x86::Gp result = compiler_.newInt32();
  if (has_avx512()) {
    const x86::KReg lanes_with_bits = compiler_.newKw();
    compiler_.vptestmd(lanes_with_bits, bits, bits);
    compiler_.kmovw(result, lanes_with_bits);
  } else {
    compiler_.vptest(bits, bits);
    compiler_.setnz(result.r8());
    compiler_.movzx(result, result.r8());
  }
  return result;
}

Vector Vectors::narrowed(const Vector& x, int width) const {
  if (width == lane_bytes_) return x;
  if (has_avx512()) {
    constexpr std::array<ByLane, 3> to_width{
        {{Inst::kIdVpmovwb, Inst::kIdVpmovdb, Inst::kIdVpmovqb},
         {Inst::kIdNone, Inst::kIdVpmovdw, Inst::kIdVpmovqw},
         {Inst::kIdNone, Inst::kIdNone, Inst::kIdVpmovqd}}};
    return unary(to_width[width / 2][lane_bytes_ / 4], in_register(x), width);
  }
  // Bytes can be shuffled only within each half of the register.
  std::array<std::uint8_t, 32> places{};
  const int half_bytes = 16 / lane_bytes_ * width;
  for (int place = 0; place < half_bytes; ++place)
    places[place] = places[16 + place] = place / width * lane_bytes_ + place % width;
  const x86::Vec halves = binary(
      Inst::kIdVpshufb, x, compiler_.newConst(asmjit::ConstPoolScope::kLocal, places.data(), 32));
  const x86::Vec result = fresh(width);
  compiler_.emit(Inst::kIdVextracti128, result, halves, asmjit::Imm(1));
  constexpr ByLane join{Inst::kIdVpunpcklwd, Inst::kIdVpunpckldq, Inst::kIdVpunpcklqdq};
  compiler_.emit(join[half_bytes / 4], result, halves.xmm(), result);
  return result;
}

Vector Vectors::widened(const Vector& x) const {
  return width_of(x) == lane_bytes_ ? x : unary(Inst::kIdVpmovsxdq, x, lane_bytes_);
}

x86::Vec Vectors::load(x86::Mem from, DType dtype) const {
  const auto size = static_cast<int>(itemsize(dtype));
  from.setSize(size * lanes());
  if (size == width_of(dtype)) return in_register(from);
  constexpr std::array<ByLane, 3> with_zeros{
      {{Inst::kIdVpmovzxbw, Inst::kIdVpmovzxbd, Inst::kIdVpmovzxbq},
       {Inst::kIdNone, Inst::kIdVpmovzxwd, Inst::kIdVpmovzxwq},
       {Inst::kIdNone, Inst::kIdNone, Inst::kIdVpmovzxdq}}};
  constexpr std::array<ByLane, 3> with_signs{
      {{Inst::kIdVpmovsxbw, Inst::kIdVpmovsxbd, Inst::kIdVpmovsxbq},
       {Inst::kIdNone, Inst::kIdVpmovsxwd, Inst::kIdVpmovsxwq},
       {Inst::kIdNone, Inst::kIdNone, Inst::kIdVpmovsxdq}}};
  const auto& extend = kind_of(dtype) == DTypeKind::signed_integer ? with_signs : with_zeros;
  const x86::Vec value = unary(extend[size / 2][lane_bytes_ / 4], from, lane_bytes_);
  return dtype == DType::boolean ? signed_greater(value, constant(0)) : value;
}

x86::Vec Vectors::broadcast(x86::Mem from, DType dtype) const {
  const auto size = static_cast<int>(itemsize(dtype));
  const int width = width_of(dtype);
  constexpr ByLane spread{Inst::kIdVpbroadcastw, Inst::kIdVpbroadcastd, Inst::kIdVpbroadcastq};
  from.setSize(size);
  if (size == width) return unary(spread[width / 4], from, width);
  const x86::Gp element = compiler_.newInt64();
  if (kind_of(dtype) == DTypeKind::signed_integer) {
    compiler_.emit(size == 4 ? Inst::kIdMovsxd : Inst::kIdMovsx, element, from);
  } else {
    compiler_.emit(size == 4 ? Inst::kIdMov : Inst::kIdMovzx, element.r32(), from);
  }
  const x86::Xmm first_lane = compiler_.newXmm();
  compiler_.vmovq(first_lane, element);
  const x86::Vec value = unary(spread[width / 4], first_lane, width);
  return dtype == DType::boolean ? signed_greater(value, constant(0)) : value;
}

void Vectors::store(x86::Mem to, DType dtype, const Vector& value) const {
  const auto size = static_cast<int>(itemsize(dtype));
  Vector elements = dtype == DType::boolean ? both(value, constant(1)) : value;
  if (!is_inexact(dtype)) elements = narrowed(elements, size);
  const int bytes = size * lanes();
  to.setSize(bytes);
  compiler_.emit(bytes == 4   ? Inst::kIdVmovd
                 : bytes == 8 ? Inst::kIdVmovq
                              : Inst::kIdVmovups,
                 to, in_register(elements));
}

}  // namespace ndc::jit
