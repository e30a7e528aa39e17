#include <doctest/doctest.h>

#include "tests/unit/blocks.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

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

TEST_CASE(
    "a checked kernel gives the plain result, and a Fault exactly when that is not the true one") {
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
  for (const InstructionSet set : runnable_instruction_sets()) {
    for (const Ufunc* ufunc : ufuncs_of(set)) {
      for (const Loop& loop : ufunc->loops) {
        if (loop.checked_kernel == nullptr || !exact_results.contains(ufunc->info.name)) continue;
        const DType dtype = loop.output;
        for (int round = 0; round < 200; ++round) {
          // One pair is put among harmless ones.
          Block x = filled_with(ufunc->arity == 1 ? 0 : 1, dtype);
          Block y = x;
          Block plain{dtype};
          Block checked{dtype};
          const Index place = random.between(0, count - 1);
          const Int128 first = any_integer(dtype, random);
          const Int128 second =
              ufunc->info.name == "power" ? random.between(0, 70) : any_integer(dtype, random);
          store_number(first, dtype, x.at(place));
          store_number(second, dtype, y.at(place));
          const std::array<const std::byte*, 2> operands{x.at(0), y.at(0)};
          loop.kernel(operands.data(), plain.at(0), count);
          const Fault fault = loop.checked_kernel(operands.data(), checked.at(0), count);
          const long double exact = exact_results.at(ufunc->info.name)(first, second);
          INFO(formatted("{}({}, {}) of {} on {}", ufunc->info.name, first, second, dtype,
                         name_of(set)));
          REQUIRE(plain.bytes == checked.bytes);
          REQUIRE((fault == Fault::wrapped) == (exact < lowest(dtype) || exact > highest(dtype)));
        }
      }
    }
  }
}

TEST_CASE("a checked cast raises a Fault exactly when the whole part does not fit") {
  Random random(10);
  for (const InstructionSet set : runnable_instruction_sets()) {
    const std::vector<const Ufunc*> ufuncs = ufuncs_of(set);
    const Ufunc& cast =
        **std::ranges::find(ufuncs, "cast", [](const Ufunc* ufunc) { return ufunc->info.name; });
    for (const DTypeInfo& from : number_dtypes) {
      for (const DTypeInfo& to : number_dtypes) {
        if (!is_integer(to.dtype) || from.dtype == DType::boolean) continue;
        const Kernel kernel =
            cast.loops[from.dtype.row() * number_dtypes.size() + to.dtype.row()].checked_kernel;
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
          // A float without infinities has made it NaN, which is another Fault.
          if (std::isnan(real_value(value))) continue;
          const std::byte* operand = x.at(0);
          const bool is_lost =
              std::fabs(real_value(value)) > 1e30 || !fits(integer_value(value), to.dtype);
          INFO(formatted("{} from {} to {} on {}", real_value(value), from.name, to.name,
                         name_of(set)));
          REQUIRE((kernel != nullptr && kernel(&operand, out.at(0), count) == Fault::wrapped) ==
                  is_lost);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ndc::testing
