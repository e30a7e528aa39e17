#include "engine/backends/device/source/kernel_text.h"

#include <algorithm>

#include "engine/backends/device/source/functions.h"
#include "engine/base/text.h"

namespace ndc::device {

KernelText::KernelText(const LoopBody& body, const Binding& binding, std::vector<DeviceBox> others)
    : body_(body), binding_(binding), boxes_(std::move(others)), words_(body.constants) {
  boxes_.insert(boxes_.end(), binding.inputs.begin(), binding.inputs.end());
  boxes_.insert(boxes_.end(), binding.outputs.begin(), binding.outputs.end());
}

KernelText::Loops KernelText::add_loops(const Axes& axes) {
  Loops loops;
  for (const int axis : axes) {
    const Index length = binding_.shape[axis];
    if (length == 1) continue;
    const auto continues = [&](const DeviceBox& box) {
      return box.strides[loops.back().axis] == box.strides[axis] * length;
    };
    if (!loops.empty() && std::ranges::all_of(boxes_, continues)) {
      loops.back() = {axis, loops.back().length * length};
    } else {
      loops.push_back({axis, length});
    }
  }
  loops_.insert(loops_.end(), loops.begin(), loops.end());
  longest_walk_ = std::max(longest_walk_, steps_of(loops));
  return loops;
}

Index KernelText::steps_of(std::span<const Loop> loops) {
  Index steps = 1;
  for (const Loop& loop : loops) steps *= loop.length;
  return steps;
}

std::string KernelText::indices(std::span<const Loop> loops, const std::string& step) {
  std::string text;
  std::string rest = step;
  for (std::size_t level = loops.size(); level-- > 0;) {
    const auto number_of_loop =
        std::ranges::find(loops_, loops[level].axis, &Loop::axis) - loops_.begin();
    if (level == 0) return text + formatted("const Index i{} = {};\n", number_of_loop, rest);
    text += formatted(
        "const Index q{0} = (UnsignedIndex){1} / (UnsignedIndex){2}, i{0} = {1} - q{0} * {2};\n",
        number_of_loop, rest, number(loops[level].length));
    rest = formatted("q{}", number_of_loop);
  }
  return text;
}

std::string KernelText::word(std::uint64_t value) {
  words_.push_back(value);
  return formatted("c{}", words_.size() - 1);
}

std::string KernelText::number(Index value) { return "(Index)" + word(value); }

std::string KernelText::position(const DeviceBox& box) {
  std::vector<std::string> terms;
  const auto add = [&](int axis, const std::string& index) {
    const Index stride = box.strides[axis];
    if (stride == 0) return;
    if (stride == 1) return terms.push_back(index);
    std::string& name = strides_[{axis, stride}];
    if (name.empty()) name = word(stride);
    terms.push_back(formatted(box.memory ? "{} * (Index){}" : "{} * {}", index, name));
  };
  for (std::size_t level = 0; level < loops_.size(); ++level)
    add(loops_[level].axis, formatted("i{}", level));
  for (int axis = body_.ndim; axis < std::ssize(box.strides); ++axis)
    add(axis, formatted("j{}", axis));
  return terms.empty() ? "0" : joined(terms, " + ");
}

std::string KernelText::array(const MemoryPtr& memory, const std::string& type, bool is_written) {
  const auto number_of_memory = std::ranges::find(memories_, memory) - memories_.begin();
  std::string name = formatted("m{}", number_of_memory);
  if (number_of_memory == std::ssize(memories_)) {
    memories_.push_back(memory);
    memory_parameters_.push_back(
        formatted("GLOBAL {}{}* restrict {}", is_written ? "" : "const ", type, name));
  }
  return name;
}

std::string KernelText::element(const DeviceBox& box, bool is_written) {
  const std::string offset = word(box.offset);
  const std::string moved = position(box);
  if (!box.memory) return formatted("({} + {})", offset, moved);
  return formatted("{}[(Index){} + {}]", array(box.memory, c_type(box.dtype), is_written), offset,
                   moved);
}

void KernelText::launch(Device& device, const std::string& statements, Index groups) {
  // 32-bit arithmetic is several times as fast. Indices run a little past their lengths.
  constexpr Index narrow_end = Index{1} << 31;
  Index reach = 2 * longest_walk_;
  for (const DeviceBox& box : boxes_) {
    Index last = box.offset;
    for (std::size_t axis = 0; axis < box.strides.size(); ++axis)
      last += std::max<Index>(box.strides[axis], 0) * (binding_.shape[axis] - 1);
    if (box.memory) reach = std::max(reach, last);
  }
  const bool is_narrow = reach < narrow_end;
  std::string text =
      formatted("typedef Int{0} Index;\ntypedef Uint{0} UnsignedIndex;\n", is_narrow ? 32 : 64);
  for (std::size_t input = 0; input < binding_.inputs.size(); ++input)
    text += formatted("#define INPUT_{} {}\n", input, element(binding_.inputs[input]));
  if (binding_.faults)
    text += formatted("#define faults {}\n", array(binding_.faults, "Uint8", true));
  std::vector<std::string> parameters = memory_parameters_;
  if (std::ssize(memories_) + std::ssize(words_) <= device.info().most_arguments) {
    for (std::size_t place = 0; place < words_.size(); ++place)
      parameters.push_back(formatted("const Int64 c{}", place));
  } else {
    parameters.emplace_back("GLOBAL const Int64* restrict words");
    for (std::size_t place = 0; place < words_.size(); ++place)
      text += formatted("#define c{0} words[{0}]\n", place);
    const std::span bytes = std::as_bytes(std::span(words_));
    device.wait(
        device.upload(*memories_.emplace_back(device.allocate(std::ssize(bytes))), 0, bytes));
    words_.clear();
  }
  text += formatted("KERNEL run({}) {{\nint fault;\n{}}}\n", joined(parameters), statements);
  device.launch(text, groups, memories_, words_);
}

}  // namespace ndc::device
