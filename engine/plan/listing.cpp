#include "engine/plan/listing.h"

#include "engine/base/text.h"
#include "engine/ops/conversions.h"

namespace ndc::plan {
namespace {

/// Loop axis 0 is `i0`, and so on.
std::string position_text(const AxisMap& entry) {
  if (entry.axis == AxisMap::fixed) return formatted("{}", entry.start);
  std::string text = formatted("i{}", entry.axis);
  if (entry.step != 1) text = formatted("{}*{}", entry.step, text);
  return entry.start == 0 ? text : formatted("{}+{}", text, entry.start);
}

std::string element_text(const std::string& array, const IndexMap& map) {
  std::vector<std::string> positions;
  for (const AxisMap& entry : map) positions.push_back(position_text(entry));
  return formatted("{}[{}]", array, joined(positions));
}

struct OperationText {
  DType dtype;

  std::string operator()(const ir::Load& load) const {
    return element_text(load.source->describe(), load.map);
  }

  std::string operator()(const ir::Constant& constant) const {
    if (!is_number(dtype))
      return formatted("'{}'", one_line(ops::element_text(dtype, constant.bytes.data())));
    const Number number = load_number(dtype, constant.bytes.data());
    if (is_integer(dtype)) return integer_text(integer_value(number));
    const auto* complex = std::get_if<ComplexNumber>(&number);
    return complex != nullptr ? formatted("{}{:+}j", complex->real, complex->imag)
                              : formatted("{}", real_value(number));
  }

  std::string operator()(const ir::LoopIndex& index) const { return position_text(index.map[0]); }

  std::string operator()(const ir::Apply& apply) const {
    std::vector<std::string> operands;
    for (const int reg : apply.operands()) operands.push_back(formatted("r{}", reg));
    return formatted("{}({})", apply.operation.ufunc->info.name, joined(operands));
  }

  std::string operator()(const ir::Reduce& inner) const {
    return element_text(describe(*inner.loop), inner.map);
  }
};

}  // namespace

std::vector<std::string> list_instructions(const LoopNest& nest) {
  std::vector<std::string> lines;
  lines.reserve(nest.instructions.size());
  for (const auto& [dtype, operation] : nest.instructions)
    lines.push_back(formatted("r{}: {} = {}", lines.size(), dtype,
                              std::visit(OperationText{dtype}, operation)));
  return lines;
}

std::string describe(const LoopNest& nest) {
  return formatted("{{{}}}", joined(list_instructions(nest), "; "));
}

std::string describe(const InnerLoop& loop) {
  return formatted("{}({}, axis={})", loop.reduce.reduction.name(), describe(loop.body),
                   loop.reduce.axes);
}

}  // namespace ndc::plan
