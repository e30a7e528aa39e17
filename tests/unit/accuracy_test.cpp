#include <doctest/doctest.h>

#include <limits>
#include <numbers>

#include "tests/unit/blocks.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// Of every size that a float can have, with more of them where functions bend or overflow.
double any_argument(DType dtype, Random& random) {
  const bool single = dtype == DType::float32;
  const double spread = 1 + random.fraction();
  const auto scaled = [&](int low, int high) {
    return std::ldexp(spread, static_cast<int>(random.between(low, high)));
  };
  const double landmark = random.one_of({1.0, 2.0, 10.0, 27.0, 35.0, 88.7, 89.4, 103.9, 128.0,
                                         171.6, 709.8, 710.5, 745.1, 1024.0, 1074.0});
  const double size = random.one_of(
      {single ? scaled(-150, 127) : scaled(-1075, 1023),
       single ? scaled(120, 127) : scaled(1010, 1023), scaled(-8, 10), scaled(-2, 3),
       landmark + scaled(-30, -1) * random.one_of({-1, 1}), std::floor(scaled(0, 5)),
       random.one_of({0.0, 0.5, 1.0, std::numeric_limits<double>::infinity(), std::nan("")})});
  return random.one_of({size, size, -size});
}

/// In units of the last place of the exact value. Zeros, infinities and NaN must be just right.
double error_of(double got, long double exact, DType dtype) {
  const bool single = dtype == DType::float32;
  const double nearest = single ? static_cast<float>(exact) : static_cast<double>(exact);
  if (exact == 0 || !std::isfinite(nearest) || !std::isfinite(got))
    return alike(got, nearest) ? 0 : std::numeric_limits<double>::infinity();
  const int last_place =
      single ? std::max(std::ilogb(exact) - 23, -149) : std::max(std::ilogb(exact) - 52, -1074);
  return static_cast<double>(std::ldexp(std::fabs(got - exact), -last_place));
}

TEST_CASE("transcendental functions are within one unit in the last place, everywhere") {
  Random random(5);
  for (const InstructionSet set : runnable_instruction_sets()) {
    for (const Ufunc* ufunc : ufuncs_of(set)) {
      const Transcendental* row = transcendental_named(ufunc->info.name);
      for (const Loop& loop : ufunc->loops) {
        const DType dtype = loop.output;
        if (row == nullptr || (dtype != DType::float32 && dtype != DType::float64)) continue;
        std::tuple<double, double, double, double> worst;
        for (int round = 0; round < 30; ++round) {
          Block x{dtype};
          Block y{dtype};
          Block out{dtype};
          for (Index index = 0; index < count; ++index) {
            store_number(any_argument(dtype, random), dtype, x.at(index));
            store_number(any_argument(dtype, random), dtype, y.at(index));
          }
          const std::array<const std::byte*, 2> operands{x.at(0), y.at(0)};
          loop.kernel(operands.data(), out.at(0), count);
          for (Index index = 0; index < count; ++index) {
            const auto [first, second, got] =
                std::array{real_value(x[index]), real_value(y[index]), real_value(out[index])};
            const double error = error_of(got, row->exact(first, second), dtype);
            if (error > std::get<0>(worst)) worst = {error, first, second, got};
          }
        }
        const auto [error, first, second, got] = worst;
        const std::string call = formatted("{}({}, {}) of {} gave {} on {}", row->name, first,
                                           second, dtype, got, name_of(set));
        CHECK_MESSAGE(error <= row->ulps, call);
      }
    }
  }
}

TEST_CASE("the sine and cosine keep their accuracy beside multiples of a quarter turn") {
  Random random(6);
  for (const InstructionSet set : runnable_instruction_sets()) {
    for (const Ufunc* ufunc : ufuncs_of(set)) {
      if (ufunc->info.name != "sin" && ufunc->info.name != "cos") continue;
      const Loop& loop = *std::ranges::find(ufunc->loops, DType::float64, &Loop::output);
      std::vector<double> angles(100'000);
      for (double& angle : angles) {
        const auto eighths = static_cast<long double>(random.bits() >> random.between(22, 63));
        angle = static_cast<double>(eighths * std::numbers::pi_v<long double> / 4) +
                random.one_of({0.0, 1e-9, 0.1, -0.7}) * random.fraction();
      }
      std::vector<double> results(angles.size());
      const auto* operand = reinterpret_cast<const std::byte*>(angles.data());
      loop.kernel(&operand, reinterpret_cast<std::byte*>(results.data()), std::ssize(angles));
      const Transcendental& row = *transcendental_named(ufunc->info.name);
      double worst = 0;
      for (std::size_t index = 0; index < angles.size(); ++index)
        worst =
            std::max(worst, error_of(results[index], row.exact(angles[index], 0), DType::float64));
      CHECK_MESSAGE(worst <= 1, formatted("{} on {}", row.name, name_of(set)));
    }
  }
}

}  // namespace
}  // namespace ndc::testing
