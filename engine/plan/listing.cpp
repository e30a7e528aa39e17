#include "engine/plan/listing.h"

#include "engine/base/text.h"
#include "engine/types/scalar.h"

namespace ndc {
namespace {

/// Loop axis 0 is `i0`, and so on.
std::string position_text(const AxisMap& entry) {
  if (entry.axis == AxisMap::fixed) return formatted("{}", entry.start);
  std::string text = formatted("i{}", entry.axis);
  if (entry.step != 1) text = formatted("{}*{}", entry.step, text);
  return entry.start == 0 ? text : formatted("{}+{}", text, entry.start);
}

std::string input_text(const Input& input) {
  const Source& source = *input.source;
  if (input.map.empty() && source.resident() != nullptr && !is_complex(source.type().dtype)) {
    return formatted("{}", real_value(load_number(source.type().dtype, source.resident())));
  }
  std::vector<std::string> positions;
  for (const AxisMap& entry : input.map) positions.push_back(position_text(entry));
  return formatted("{}[{}]", source.describe(), joined(positions));
}

}  // namespace

std::vector<std::string> list_program(const Fusion& fusion) {
  const Program& program = fusion.program;
  std::vector<std::string> lines(program.registers.size());
  for (const Input& input : fusion.inputs) lines[input.reg] = input_text(input);
  for (const Instruction& instruction : program.instructions) {
    std::vector<std::string> operands(instruction.arity);
    for (int index = 0; index < instruction.arity; ++index) {
      operands[index] = formatted("r{}", instruction.operands[index]);
    }

    lines[instruction.result] = formatted("{}({})", instruction.operation.name, joined(operands));
  }
  for (std::size_t reg = 0; reg < lines.size(); ++reg) {
    lines[reg] = formatted("r{}: {} = {}", reg, program.registers[reg], lines[reg]);
  }
  return lines;
}

}  // namespace ndc
