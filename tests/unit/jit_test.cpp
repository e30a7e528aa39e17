#include <doctest/doctest.h>

#include <cstring>
#include <limits>

#include "engine/backends/jit/lowering.h"
#include "engine/backends/jit/machine_code.h"
#include "engine/base/profile.h"
#include "tests/unit/blocks.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// Near a power of two, where integers wrap and floats round, or else a special float.
void put_edge_value(Random& random, DType dtype, std::byte* out) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Index sign = random.one_of<Index>({-1, 1});
  if (is_inexact(dtype)) {
    const double power =
        std::ldexp(sign, random.one_of({0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 200}));
    const double value = random.one_of(
        {power, power + 0.5, power - 1, -0.0, 0.0, 1e-40, 2.5, infinity, -infinity, -std::nan("")});
    const auto* const bytes = reinterpret_cast<const std::byte*>(&value);
    cast_loop(DType::float64, dtype).kernel(&bytes, out, 1);
    return;
  }
  const std::uint64_t bits =
      dtype == DType::boolean
          ? random.between(0, 1)
          : sign * (std::uint64_t{1} << random.between(0, 8 * itemsize(dtype) - 1)) +
                random.between(-1, 1);
  std::memcpy(out, &bits, itemsize(dtype));
}

/// One ufunc, beside an input that is passed on and so sets the width of the lanes.
class CompiledUfunc {
 public:
  CompiledUfunc(const Ufunc& ufunc, const Loop& loop, bool is_checked)
      : kernel_(is_checked ? loop.checked_kernel : loop.kernel), result_(loop.output) {
    ir::Apply apply{{&ufunc, is_checked}, {0, 1, 2}};
    for (const DType dtype : std::span(loop.inputs).first(ufunc.arity)) {
      nest_.instructions.push_back({dtype, ir::LoopIndex{}});
      operands_.push_back({dtype});
    }
    nest_.instructions.push_back({loop.output, apply});
    nest_.outputs = {ufunc.arity};
  }

  bool has_opcode() const { return jit::opcode_for(nest_.instructions.back(), nest_).has_value(); }

  /// Gives how many trials the code did not give up on.
  int check(Random& random, InstructionSet set, DType beside) {
    jit::Program program = jit::lower_run(nest_, nest_.outputs).program;
    program.add_input(beside, {});
    std::vector<bool> is_uniform(operands_.size() + 1);
    is_uniform[random.between(0, std::ssize(operands_))] = true;
    const auto code = jit::MachineCode::generate(program, is_uniform, set);
    REQUIRE(code != nullptr);
    if (set > runnable_instruction_sets().back()) return 0;

    int finished = 0;
    constexpr Index length = 67;
    for (int trial = 0; trial < 8; ++trial) {
      std::vector<const std::byte*> inputs;
      const Index odd_one = random.between(0, length - 1);
      for (Block& operand : operands_) {
        const bool repeats = is_uniform[inputs.size()];
        for (Index index = 0; index < length; ++index) {
          if (repeats && index > 0) {
            std::memcpy(operand.at(index), operand.at(0), itemsize(operand.dtype));
          } else if (trial == 0 || (trial > 1 && (index == odd_one || repeats))) {
            put_edge_value(random, operand.dtype, operand.at(index));
          } else {
            const Int128 small = inputs.empty() ? index % 4 + 3 : index % 3;
            store_number(operand.dtype == DType::boolean ? small % 2 : small, operand.dtype,
                         operand.at(index));
          }
        }
        inputs.push_back(operand.at(0));
      }
      Block wanted{result_};
      Block got{result_};
      inputs.push_back(wanted.at(0));
      const Fault fault = kernel_(inputs.data(), wanted.at(0), length);
      std::byte* const output = got.at(0);
      if (!code->run({inputs.data(), &output}, length)) continue;
      ++finished;
      REQUIRE(fault == Fault::none);
      if (got.bytes == wanted.bytes) continue;
      for (Index index = 0; index < count; ++index) REQUIRE(alike(got[index], wanted[index]));
    }
    return finished;
  }

 private:
  Kernel kernel_;
  DType result_;
  LoopNest nest_;
  std::vector<Block> operands_;
};

#ifdef __x86_64__
TEST_CASE("machine code gives the bits of each kernel, and gives up where that has a fault") {
  Random random(1);
  for (const InstructionSet set : {InstructionSet::avx2, InstructionSet::avx512}) {
    Index loops = 0;
    for (const Ufunc* ufunc : ufuncs_of(InstructionSet::baseline)) {
      for (const Loop& loop : ufunc->loops) {
        for (const bool is_checked : {false, true}) {
          CompiledUfunc compiled(*ufunc, loop, is_checked);
          if ((is_checked && loop.checked_kernel == nullptr) || !compiled.has_opcode()) continue;
          INFO(formatted("{} of {} to {} on {}", ufunc->info.name, loop.inputs[0], loop.output,
                         name_of(set)));
          int finished = 0;
          for (const DType beside : {DType::int16, DType::int32, DType::int64})
            finished += compiled.check(random, set, beside);
          const bool always_wraps = is_checked && ufunc->info.name == "negative";
          CHECK((finished > 0 || always_wraps || set > runnable_instruction_sets().back()));
          ++loops;
        }
      }
    }
    CHECK(loops > 500);
  }
}
#endif

std::string random_expression(Random& random, int depth) {
  if (depth == 0)
    return random.one_of({"a", "a", "b", "c", "a[:1]", "b[..., ::-1]", "3", "0", "0.5"});
  const std::string x = random_expression(random, depth - 1);
  const std::string y = random_expression(random, static_cast<int>(random.between(0, depth - 1)));
  const std::string z = random_expression(random, 0);
  return formatted(
      random.one_of({"({0} + {1})", "({0} * {1})", "({0} * 1 - {1})", "({0} / {1})", "({0} < {1})",
                     "minimum({0}, {1})", "fmax({0}, {1})", "where({2}, {0}, {1})", "abs({0})",
                     "clip({0}, -2, 3.5)", "floor({0})", "exp({0})", "({0} + a) ** 2",
                     "array({0}).astype(int16)", "array({0}).astype(float32)",
                     "(array({0}).astype(uint32) >> 2)"}),
      x, y, z);
}

std::string random_compiled_program(Random& random) {
  const auto dtype = [&] {
    return random.one_of(
        {"float64", "float64", "float32", "int64", "int32", "uint16", "int8", "bool"});
  };
  const Index rows = random.one_of<Index>({1, 3, 40, 150});
  const Index columns = random.one_of<Index>({2, 3, 9, 70, 135});
  std::string program = formatted(
      "r = random.uniform(0, 9, ({0}, {1}), seed={2}); a = r.astype({3}); b = (r.T + 1).copy().T"
      ".astype({4}); c = r[:, :1].astype({5}); ",
      rows, columns, random.between(0, 99), dtype(), dtype(), dtype());
  if (random.between(0, 2) == 0) program += "b = b[0]; a = a[:, 1:2]; ";
  const std::string value = formatted(
      "({} + 0 * b * c)", random_expression(random, static_cast<int>(random.between(1, 4))));
  const auto reduction = [&] {
    return random.one_of({"sum", "sum", "min", "nanmax", "argmin", "argmax", "any", "mean"});
  };
  switch (random.between(0, 3)) {
    case 0: return program + value;
    case 1:
      return program + formatted("{}({}(({})[:, None] - r[:{}], -1), 1)", reduction(), reduction(),
                                 value, random.one_of({2, 7, 70}));
    default: return program + formatted("{}({}, {})", reduction(), value, random.between(0, 1));
  }
}

TEST_CASE("machine code walks the rows of views, and gives up on a fault in the last one") {
  for (const char* part :
       {"[1:-1, 1:-1, 1:-1]", "[::2, ::-1, 3:]", "[2, :, :-7]", "[:, 1:, ::2]"}) {
    for (const char* last : {"1", "2**62"}) {
      const std::string program = formatted(
          "x = arange(5 * 6 * 300).reshape(5, 6, 300); x[-2:, -2:, -9:] = x[2, -1, -9:] = {1}; "
          "y = x.copy(); y{0} = (x{0} + x{0}[..., :1]) * 3 + arange(x{0}.shape[-1]); "
          "bitwise_xor.reduce(y.ravel() ^ (y.ravel() >> arange(y.size) % 7))",
          part, last);
      const auto outcome_with = [&](Settings::Jit jit) {
        const ChangedSettings changed(Settings{.memory = 256 * mebibyte, .jit = jit});
        return outcome_of(program);
      };
      INFO(program);
      const std::string wanted = outcome_with(Settings::Jit::never);
      CHECK(outcome_with(Settings::Jit::always) == wanted);
      CHECK(!wanted.starts_with("error"));
      CHECK((wanted.find("wrapped around") != std::string::npos) == (last[0] == '2'));
    }
  }
}

TEST_CASE("random programs give the same bits and warnings with and without machine code") {
  start_counting_events();
  for (unsigned seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::string program = random_compiled_program(random);
    const std::size_t last = program.rfind("; ") + 2;
    // Formatting each element would take most of the time.
    const std::string digest = formatted(
        "{} v = nan_to_num(float64({}), nan=7).ravel().view(uint64); "
        "bitwise_xor.reduce(v ^ (v >> (arange(len(v), dtype=uint64) % 29)) >> 1)",
        program.substr(0, last), program.substr(last));
    Settings chosen{.memory = 256 * mebibyte,
                    .block_elements = random.one_of<Index>({64, 200, 1024}),
                    .tile_bytes = random.one_of<Index>({1024, 16384, 512 * kibibyte})};
    const auto outcome_with = [&](Settings::Jit jit) {
      chosen.jit = jit;
      const ChangedSettings changed(chosen);
      return outcome_of(digest);
    };
    INFO(digest);
    const std::string wanted = outcome_with(Settings::Jit::never);
    CHECK(outcome_with(Settings::Jit::always) == wanted);
    CHECK(!wanted.starts_with("error"));
  }
  if (chosen_instruction_sets().light != InstructionSet::baseline)
    CHECK(event_count(Event::loop_compiled) > 200);
}

}  // namespace
}  // namespace ndc::testing
