#include <cmath>
#include <limits>
#include <set>

#include "engine/backends/cpu/kernel_set.h"
#include "engine/ops/ufunc.h"
#include "tests/unit/blocks.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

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
      cast_loop(DType::uint64, dtype).kernel(&source, block.at(index), 1);
    }
  }
  return block;
}

struct Inputs {
  std::vector<Block> blocks;

  Fault run(Kernel kernel, Block& out, Index first, Index length) {
    std::array<const std::byte*, max_operands> operands{};
    for (std::size_t index = 0; index < blocks.size(); ++index)
      operands[index] = blocks[index].at(first);
    return kernel(operands.data(), out.at(first), length);
  }
};

/// An element that is an error must make its whole block one. Its last operand then becomes 3, so
/// that the rest of the loop can be tested.
void replace_errors(const Loop& loop, Inputs& inputs) {
  Block out{loop.kernel_dtype(loop.output)};
  const Fault of_block = inputs.run(loop.kernel, out, 0, count);
  Fault of_elements = Fault::none;
  for (Index index = 0; index < count; ++index) {
    const Fault fault = inputs.run(loop.kernel, out, index, 1);
    if (fault == Fault::none) continue;
    of_elements = fault;
    store_number(Int128{3}, inputs.blocks.back().dtype, inputs.blocks.back().at(index));
  }
  REQUIRE(of_block == of_elements);
  REQUIRE((loop.can_fail || of_block == Fault::none));
}

bool has_nan(const Number& number) {
  const auto* complex = std::get_if<ComplexNumber>(&number);
  return complex != nullptr && (std::isnan(complex->real) || std::isnan(complex->imag));
}

bool are_same_results(const Ufunc& ufunc, const Number& left, const Number& right) {
  const bool either_zero_will_do = ufunc.info.identity == Identity::none;
  return alike(left, right) || (either_zero_will_do && left == right) ||
         (has_nan(left) && has_nan(right));
}

TEST_CASE("an element's result depends neither on its neighbours nor on the instruction set") {
  const std::vector<const Ufunc*> baseline = ufuncs_of(InstructionSet::baseline);
  Random random(3);
  for (const InstructionSet set : runnable_instruction_sets()) {
    const std::vector<const Ufunc*> ufuncs = ufuncs_of(set);
    for (std::size_t row = 0; row < ufuncs.size(); ++row) {
      const Ufunc& ufunc = *ufuncs[row];
      // Their parameters must be in range, and each is one call of the standard library.
      if (ufunc.info.name.starts_with("draw_")) continue;
      // With and without fused multiply-add, these may round differently.
      const Ufunc& judge = transcendental_named(ufunc.info.name) != nullptr ||
                                   ufunc.info.name.starts_with("logaddexp")
                               ? ufunc
                               : *baseline[row];
      for (std::size_t number = 0; number < ufunc.loops.size(); ++number) {
        const Loop& loop = ufunc.loops[number];
        // Their operands must be valid, and the oracle compares them with NumPy.
        if (!is_number(loop.output) || !std::ranges::all_of(loop.inputs, is_number)) continue;
        INFO(formatted("{} of {} to {} on {}", ufunc.info.name, loop.inputs[0], loop.output,
                       name_of(set)));
        Inputs inputs;
        for (const DType dtype : std::span(loop.inputs).first(ufunc.arity))
          inputs.blocks.push_back(edge_values(loop.kernel_dtype(dtype), random));
        replace_errors(loop, inputs);
        Block together{loop.kernel_dtype(loop.output)};
        Block single = together;
        Block checked = together;
        REQUIRE(inputs.run(loop.kernel, together, 0, count) == Fault::none);
        inputs.run(loop.checked_kernel != nullptr ? loop.checked_kernel : loop.kernel, checked, 0,
                   count);
        for (Index index = 0; index < count; ++index) {
          inputs.run(judge.loops[number].kernel, single, index, 1);
          REQUIRE(are_same_results(ufunc, together[index], single[index]));
          REQUIRE(are_same_results(ufunc, together[index], checked[index]));
        }
      }
    }
  }
}

TEST_CASE("a name and dtypes identify one kernel") {
  std::set<std::string_view> names;
  for (const Ufunc* ufunc : ufuncs_for(chosen_instruction_sets())) {
    INFO(ufunc->info.name);
    CHECK(names.insert(ufunc->info.name).second);
    for (const Loop& loop : ufunc->loops) {
      std::vector<DType> inputs;
      for (const DType dtype : std::span(loop.inputs).first(ufunc->arity))
        inputs.push_back(loop.kernel_dtype(dtype));
      CHECK((loop_with(*ufunc, inputs, loop.kernel_dtype(loop.output)).kernel == loop.kernel));
    }
  }
}

TEST_CASE("the CPU's reducers have the dtypes and states that plans expect") {
  using Kind = Reduction::Kind;
  const auto check = [](const Reduction& reduction, DType dtype) {
    INFO(formatted("{} of {}", reduction.name(), dtype));
    const Reducer reducer = reducer_for(reduction, dtype);
    CHECK(reducer.result == reduction.result_dtype(dtype));
    CHECK(reducer.planes * reducer.plane_itemsize == reduction.state_bytes(dtype));
  };
  for (const DTypeInfo& info : number_dtypes) {
    for (const Kind kind : {Kind::sum, Kind::argmin, Kind::argmax, Kind::fold})
      check({kind, &ufunc_named("maximum")}, computed_as(info.dtype));
  }
  for (const DType dtype : {DType::float64, DType::complex128}) check({Kind::product}, dtype);
  for (const DType dtype : {DType::float32, DType::float64})
    check({Kind::squared_deviations}, dtype);
}

}  // namespace
}  // namespace ndc::testing
