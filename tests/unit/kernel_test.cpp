#include <cmath>
#include <limits>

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
      kernels().cast(DType::uint64, dtype)(&source, block.at(index), 1);
    }
  }
  return block;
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

}  // namespace
}  // namespace ndc::testing
