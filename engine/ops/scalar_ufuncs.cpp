#include <cmath>
#include <limits>
#include <random>

#include "engine/base/interrupt.h"
#include "engine/base/shared_library.h"
#include "engine/ops/philox.h"
#include "engine/ops/special_module/entry.h"
#include "engine/ops/ufuncs/define.h"
#include "engine/ops/ufuncs/families.h"

// Operations that gain nothing from vectors. Unlike those in ufuncs/, they are compiled once, and
// so may use all of the standard library.

namespace ndc::ops::baseline {
namespace {

using Word = std::uint64_t;

struct BesselI0 {
  static constexpr UfuncInfo info{
      .name = "i0",
      .help = "The modified Bessel function of the first kind and order 0.",
      .example = "i0([0, 1])",
      .promotion = Promotion::true_division};
  using Loops = Unary<Floats>;

  template <class T>
  static T apply(T x) {
    // It overflows by here, and std::cyl_bessel_i throws for much larger arguments.
    constexpr T largest = 714;
    return std::fabs(x) > largest ? std::numeric_limits<T>::infinity()
                                  : static_cast<T>(std::cyl_bessel_il(0, std::fabs(x)));
  }
};

const SpecialFunctions& special_module() {
  static const auto* const functions = static_cast<const SpecialFunctions*>(
      SharedLibrary("ndc-special.so").required_symbol("ndc_special_functions_1", "this function"));
  return *functions;
}

template <auto Member>
struct FromModule;

template <class... In, double (*SpecialFunctions::*Member)(In...)>
struct FromModule<Member> {
  using Loops = Types<Signature<In...>>;

  static void apply_block(const In*... x, double* out, Index count) {
    const auto function = special_module().*Member;
    for (Index index = 0; index < count; ++index) {
      // With a large order, one element takes milliseconds.
      throw_if_interrupted();
      out[index] = function(x[index]...);
    }
  }
};

struct Erfinv : FromModule<&SpecialFunctions::erfinv> {
  static constexpr UfuncInfo info{.name = "erfinv", .help = "The inverse of erf."};
};

struct Erfcinv : FromModule<&SpecialFunctions::erfcinv> {
  static constexpr UfuncInfo info{.name = "erfcinv", .help = "The inverse of erfc."};
};

struct Digamma : FromModule<&SpecialFunctions::digamma> {
  static constexpr UfuncInfo info{.name = "digamma", .help = "The derivative of lgamma."};
};

struct BesselJ : FromModule<&SpecialFunctions::jv> {
  static constexpr UfuncInfo info{.name = "jv", .help = "The Bessel function of the first kind."};
};

struct BesselY : FromModule<&SpecialFunctions::yv> {
  static constexpr UfuncInfo info{.name = "yv", .help = "The Bessel function of the second kind."};
};

struct GammaP : FromModule<&SpecialFunctions::gammainc> {
  static constexpr UfuncInfo info{.name = "gammainc",
                                  .help = "The regularised incomplete gamma function."};
};

struct GammaQ : FromModule<&SpecialFunctions::gammaincc> {
  static constexpr UfuncInfo info{.name = "gammaincc", .help = "1 - gammainc."};
};

struct BetaP : FromModule<&SpecialFunctions::betainc> {
  static constexpr UfuncInfo info{.name = "betainc",
                                  .help = "The regularised incomplete beta function."};
};

struct BetaQ : FromModule<&SpecialFunctions::betaincc> {
  static constexpr UfuncInfo info{.name = "betaincc", .help = "1 - betainc."};
};

struct StudentT : FromModule<&SpecialFunctions::stdtr> {
  static constexpr UfuncInfo info{.name = "stdtr", .help = "Student's t distribution function."};
};

struct ComplexFromParts {
  static constexpr UfuncInfo info{.name = "complex_from_parts",
                                  .help = "As x + y * 1j, but it keeps infinities apart."};
  using Loops = Binary<Types<float, double>>;

  template <class T>
  static std::complex<T> apply(T real, T imag) {
    return {real, imag};
  }
};

struct FlagOverflow {
  static constexpr UfuncInfo info{.name = "flag_overflow",
                                  .help = "x, which counts as having wrapped where y is true."};
  using Loops = Types<Signature<std::int64_t, bool>, Signature<Word, bool>>;

  static auto apply(auto x, bool /*flag*/) { return x; }
  static bool wrapped(auto /*x*/, bool flag, auto /*result*/) { return flag; }
};

struct ScaleToRange {
  static constexpr UfuncInfo info{
      .name = "scale_to_range",
      .help = "A 128-bit fraction as an integer from 0 to z, with a bias of under 2**-64."};
  using Loops = Types<Signature<Word, Word, Word>>;

  static Word apply(Word high, Word low, Word most) {
    __extension__ using Wide = unsigned __int128;
    const Wide range = Wide{most} + 1;
    return static_cast<Word>((high * range + (low * range >> 64)) >> 64);
  }
};

/// As many words as one element needs, for methods that reject some.
class ElementEngine {
 public:
  using result_type = Word;

  explicit ElementEngine(Word key) : key_(key) {}

  static constexpr Word min() { return 0; }
  static constexpr Word max() { return ~Word{0}; }
  Word operator()() { return philox(used_++, Purpose::sampling, {key_})[0]; }

 private:
  Word key_;
  Word used_ = 0;
};

auto draw(auto distribution, Word key) {
  ElementEngine engine(key);
  return distribution(engine);
}

struct DrawPoisson {
  static constexpr UfuncInfo info{.name = "draw_poisson", .help = "The Poisson count for a key."};
  using Loops = Types<Signature<Word, double>>;

  static Index apply(Word key, double mean) {
    return mean > 0 ? draw(std::poisson_distribution<Index>(mean), key) : 0;
  }
};

struct DrawBinomial {
  static constexpr UfuncInfo info{.name = "draw_binomial", .help = "The binomial count for a key."};
  using Loops = Types<Signature<Word, double, double>>;

  static Index apply(Word key, double trials, double chance) {
    return draw(std::binomial_distribution<Index>(static_cast<Index>(trials), chance), key);
  }
};

struct DrawGamma {
  static constexpr UfuncInfo info{.name = "draw_gamma", .help = "The gamma variate for a key."};
  using Loops = Types<Signature<Word, double, double>>;

  static double apply(Word key, double order, double scale) {
    return order > 0 ? draw(std::gamma_distribution<>(order), key) * scale : 0;
  }
};

}  // namespace

std::span<const Ufunc> scalar_ufuncs() {
  return family<BesselI0, Erfinv, Erfcinv, Digamma, BesselJ, BesselY, GammaP, GammaQ, BetaP, BetaQ,
                StudentT, ComplexFromParts, FlagOverflow, ScaleToRange, DrawPoisson, DrawBinomial,
                DrawGamma>;
}

}  // namespace ndc::ops::baseline
