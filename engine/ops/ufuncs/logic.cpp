#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct BitwiseAnd {
  static constexpr UfuncInfo info{.name = "bitwise_and",
                                  .help = "x & y.",
                                  .example = "bitwise_and(12, 10)",
                                  .identity = Identity::all_bits};
  using Loops = Binary<Bools, Integers>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return static_cast<T>(x & y);
  }
};

struct BitwiseOr {
  static constexpr UfuncInfo info{.name = "bitwise_or",
                                  .help = "x | y.",
                                  .example = "bitwise_or(12, 10)",
                                  .identity = Identity::zero};
  using Loops = Binary<Bools, Integers>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return static_cast<T>(x | y);
  }
};

struct BitwiseXor {
  static constexpr UfuncInfo info{.name = "bitwise_xor",
                                  .help = "x ^ y.",
                                  .example = "bitwise_xor(12, 10)",
                                  .identity = Identity::zero};
  using Loops = Binary<Bools, Integers>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return static_cast<T>(x ^ y);
  }
};

struct Invert {
  static constexpr UfuncInfo info{.name = "invert",
                                  .alias = "bitwise_not bitwise_invert",
                                  .help = "~x: every bit flipped, or `not` for bools.",
                                  .example = "invert(uint8(1))"};
  using Loops = Unary<Bools, Integers>;

  static bool apply(bool x) { return !x; }
  template <Integer T>
  static T apply(T x) {
    return static_cast<T>(~x);
  }
};

/// A negative count is a huge one, as in NumPy.
template <Integer T>
bool shifts_everything_out(T count) {
  return static_cast<std::make_unsigned_t<T>>(count) >= 8 * sizeof(T);
}

struct LeftShift {
  static constexpr UfuncInfo info{.name = "left_shift",
                                  .alias = "bitwise_left_shift",
                                  .help = "x << y.",
                                  .example = "left_shift(1, 4)"};
  using Loops = Binary<Integers>;

  template <class T>
  static T apply(T x, T y) {
    return shifts_everything_out(y) ? T{0} : static_cast<T>(wrapping(x) << y);
  }
};

struct RightShift {
  static constexpr UfuncInfo info{.name = "right_shift",
                                  .alias = "bitwise_right_shift",
                                  .help = "x >> y, keeping the sign.",
                                  .example = "right_shift(-16, 2)"};
  using Loops = Binary<Integers>;

  template <class T>
  static T apply(T x, T y) {
    return static_cast<T>(shifts_everything_out(y) ? (x >> (8 * sizeof(T) - 1)) >> 1 : x >> y);
  }
};

struct BitwiseCount {
  static constexpr UfuncInfo info{.name = "bitwise_count",
                                  .help = "How many bits of abs(x) are set.",
                                  .example = "bitwise_count(1023)"};
  using Loops = Unary<Integers>;

  template <class T>
  static std::uint8_t apply(T x) {
    return std::popcount(magnitude(x));
  }
};

struct LogicalAnd : BitwiseAnd {
  static constexpr UfuncInfo info{.name = "logical_and",
                                  .help = "Whether neither is zero; `and` on arrays.",
                                  .example = "logical_and([0, 2], 3)",
                                  .promotion = Promotion::truth,
                                  .identity = Identity::one};
  using Loops = Binary<Bools>;
};

struct LogicalOr : BitwiseOr {
  static constexpr UfuncInfo info{.name = "logical_or",
                                  .help = "Whether either is not zero; `or` on arrays.",
                                  .example = "logical_or([0, 2], 0)",
                                  .promotion = Promotion::truth,
                                  .identity = Identity::zero};
  using Loops = Binary<Bools>;
};

struct LogicalXor : BitwiseXor {
  static constexpr UfuncInfo info{.name = "logical_xor",
                                  .help = "Whether exactly one is zero.",
                                  .example = "logical_xor([0, 2], 3)",
                                  .promotion = Promotion::truth,
                                  .identity = Identity::zero};
  using Loops = Binary<Bools>;
};

struct LogicalNot : Invert {
  static constexpr UfuncInfo info{.name = "logical_not",
                                  .help = "Whether x is zero; `not` on arrays.",
                                  .example = "logical_not([0, 2])",
                                  .promotion = Promotion::truth};
  using Loops = Unary<Bools>;
};

template <class... T>
auto selection_signatures(Types<T...>) {
  return Types<Signature<bool, T, T>...>{};
}

struct Where {
  static constexpr UfuncInfo info{
      .name = "where",
      .help =
          "x where the condition is true, and y elsewhere. With only a condition, `nonzero` of it.",
      .example = "where([True, False], 1, 2)",
      .promotion = Promotion::selection};
  using Loops = decltype(selection_signatures(Join<NumpyNumbers, Times, Texts>{}));

  template <class T>
  static T apply(bool condition, T x, T y) {
    return condition ? x : y;
  }
};

}  // namespace

std::span<const Ufunc> logic_ufuncs() {
  return family<BitwiseAnd, BitwiseOr, BitwiseXor, Invert, LeftShift, RightShift, BitwiseCount,
                LogicalAnd, LogicalOr, LogicalXor, LogicalNot, Where>;
}

}  // namespace ndc::ops::NDC_ISA
