#include "engine/backends/jit/program.h"

#include <algorithm>

namespace ndc::jit {

int Program::add_in(int loop, Step step) {
  step.loop = loop;
  steps_.push_back(step);
  return loops_[loop].emplace_back(static_cast<int>(steps_.size()) - 1);
}

int Program::add(Step step) {
  // Of the loops that are open, an inner one has the higher number.
  int loop = 0;
  for (const int operand : step.operands)
    if (operand >= 0) loop = std::max(loop, steps_[operand].loop);
  return add_in(loop, step);
}

int Program::add_input(DType dtype, Input input) {
  const int loop = input.loops.empty() ? 0 : input.loops.back();
  inputs_.push_back(std::move(input));
  return add_in(loop, {.opcode = Opcode::input, .dtype = dtype, .number = std::ssize(inputs_) - 1});
}

int Program::add_literal(DType dtype, const Number& value) {
  Step step{Opcode::literal, dtype};
  // An integer fills its lane, and so does True.
  if (is_inexact(dtype)) {
    store_number(value, dtype, reinterpret_cast<std::byte*>(&step.number));
  } else {
    step.number = static_cast<Index>(integer_value(value) * (dtype == DType::boolean ? -1 : 1));
  }
  const auto same = std::ranges::find_if(literals_, [&](int other) {
    return steps_[other].dtype == dtype && steps_[other].number == step.number;
  });
  return same != literals_.end() ? *same : literals_.emplace_back(add(step));
}

int Program::apply(Opcode opcode, DType result, std::initializer_list<int> operands,
                   bool is_checked) {
  Step step{.opcode = opcode, .dtype = result, .is_checked = is_checked};
  std::ranges::copy(operands, step.operands.begin());
  return add(step);
}

int Program::add_variable(int initial) {
  return add_in(open_loops_.back(), {Opcode::variable, steps_[initial].dtype, {initial, -1, -1}});
}

int Program::read(int variable) {
  return add_in(open_loops_.back(), {Opcode::read, steps_[variable].dtype, {variable, -1, -1}});
}

void Program::assign(int variable, int value) {
  add_in(open_loops_.back(), {Opcode::assign, steps_[variable].dtype, {variable, value, -1}});
}

int Program::open_loop() {
  loops_.emplace_back();
  return open_loops_.emplace_back(inner_loop_count());
}

void Program::close_loop() {
  const int loop = open_loops_.back();
  open_loops_.pop_back();
  add_in(open_loops_.back(), {.opcode = Opcode::loop, .dtype = DType::boolean, .number = loop});
}

std::string Program::key() const {
  std::string key;
  const auto put = [&](auto... fields) {
    (key.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  };
  put(steps_.size(), outputs_.size());
  for (const Step& step : steps_)
    put(step.opcode, step.dtype, step.operands, step.is_checked, step.number, step.loop);
  for (const int output : outputs_) put(output);
  for (const Input& input : inputs_) {
    put(input.is_ordinary_constant, input.trails_another, input.loops.size());
    for (const int loop : input.loops) put(loop);
  }
  return key;
}

}  // namespace ndc::jit
