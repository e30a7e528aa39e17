#include "engine/backends/device/source/loop_body.h"

#include <cmath>
#include <cstring>

#include "engine/backends/device/source/functions.h"
#include "engine/base/text.h"
#include "engine/graph/faults.h"

namespace ndc::device {
namespace {

/// The dtypes of the instance that computes an operation, as functions.h has them.
std::pair<DType, DType> instance_dtypes(const ir::Apply& apply, DType result,
                                        const LoopNest& nest) {
  const std::span<const int> operands = apply.operands();
  return {nest.instructions[operands.front()].dtype,
          operands.size() == 1 ? result : nest.instructions[operands.back()].dtype};
}

std::string fold_start(const Ufunc& ufunc, DType dtype) {
  const auto as_dtype = [&](DType from, std::string_view value) {
    return formatted("{}({})", instance_of("cast", from, dtype), value);
  };
  switch (ufunc.info.identity) {
    case Identity::zero: return as_dtype(DType::int8, "0");
    case Identity::one: return as_dtype(DType::int8, "1");
    case Identity::all_bits: return as_dtype(DType::int8, "-1");
    case Identity::minus_infinity: return as_dtype(DType::float32, "-INFINITY");
    default: return instance_of(formatted("{}_start", ufunc.info.name), dtype) + "()";
  }
}

class BodyPrinter {
 public:
  struct Value {
    std::string name = {};
    /// It is a float that is +0 or more, or NaN.
    bool is_positive = false;
  };

  /// Prints what the registers need of a nest, which the body's axes reach through `map`.
  std::vector<Value> print(const LoopNest& nest, const IndexMap& map,
                           std::span<const int> registers) {
    std::vector<bool> is_needed(nest.instructions.size());
    for (const int reg : registers) is_needed[reg] = true;
    for (std::size_t reg = is_needed.size(); reg-- > 0;) {
      if (const auto* apply = nest.instructions[reg].as<ir::Apply>(); apply && is_needed[reg])
        for (const int operand : apply->operands()) is_needed[operand] = true;
    }
    std::vector<Value> values(nest.instructions.size());
    for (std::size_t reg = 0; reg < values.size(); ++reg)
      if (is_needed[reg]) values[reg] = print(nest, map, nest.instructions[reg], values);
    std::vector<Value> results;
    for (const int reg : registers) results.push_back(values[reg]);
    return results;
  }

  ReducerCode reducer(const op::Reduce& reduce, DType dtype, const Value& element) {
    const Reduction& reduction = reduce.reduction;
    const bool has_shortcut =
        element.is_positive &&
        has_instance(formatted("positive_{}_add", reduction.name()), dtype, dtype);
    const std::string name = formatted("{}{}", has_shortcut ? "positive_" : "", reduction.name());
    if (reduction.kind == Reduction::Kind::fold && !has_shortcut) {
      const std::string combine = instance_of(name, dtype) + "({0}, {1})";
      return {c_type(dtype), fold_start(*reduction.ufunc, dtype), combine, combine, "", "{0}", ""};
    }
    const auto part = [&](std::string_view suffix, std::string_view arguments) {
      const std::string function = formatted("{}_{}", name, suffix);
      return has_instance(function, dtype, dtype) ? instance_of(function, dtype).append(arguments)
                                                  : "";
    };
    ReducerCode code{
        part("state", ""),           part("start", "()"),    part("add", "({0}, {1}, {2})"),
        part("merge", "({0}, {1})"), part("flush", "({0})"), part("finish", "({0})"),
        part("fault", "({0})")};
    if (code.start.empty()) code.start = "{0}";
    if (!code.check.empty()) {
      code.check = check(code.check, [reduce, dtype](Fault fault) {
        report_fault(fault, reduce.reduction.name(), dtype, reduce.span);
      });
    }
    return code;
  }

  LoopBody& body;
  int names = 0;

 private:
  Value define(DType dtype, const std::string& expression, bool is_positive = false) {
    Value value{formatted("r{}", names++), is_positive};
    body.statements += formatted("const {} {} = {};\n", c_type(dtype), value.name, expression);
    ++body.work;
    return value;
  }

  std::string check(const std::string& fault, std::function<void(Fault)> report) const {
    body.checks.push_back(std::move(report));
    return formatted("if ((fault = {}) != 0) faults[{} + fault] = 1;\n", fault,
                     (std::ssize(body.checks) - 1) * bytes_per_check);
  }

  Value input(DType dtype, SourcePtr source, IndexMap map) {
    body.inputs.push_back({std::move(source), std::move(map)});
    return define(dtype, formatted("INPUT_{}", body.inputs.size() - 1));
  }

  Value print(const LoopNest& nest, const IndexMap& map, const Instruction& instruction,
              std::span<const Value> earlier) {
    const DType dtype = instruction.dtype;
    if (const auto* load = instruction.as<ir::Load>())
      return input(dtype, load->source, compose(load->map, map));
    if (const auto* index = instruction.as<ir::LoopIndex>())
      return input(dtype, nullptr, compose(index->map, map));
    if (const auto* inner = instruction.as<ir::Reduce>())
      return print_inner_loop(dtype, *inner->loop, compose(inner->map, map));
    if (const auto* apply = instruction.as<ir::Apply>())
      return print_operation(dtype, *apply, nest, earlier);
    return print_constant(dtype, instruction.as<ir::Constant>()->bytes.data());
  }

  /// Constants are arguments, so that a loop whose numbers change compiles once.
  Value print_constant(DType dtype, const std::byte* bytes) {
    const Index size = itemsize(real_part_of(dtype));
    std::vector<std::string> words;
    for (Index start = 0; start < itemsize(dtype); start += size) {
      words.push_back(formatted("c{}", body.constants.size()));
      std::memcpy(&body.constants.emplace_back(), bytes + start, size);
    }
    return define(
        dtype, formatted("{}({})", instance_of("from_bits", dtype), joined(words)),
        kind_of(dtype) == DTypeKind::real && !std::signbit(real_value(load_number(dtype, bytes))));
  }

  Value print_operation(DType dtype, const ir::Apply& apply, const LoopNest& nest,
                        std::span<const Value> earlier) {
    const std::string_view name = apply.operation.ufunc->info.name;
    const auto [first, second] = instance_dtypes(apply, dtype, nest);
    std::vector<std::string> operands;
    bool all_are_positive = true;
    for (const int reg : apply.operands()) {
      operands.push_back(earlier[reg].name);
      all_are_positive = all_are_positive && earlier[reg].is_positive;
    }
    const bool is_positive =
        is_among(name, "square absolute fabs exp exp2 hypot") ||
        (name == "multiply" && operands[0] == operands[1]) ||
        (all_are_positive && is_among(name, "add multiply divide reciprocal sqrt power cast"));
    Value result =
        define(dtype, formatted("{}({})", instance_of(name, first, second), joined(operands)),
               is_positive && kind_of(dtype) == DTypeKind::real);
    const std::string fault = formatted("{}_fault", name);
    if ((apply.operation.is_checked || (name == "power" && is_integer(dtype))) &&
        has_instance(fault, first, second)) {
      body.statements += check(
          formatted("{}({}, {})", instance_of(fault, first, second), joined(operands), result.name),
          [operation = apply.operation, dtype](Fault met) {
            if (operation.is_checked || met != Fault::wrapped) operation.report(met, dtype);
          });
    }
    return result;
  }

  Value print_inner_loop(DType dtype, const InnerLoop& loop, IndexMap map) {
    std::string loops;
    std::string position = "0";
    Index steps = 1;
    for (const int axis : loop.reduce.axes) {
      const Index length = loop.body.shape[axis];
      const int own_axis = static_cast<int>(body.shape.size());
      map[axis] = AxisMap::along(own_axis, length);
      body.shape.push_back(length);
      steps *= length;
      loops += formatted("for (int j{0} = 0; j{0} < {1}; ++j{0}) ", own_axis, length);
      position = formatted("({}) * {} + j{}", position, length, own_axis);
    }
    const std::string state = formatted("s{}", names++);
    const std::string before = std::exchange(body.statements, "");
    const Index work_before = std::exchange(body.work, 1);
    const Value element = print(loop.body, map, loop.body.outputs)[0];
    const DType elements = loop.body.output_dtype(0);
    // The loop is too short to need an error term, and adding to -0 compiles to nothing.
    const bool is_plain = loop.reduce.reduction.kind == Reduction::Kind::sum &&
                          elements == DType::float64 && element.is_positive;
    const ReducerCode code = is_plain
                                 ? ReducerCode{"double", "-0.0", "{0} + {1}", "", "", "{0}", ""}
                                 : reducer(loop.reduce, elements, element);
    body.statements =
        formatted("{}{} {} = {};\n{}{{\n{}{} = {};\n}}\n{}", before, code.state_type, state,
                  code.start, loops, body.statements, state,
                  formatted(code.add, state, element.name, position), formatted(code.check, state));
    body.work = work_before + steps * body.work;
    return define(dtype, formatted(code.finish, state), is_plain);
  }
};

}  // namespace

LoopBody::LoopBody(const LoopNest& nest, const Region& region, std::span<const int> registers,
                   std::span<const op::Reduce> reductions)
    : shape(shape_of(region)), ndim(static_cast<int>(region.size())) {
  IndexMap map;
  for (const auto& [start, count, step] : region)
    map.push_back(AxisMap::along(static_cast<int>(map.size()), count, start, step));
  BodyPrinter printer{*this};
  for (const BodyPrinter::Value& value : printer.print(nest, map, registers)) {
    const std::size_t number = outputs.size();
    const DType dtype = nest.instructions[registers[number]].dtype;
    outputs.push_back(reductions.empty()
                          ? Output{value.name, dtype}
                          : Output{value.name, reductions[number].reduction.result_dtype(dtype),
                                   printer.reducer(reductions[number], dtype, value)});
  }
}

LoopBody::LoopBody(DType dtype) : inputs(1), outputs{{"INPUT_0", dtype}} {}

std::string_view unsupported_operation(const LoopNest& nest,
                                       std::span<const op::Reduce> reductions) {
  for (const Instruction& instruction : nest.instructions) {
    std::string_view name;
    if (const auto* inner = instruction.as<ir::Reduce>())
      name = unsupported_operation(inner->loop->body, {&inner->loop->reduce, 1});
    if (const auto* apply = instruction.as<ir::Apply>()) {
      const auto [first, second] = instance_dtypes(*apply, instruction.dtype, nest);
      const std::string_view own = apply->operation.ufunc->info.name;
      if (!has_instance(own, first, second)) name = own;
    }
    if (!name.empty()) return name;
  }
  for (std::size_t number = 0; number < reductions.size(); ++number) {
    const Reduction& reduction = reductions[number].reduction;
    const DType dtype = nest.output_dtype(nest.outputs.size() - reductions.size() + number);
    if (reduction.kind == Reduction::Kind::fold && !has_instance(reduction.name(), dtype, dtype))
      return reduction.name();
  }
  return {};
}

}  // namespace ndc::device
