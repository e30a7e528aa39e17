#include <utility>

#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

/// int64 and uint64 have loops of their own, because their common type, float64, would round.
using ComparisonLoops =
    Join<Binary<Bools, Integers>,
         Types<Signature<std::int64_t, std::uint64_t>, Signature<std::uint64_t, std::int64_t>>,
         Binary<Inexacts, Times, Texts>>;

consteval UfuncInfo comparison(std::string_view name, std::string_view help,
                               std::string_view example) {
  return {.name = name, .help = help, .example = example, .promotion = Promotion::comparison};
}

struct Equal {
  static constexpr UfuncInfo info =
      comparison("equal", "x == y. NaN equals nothing.", "equal([1, 2], 2)");
  using Loops = ComparisonLoops;

  template <class T>
  static bool apply(T x, T y) {
    return x == y;
  }
  template <Time T>
  static bool apply(T x, T y) {
    return (x == y) & !is_nan(x);
  }
  static bool apply(Text x, Text y) { return are_equal(x, y); }
  static bool apply(std::int64_t x, std::uint64_t y) { return std::cmp_equal(x, y); }
  static bool apply(std::uint64_t x, std::int64_t y) { return std::cmp_equal(x, y); }
};

struct NotEqual {
  static constexpr UfuncInfo info = comparison("not_equal", "x != y.", "not_equal([1, 2], 2)");
  using Loops = ComparisonLoops;

  static bool apply(auto x, auto y) { return !Equal::apply(x, y); }
};

struct Less {
  static constexpr UfuncInfo info = comparison(
      "less", "x < y. Complex numbers compare by real part, then imaginary.", "less([1, 2], 2)");
  using Loops = ComparisonLoops;

  template <class T>
  static bool apply(T x, T y) {
    return is_less(x, y);
  }
  static bool apply(std::int64_t x, std::uint64_t y) { return std::cmp_less(x, y); }
  static bool apply(std::uint64_t x, std::int64_t y) { return std::cmp_less(x, y); }
};

struct LessEqual {
  static constexpr UfuncInfo info = comparison("less_equal", "x <= y.", "less_equal([1, 3], 1)");
  using Loops = ComparisonLoops;

  static bool apply(auto x, auto y) { return Less::apply(x, y) | Equal::apply(x, y); }
};

struct Greater {
  static constexpr UfuncInfo info = comparison("greater", "x > y.", "greater([1, 3], 2)");
  using Loops = ComparisonLoops;

  static bool apply(auto x, auto y) { return Less::apply(y, x); }
};

struct GreaterEqual {
  static constexpr UfuncInfo info =
      comparison("greater_equal", "x >= y.", "greater_equal([1, 3], 3)");
  using Loops = ComparisonLoops;

  static bool apply(auto x, auto y) { return LessEqual::apply(y, x); }
};

struct Maximum {
  static constexpr UfuncInfo info{.name = "maximum",
                                  .help = "The larger of x and y; NaN if either is.",
                                  .example = "maximum([1, 5], 3)",
                                  .identity = Identity::none};
  using Loops = Binary<NumpyNumbers, Times, Texts>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return is_less(y, x) | is_nan(x) ? x : y;
  }
  static bool apply(bool x, bool y) { return x | y; }
};

struct Minimum {
  static constexpr UfuncInfo info{.name = "minimum",
                                  .help = "The smaller of x and y; NaN if either is.",
                                  .example = "minimum([1, 5], 3)",
                                  .identity = Identity::none};
  using Loops = Binary<NumpyNumbers, Times, Texts>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return is_less(x, y) | is_nan(x) ? x : y;
  }
  static bool apply(bool x, bool y) { return x & y; }
};

template <class Extreme>
struct SkippingNan {
  using Loops = Binary<NumpyNumbers, Times, Texts>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return is_nan(y) ? x : is_nan(x) ? y : Extreme::apply(x, y);
  }
};

struct Fmax : SkippingNan<Maximum> {
  static constexpr UfuncInfo info{.name = "fmax",
                                  .help = "The larger of x and y; NaN only if both are.",
                                  .example = "fmax([nan, 5], 3)",
                                  .identity = Identity::none};
};

struct Fmin : SkippingNan<Minimum> {
  static constexpr UfuncInfo info{.name = "fmin",
                                  .help = "The smaller of x and y; NaN only if both are.",
                                  .example = "fmin([nan, 1], 3)",
                                  .identity = Identity::none};
};

/// Its accumulation fills gaps forward.
struct LastValid {
  static constexpr UfuncInfo info{.name = "last_valid", .help = "y, or x where y is NaN."};
  using Loops = Binary<Floats, Complexes, Times>;
  static constexpr bool often_accumulates = true;

  template <class T>
  static T apply(T x, T y) {
    return is_nan(y) ? x : y;
  }
};

}  // namespace

std::span<const Ufunc> comparison_ufuncs() {
  return family<Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Maximum, Minimum, Fmax,
                Fmin, LastValid>;
}

}  // namespace ndc::ops::NDC_ISA
