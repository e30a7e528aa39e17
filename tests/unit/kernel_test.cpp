#include <cmath>
#include <limits>

#include "engine/cpu/kernel_set.h"
#include "engine/ufunc/ufunc.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// Odd, so that vector bodies and tails both run.
constexpr Index count = 203;

struct Block {
  DType dtype;
  alignas(64) std::array<std::byte, count * max_itemsize> bytes{};

  std::byte* at(Index index) { return bytes.data() + index * itemsize(dtype); }
  Number operator[](Index index) { return load_number(dtype, at(index)); }
};

/// Extremes and ordinary values, mixed.
Block edge_values(DType dtype, Random& random) {
  using Limits = std::numeric_limits<double>;
  Block block{dtype};
  for (Index index = 0; index < count; ++index) {
    const double ordinary = 16 * random.fraction() - 8;
    if (is_complex(dtype)) {
      store_number(ComplexNumber{ordinary, random.fraction()}, dtype, block.at(index));
    } else if (is_inexact(dtype)) {
      store_number(random.one_of({ordinary, ordinary, 0.0, -0.0, 1.0, -2.0, 1e-40, 3e38,
                                  Limits::max(), Limits::denorm_min(), Limits::infinity(),
                                  -Limits::infinity(), Limits::quiet_NaN()}),
                   dtype, block.at(index));
    } else {
      const std::uint64_t top = std::uint64_t{1} << (8 * itemsize(dtype) - 1);
      const auto bits =
          random.one_of<std::uint64_t>({0, 1, 3, 64, top, top - 1, ~0UL, random.bits()});
      const auto* source = reinterpret_cast<const std::byte*>(&bits);
      kernels().cast(DType::uint64, dtype)(&source, block.at(index), 1);
    }
  }
  return block;
}

Block filled_with(Int128 value, DType dtype) {
  Block block{dtype};
  for (Index index = 0; index < count; ++index) store_number(value, dtype, block.at(index));
  return block;
}

/// Of any width, and often next to a power of two.
Int128 any_integer(DType dtype, Random& random) {
  const Int128 power = Int128{1} << random.between(0, 8 * itemsize(dtype));
  const Int128 size = random.one_of<Int128>({power - 1, power, power + 1, random.bits() % power});
  return std::clamp(random.one_of({size, -size}), lowest(dtype), highest(dtype));
}

/// NaN is like NaN, and the zeros differ.
bool alike(const Number& left, const Number& right) {
  if (!std::holds_alternative<double>(left)) return left == right;
  const double first = real_value(left);
  const double second = real_value(right);
  return std::isnan(first) ? std::isnan(second)
                           : first == second && std::signbit(first) == std::signbit(second);
}

std::vector<const Ufunc*> ufuncs_of(const KernelSet& set) {
  std::vector<const Ufunc*> all;
  for (const auto family : set.ufunc_families) {
    for (const Ufunc& ufunc : family()) all.push_back(&ufunc);
  }
  return all;
}

struct Transcendental {
  std::string_view name;
  long double (*exact)(long double, long double);
  double ulps = 1;
};

template <long double (*Function)(long double)>
long double unary(long double x, long double /*unused*/) {
  return Function(x);
}

constexpr std::array transcendentals = std::to_array<Transcendental>({{"exp", unary<expl>},
                                                                      {"exp2", unary<exp2l>},
                                                                      {"expm1", unary<expm1l>},
                                                                      {"log", unary<logl>},
                                                                      {"log2", unary<log2l>},
                                                                      {"log10", unary<log10l>},
                                                                      {"log1p", unary<log1pl>},
                                                                      {"cbrt", unary<cbrtl>},
                                                                      {"sin", unary<sinl>},
                                                                      {"cos", unary<cosl>},
                                                                      {"tan", unary<tanl>},
                                                                      {"arcsin", unary<asinl>},
                                                                      {"arccos", unary<acosl>},
                                                                      {"arctan", unary<atanl>},
                                                                      {"sinh", unary<sinhl>},
                                                                      {"cosh", unary<coshl>},
                                                                      {"tanh", unary<tanhl>},
                                                                      {"arcsinh", unary<asinhl>},
                                                                      {"arccosh", unary<acoshl>},
                                                                      {"arctanh", unary<atanhl>},
                                                                      {"erf", unary<erfl>},
                                                                      {"erfc", unary<erfcl>, 1.5},
                                                                      {"gamma", unary<tgammal>},
                                                                      {"lgamma", unary<lgammal>},
                                                                      {"power", powl},
                                                                      {"float_power", powl},
                                                                      {"arctan2", atan2l},
                                                                      {"hypot", hypotl}});

const Transcendental* transcendental_named(std::string_view name) {
  const auto* found = std::find_if(transcendentals.begin(), transcendentals.end(),
                                   [&](const Transcendental& row) { return row.name == name; });
  return found == transcendentals.end() ? nullptr : found;
}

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

TEST_CASE("an element's result depends neither on its neighbours nor on the instruction set") {
  const std::vector<const Ufunc*> baseline = ufuncs_of(*runnable_kernel_sets().front());
  Random random(3);
  for (const KernelSet* set : runnable_kernel_sets()) {
    const std::vector<const Ufunc*> ufuncs = ufuncs_of(*set);
    for (std::size_t row = 0; row < ufuncs.size(); ++row) {
      const Ufunc& ufunc = *ufuncs[row];
      // With and without fused multiply-add, these may round differently.
      const Ufunc& judge = transcendental_named(ufunc.info.name) != nullptr ||
                                   ufunc.info.name.starts_with("logaddexp")
                               ? ufunc
                               : *baseline[row];
      for (std::size_t number = 0; number < ufunc.loops.size(); ++number) {
        const Loop& loop = ufunc.loops[number];
        INFO(formatted("{} of {} on {}", ufunc.info.name, loop.inputs[0], set->name));
        std::vector<Block> inputs;
        for (const DType dtype : std::span(loop.inputs).first(ufunc.arity)) {
          inputs.push_back(edge_values(kernel_dtype(loop, dtype), random));
        }
        const auto run = [&](Kernel kernel, Block& out, Index first, Index length) {
          std::array<const std::byte*, max_operands> operands{};
          for (int index = 0; index < ufunc.arity; ++index)
            operands[index] = inputs[index].at(first);
          return kernel(operands.data(), out.at(first), length);
        };
        Block together{kernel_dtype(loop, loop.output)};
        Block alone = together;
        if (run(loop.kernel, together, 0, count) != Fault::none) continue;
        for (Index index = 0; index < count; ++index) {
          run(judge.loops[number].kernel, alone, index, 1);
          const bool zeros_may_tie = ufunc.info.identity == Identity::none;
          REQUIRE((alike(together[index], alone[index]) ||
                   (zeros_may_tie && together[index] == alone[index])));
        }
      }
    }
  }
}

TEST_CASE("a cast's result depends neither on its neighbours nor on the instruction set") {
  Random random(4);
  for (const KernelSet* set : runnable_kernel_sets()) {
    for (const DTypeInfo& from : dtype_table) {
      for (const DTypeInfo& to : dtype_table) {
        INFO(formatted("{} to {} on {}", from.name, to.name, set->name));
        Block input = edge_values(from.dtype, random);
        Block together{to.dtype};
        Block alone = together;
        const std::byte* operand = input.at(0);
        set->cast(from.dtype, to.dtype)(&operand, together.at(0), count);
        for (Index index = 0; index < count; ++index) {
          operand = input.at(index);
          runnable_kernel_sets().front()->cast(from.dtype, to.dtype)(&operand, alone.at(index), 1);
          const bool is_nan = together[index] != together[index];
          REQUIRE((is_nan ? alone[index] != alone[index] : alike(together[index], alone[index])));
        }
      }
    }
  }
}

TEST_CASE("transcendental functions are within one unit in the last place, everywhere") {
  Random random(5);
  for (const KernelSet* set : runnable_kernel_sets()) {
    for (const Ufunc* ufunc : ufuncs_of(*set)) {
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
                                           second, dtype, got, set->name);
        CHECK_MESSAGE(error <= row->ulps, call);
      }
    }
  }
}

TEST_CASE(
    "a watching kernel gives the plain result, and a Fault exactly when that is not the true one") {
  using Exact = long double (*)(long double, long double);
  const std::map<std::string_view, Exact> exact_results{
      {"add", [](long double x, long double y) { return x + y; }},
      {"subtract", [](long double x, long double y) { return x - y; }},
      {"multiply", [](long double x, long double y) { return x * y; }},
      {"square", [](long double x, long double) { return x * x; }},
      {"negative", [](long double x, long double) { return -x; }},
      {"absolute", [](long double x, long double) { return std::fabs(x); }},
      {"floor_divide", [](long double x, long double y) { return y == 0 ? 0 : std::floor(x / y); }},
      {"power", powl}};
  Random random(9);
  for (const KernelSet* set : runnable_kernel_sets()) {
    for (const Ufunc* ufunc : ufuncs_of(*set)) {
      for (const Loop& loop : ufunc->loops) {
        if (loop.watched_kernel == nullptr || !exact_results.contains(ufunc->info.name)) continue;
        const DType dtype = loop.output;
        for (int round = 0; round < 200; ++round) {
          // One pair is put among harmless ones.
          Block x = filled_with(ufunc->arity == 1 ? 0 : 1, dtype);
          Block y = x;
          Block plain{dtype};
          Block watched{dtype};
          const Index place = random.between(0, count - 1);
          const Int128 first = any_integer(dtype, random);
          const Int128 second =
              ufunc->info.name == "power" ? random.between(0, 70) : any_integer(dtype, random);
          store_number(first, dtype, x.at(place));
          store_number(second, dtype, y.at(place));
          const std::array<const std::byte*, 2> operands{x.at(0), y.at(0)};
          loop.kernel(operands.data(), plain.at(0), count);
          const Fault fault = loop.watched_kernel(operands.data(), watched.at(0), count);
          const long double exact = exact_results.at(ufunc->info.name)(first, second);
          INFO(formatted("{}({}, {}) of {} on {}", ufunc->info.name, first, second, dtype,
                         set->name));
          REQUIRE(plain.bytes == watched.bytes);
          REQUIRE((fault == Fault::wrapped) == (exact < lowest(dtype) || exact > highest(dtype)));
        }
      }
    }
  }
}

TEST_CASE("a watching cast raises a Fault exactly when the whole part does not fit") {
  Random random(10);
  for (const KernelSet* set : runnable_kernel_sets()) {
    for (const DTypeInfo& from : dtype_table) {
      for (const DTypeInfo& to : dtype_table) {
        if (!is_integer(to.dtype) || from.dtype == DType::boolean) continue;
        const Kernel kernel = set->watched_cast(from.dtype, to.dtype);
        for (int round = 0; round < 40; ++round) {
          Block x = filled_with(1, from.dtype);
          Block out{to.dtype};
          const Index place = random.between(0, count - 1);
          const double near_an_end =
              static_cast<double>(random.one_of({lowest(to.dtype), highest(to.dtype)})) +
              random.one_of({-1.0, -0.5, 0.0, 0.5, 1.0, 1e40});
          store_number(
              is_integer(from.dtype) ? Number(any_integer(from.dtype, random)) : near_an_end,
              from.dtype, x.at(place));
          const Number value = is_integer(from.dtype) ? x[place] : real_value(x[place]);
          const std::byte* operand = x.at(0);
          const bool is_lost =
              std::fabs(real_value(value)) > 1e30 || !fits(integer_value(value), to.dtype);
          INFO(formatted("{} from {} to {} on {}", real_value(value), from.name, to.name,
                         set->name));
          REQUIRE((kernel != nullptr && kernel(&operand, out.at(0), count) == Fault::wrapped) ==
                  is_lost);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ndc::testing
