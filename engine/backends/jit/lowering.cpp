#include "engine/backends/jit/lowering.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/backends/jit/reductions.h"
#include "engine/plan/costs.h"

namespace ndc::jit {
namespace {

enum class Takes : std::uint8_t { any, floats };

struct OpcodeRow {
  std::string_view ufunc;
  Opcode opcode;
  Takes takes = Takes::any;
  /// What it comes to for bools, or for all integral dtypes if it takes floats.
  std::optional<Opcode> otherwise = {};
};

constexpr std::array opcode_rows = [] {
  using enum Opcode;
  return std::to_array<OpcodeRow>({
      {"cast", cast},
      {"add", add, Takes::any, bitwise_or},
      {"subtract", subtract},
      {"multiply", multiply, Takes::any, bitwise_and},
      {"divide", divide},
      {"square", square},
      {"reciprocal", reciprocal, Takes::floats},
      {"sqrt", sqrt},
      {"negative", negative},
      {"positive", identity},
      {"absolute", absolute, Takes::any, identity},
      {"fabs", absolute, Takes::floats},
      {"copysign", copysign},
      {"floor", floor, Takes::floats, identity},
      {"ceil", ceil, Takes::floats, identity},
      {"trunc", trunc, Takes::floats, identity},
      {"rint", rint},
      {"minimum", minimum, Takes::any, bitwise_and},
      {"maximum", maximum, Takes::any, bitwise_or},
      {"fmin", fmin, Takes::floats},
      {"fmax", fmax, Takes::floats},
      {"equal", equal},
      {"not_equal", not_equal},
      {"less", less},
      {"less_equal", less_equal},
      {"greater", greater},
      {"greater_equal", greater_equal},
      {"isnan", isnan, Takes::floats},
      {"isinf", isinf, Takes::floats},
      {"isfinite", isfinite, Takes::floats},
      {"bitwise_and", bitwise_and},
      {"bitwise_or", bitwise_or},
      {"bitwise_xor", bitwise_xor},
      {"invert", invert},
      {"logical_and", bitwise_and},
      {"logical_or", bitwise_or},
      {"logical_xor", bitwise_xor},
      {"logical_not", invert},
      {"left_shift", left_shift},
      {"right_shift", right_shift},
      {"where", where},
  });
}();

bool fits_a_lane(DType dtype) {
  return is_integral(dtype) || dtype == DType::float32 || dtype == DType::float64;
}

std::optional<Opcode> opcode_of(const Ufunc& ufunc, DType operand) {
  const auto* const row = std::ranges::find(opcode_rows, ufunc.info.name, &OpcodeRow::ufunc);
  if (row == opcode_rows.end() || !fits_a_lane(operand)) return std::nullopt;
  if (row->takes == Takes::floats) return is_inexact(operand) ? row->opcode : row->otherwise;
  return operand == DType::boolean ? row->otherwise.value_or(row->opcode) : row->opcode;
}

bool is_ordinary_constant(const Instruction& instruction) {
  const auto* constant = instruction.as<ir::Constant>();
  return constant != nullptr && is_inexact(instruction.dtype) &&
         std::abs(real_value(load_number(instruction.dtype, constant->bytes.data()))) > 0;
}

bool trails_another(const Instruction& instruction, const LoopNest& nest) {
  const auto* load = instruction.as<ir::Load>();
  const auto is_near = [](const AxisMap& left, const AxisMap& right) {
    // From one side of an element to the other, as in u[2:] and u[:-2].
    constexpr Index farthest = 2;
    return left.axis == right.axis && left.step == right.step &&
           std::abs(left.start - right.start) <= (left.axis == AxisMap::fixed ? 0 : farthest);
  };
  return load != nullptr && std::ranges::any_of(nest.instructions, [&](const Instruction& next) {
           const auto* other = next.as<ir::Load>();
           return other != nullptr && other->source == load->source && load->map < other->map &&
                  std::ranges::equal(load->map, other->map, is_near);
         });
}

/// `step_of` gives the step for a register.
template <class StepOf>
int add_ufunc(Program& program, const Instruction& instruction, Opcode opcode, StepOf step_of) {
  const ir::Apply& apply = *instruction.as<ir::Apply>();
  Step step{.opcode = opcode, .dtype = instruction.dtype, .is_checked = apply.operation.is_checked};
  std::ranges::transform(apply.operands(), step.operands.begin(), step_of);
  return program.add(step);
}

bool has_opcodes(const InnerLoop& loop) {
  const Reduction& reduction = loop.reduce.reduction;
  const DType dtype = loop.body.output_dtype(0);
  const bool is_known = reduction.kind == Reduction::Kind::fold
                            ? opcode_of(*reduction.ufunc, dtype).has_value()
                            : reduction.kind == Reduction::Kind::sum || reduction.needs_positions();
  return is_known && std::ranges::all_of(loop.body.instructions, [&](const Instruction& next) {
           if (const auto* inner = next.as<ir::Reduce>()) return has_opcodes(*inner->loop);
           return next.as<ir::Apply>() != nullptr ? opcode_for(next, loop.body).has_value()
                                                  : fits_a_lane(next.dtype);
         });
}

class FoldLowering {
 public:
  explicit FoldLowering(const InnerLoop& loop) {
    result_.shape = loop.body.shape;
    for (const int axis : loop.reduce.axes) result_.shape[axis] = 1;
    const int ndim = static_cast<int>(result_.shape.size());
    result_.work = step_count(loop.body);
    program().add_output(fold(loop, broadcast_map(result_.shape, ndim)));
  }

  LoweredFold take() { return std::move(result_); }

 private:
  /// Unrolling lets an operand that does not vary in the outer loop be loaded before it.
  static constexpr Index most_unrolled = 4;
  static constexpr Index most_steps_for_unrolling = 500;

  Program& program() { return result_.program; }

  /// `map` gives the position of the result. It is extended to one for the body.
  int fold(const InnerLoop& loop, IndexMap map) {
    const auto [known, is_new] = axes_.try_emplace({&loop, map});
    Axes& axes = known->second;
    std::size_t next = 0;
    for (const int axis : loop.layout.order) {
      const Index length = loop.body.shape[axis];
      if (!contains(loop.reduce.axes, axis) || length == 1) continue;
      if (is_new) {
        axes.push_back(static_cast<int>(result_.shape.size()));
        result_.shape.push_back(length);
      }
      map[axis] = AxisMap::along(axes[next++], length);
    }

    const Reduction& reduction = loop.reduce.reduction;
    const DType dtype = loop.body.output_dtype(0);
    const Accumulator accumulator(
        program(), reduction, dtype,
        reduction.ufunc != nullptr ? opcode_of(*reduction.ufunc, dtype) : std::nullopt);
    Shape lengths = permuted(result_.shape, axes);
    Accumulator::State state;
    if (element_count(lengths) <= most_unrolled &&
        std::ssize(program().steps()) < most_steps_for_unrolling) {
      Shape position(lengths.size());
      do {
        for (std::size_t index = 0; index < axes.size(); ++index)
          unrolled_[axes[index]] = position[index];
        const int value = body(loop.body, map);
        state = state.empty() && element_count(lengths) > 1
                    ? accumulator.first(value)
                    : accumulator.next(state.empty() ? accumulator.identity() : state, value);
      } while (advance(position, lengths));
      for (const int axis : axes) unrolled_.erase(axis);
      return accumulator.finish(state);
    }

    Accumulator::State variables = accumulator.identity();
    for (int& step : variables) step = program().add_variable(step);
    const auto read_all = [&] {
      Accumulator::State now = variables;
      for (int& step : now) step = program().read(step);
      return now;
    };
    for (const int axis : axes) {
      loops_[axis] = program().open_loop();
      result_.loop_axes.push_back(axis);
    }
    const int value = body(loop.body, map);
    state = accumulator.next(read_all(), value);
    for (std::size_t index = 0; index < state.size(); ++index)
      program().assign(variables[index], state[index]);
    for (std::size_t count = axes.size(); count > 0; --count) program().close_loop();
    return accumulator.finish(read_all());
  }

  int body(const LoopNest& nest, const IndexMap& map) {
    std::vector<int> steps;
    for (const Instruction& instruction : nest.instructions) {
      if (const auto* inner = instruction.as<ir::Reduce>()) {
        steps.push_back(fold(*inner->loop, compose(inner->map, map)));
      } else if (const std::optional<Opcode> opcode = opcode_for(instruction, nest)) {
        steps.push_back(
            add_ufunc(program(), instruction, *opcode, [&](int reg) { return steps[reg]; }));
      } else {
        steps.push_back(input(instruction, map));
      }
    }
    return steps[nest.outputs[0]];
  }

  int input(const Instruction& instruction, const IndexMap& outer) {
    Instruction read = instruction;
    IndexMap map;
    if (auto* load = std::get_if<ir::Load>(&read.operation))
      map = load->map = compose(load->map, outer);
    if (auto* index = std::get_if<ir::LoopIndex>(&read.operation))
      map = index->map = compose(index->map, outer);
    const auto [known, is_new] = reads_.try_emplace({&instruction, map}, result_.reads.size());
    if (is_new) result_.reads.push_back(std::move(read));

    LoweredFold::Access access{known->second, {}};
    Input description{.is_ordinary_constant = is_ordinary_constant(instruction)};
    for (const AxisMap& entry : map) {
      if (const auto position = unrolled_.find(entry.axis); position != unrolled_.end()) {
        access.positions.emplace_back(*position);
      } else if (const auto loop = loops_.find(entry.axis); loop != loops_.end()) {
        description.loops.push_back(loop->second);
      }
    }
    std::ranges::sort(description.loops);
    result_.inputs.push_back(std::move(access));
    return program().add_input(instruction.dtype, std::move(description));
  }

  LoweredFold result_;
  /// What an unrolled loop meets again.
  std::map<std::pair<const InnerLoop*, IndexMap>, Axes> axes_;
  std::map<std::pair<const Instruction*, IndexMap>, int> reads_;
  /// By axis: the present position, or the latest loop.
  std::map<int, Index> unrolled_;
  std::map<int, int> loops_;
};

}  // namespace

std::optional<Opcode> opcode_for(const Instruction& instruction, const LoopNest& nest) {
  const auto* apply = instruction.as<ir::Apply>();
  if (apply == nullptr || !fits_a_lane(instruction.dtype)) return std::nullopt;
  const DType operand = nest.instructions[apply->operands().back()].dtype;
  const std::optional<Opcode> opcode = opcode_of(*apply->operation.ufunc, operand);
  // Comparing int64 with uint64, and rounding either to float32, would take many instructions.
  const bool is_awkward =
      opcode == Opcode::cast
          ? is_integer(operand) && itemsize(operand) == 8 && instruction.dtype == DType::float32
          : opcode != Opcode::where && nest.instructions[apply->registers[0]].dtype != operand;
  return is_awkward ? std::nullopt : opcode;
}

LoweredRun lower_run(const LoopNest& nest, std::span<const int> registers) {
  LoweredRun run;
  std::vector<int> steps(nest.instructions.size(), -1);
  const auto step_of = [&](int reg) {
    if (steps[reg] < 0) {
      const Instruction& input = nest.instructions[reg];
      steps[reg] = run.program.add_input(
          input.dtype, {{}, is_ordinary_constant(input), trails_another(input, nest)});
      run.inputs.push_back(reg);
    }
    return steps[reg];
  };
  for (const int reg : registers) {
    const Instruction& instruction = nest.instructions[reg];
    steps[reg] =
        add_ufunc(run.program, instruction, opcode_for(instruction, nest).value(), step_of);
  }

  std::vector<bool> is_needed(nest.instructions.size());
  for (const int reg : nest.outputs) is_needed[reg] = true;
  for (const Instruction& later : std::span(nest.instructions).subspan(registers.back() + 1))
    if (const auto* apply = later.as<ir::Apply>())
      for (const int reg : apply->operands()) is_needed[reg] = true;
  for (const int reg : registers) {
    if (!is_needed[reg]) continue;
    run.program.add_output(steps[reg]);
    run.outputs.push_back(reg);
  }
  return run;
}

std::optional<LoweredFold> lower_fold(const InnerLoop& loop) {
  return has_opcodes(loop) ? std::optional(FoldLowering(loop).take()) : std::nullopt;
}

}  // namespace ndc::jit
