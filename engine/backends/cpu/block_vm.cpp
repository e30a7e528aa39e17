#include "engine/backends/cpu/block_vm.h"

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/nest_sources.h"
#include "engine/backends/cpu/operands.h"
#include "engine/backends/jit/lowering.h"
#include "engine/storage/text.h"

namespace ndc::cpu {
namespace {

Kernel kernel_for(const ir::Apply& apply, DType result, const LoopNest& nest) {
  std::array<DType, max_operands> room;
  const std::span inputs(room.begin(),
                         std::ranges::transform(apply.operands(), room.begin(), [&](int reg) {
                           return nest.instructions[reg].dtype;
                         }).out);
  return apply.operation.kernel_in(loop_with(*apply.operation.ufunc, inputs, result));
}

/// The registers of each run of ufuncs that machine code could do better than their kernels. A lone
/// ufunc has no temporary to save, and kernels fit more bytes into a vector.
std::vector<std::vector<int>> runs_to_compile(const LoopNest& nest, const Settings& settings) {
  const bool takes_all = settings.jit == Settings::Jit::always;
  if (!jit::is_enabled(settings) || (!takes_all && element_count(nest.shape) < 4 * long_row))
    return {};
  std::vector<std::vector<int>> runs(1);
  for (int reg = 0; reg < std::ssize(nest.instructions); ++reg) {
    if (jit::opcode_for(nest.instructions[reg], nest)) {
      runs.back().push_back(reg);
    } else if (nest.instructions[reg].as<ir::Apply>() != nullptr) {
      runs.emplace_back();
    }
  }
  const auto has_only_bytes = [&](int reg) {
    const Instruction& instruction = nest.instructions[reg];
    const int operand = instruction.as<ir::Apply>()->operands().back();
    return itemsize(instruction.dtype) == 1 && itemsize(nest.instructions[operand].dtype) == 1;
  };
  std::erase_if(runs, [&](const std::vector<int>& run) {
    return takes_all ? run.empty() : run.size() < 2 || std::ranges::all_of(run, has_only_bytes);
  });
  return runs;
}

}  // namespace

/// The work on one tile. Its outputs each have a box that BlockLoop finds dense.
class BlockVm::Tile {
 public:
  Tile(const BlockVm& vm, const Region& region, const Axes& order, ScratchFrame& frame)
      : vm_(vm),
        shape_(shape_of(region)),
        order_(order),
        frame_(frame),
        operand_of_(vm.nest_.instructions.size(), none) {
    operands_.reserve(vm.inputs_.size() + vm.nest_.outputs.size());
    for (const int reg : vm.inputs_)
      add_operand(reg, operand_box(vm.nest_.instructions[reg], region, operands_.size(), frame));
  }

  /// The register will be computed straight into the box, if that suits.
  void offer_home(int reg, const Box& box) {
    if (operand_of_[reg] != none) return;
    const auto row =
        std::find_if(order_.rbegin(), order_.rend(), [&](int axis) { return shape_[axis] > 1; });
    if (!same_strides(shape_, box.strides, dense_strides(shape_, order_, size_of(reg)))) {
      if (shape_[*row] < long_row || box.strides[*row] != size_of(reg)) return;
      by_rows_ = true;
    }
    add_operand(reg, {box.data, box.strides});
  }

  /// Where the register is, or will be after compute().
  BlockLoop::Operand& home_of(int reg) {
    if (operand_of_[reg] == none) {
      add_operand(reg, {frame_.take(element_count(shape_) * size_of(reg)),
                        dense_strides(shape_, order_, size_of(reg))});
    }
    return operands_[operand_of_[reg]];
  }

  void compute() {
    if (vm_.steps_.empty()) return;
    ScratchFrame frame;
    // Where there are no temporaries to keep in cache, fewer calls gain more.
    const bool is_all_compiled = vm_.runs_.size() == 1 && vm_.runs_[0].count == vm_.steps_.size();
    loop_.emplace(shape_, order_, operands_, vm_.block_elements_ * (is_all_compiled ? 2 : 1),
                  by_rows_ || !vm_.runs_.empty(), frame);
    slot_bytes_ = round_up(loop_->longest_block() * vm_.widest_itemsize_, 64);
    slots_ = frame.take(vm_.slots_.count * slot_bytes_);
    std::vector<std::shared_ptr<const jit::MachineCode>> codes;
    codes.reserve(vm_.runs_.size());
    for (const CompiledRun& run : vm_.runs_) {
      codes.push_back(code_for(run));
      inputs_.resize(std::max(inputs_.size(), run.inputs.size()));
      outputs_.resize(std::max(outputs_.size(), run.outputs.size()));
    }

    if (is_all_compiled && codes[0] && call_code_on_rows(vm_.runs_[0], *codes[0])) return;

    while (const Index count = loop_->next()) {
      std::size_t next = 0;
      for (std::size_t number = 0; number < codes.size(); ++number) {
        const CompiledRun& run = vm_.runs_[number];
        if (!codes[number] || count < codes[number]->shortest()) continue;
        for (; next < run.first; ++next) call_kernel(vm_.steps_[next], count);
        // Values that the code gives up on are likely to come again.
        call_code(run, *codes[number], count) ? void(next += run.count) : codes[number].reset();
      }
      for (; next < vm_.steps_.size(); ++next) call_kernel(vm_.steps_[next], count);
    }
  }

  const Shape& shape() const { return shape_; }

 private:
  static constexpr int none = -1;

  Index size_of(int reg) const { return itemsize(vm_.nest_.instructions[reg].dtype); }

  void add_operand(int reg, ConstBox box) {
    operand_of_[reg] = static_cast<int>(operands_.size());
    operands_.push_back({std::move(box), size_of(reg)});
  }

  std::byte* block_of(int reg) {
    return operand_of_[reg] == none ? slots_ + vm_.slots_.of_register[reg] * slot_bytes_
                                    : const_cast<std::byte*>(loop_->block_of(operand_of_[reg]));
  }

  bool is_uniform(int reg) const {
    return operand_of_[reg] != none && loop_->is_uniform(operand_of_[reg]);
  }

  std::shared_ptr<const jit::MachineCode> code_for(const CompiledRun& run) const {
    if (loop_->longest_block() < jit::MachineCode::shortest_of_any) return nullptr;
    std::vector<bool> uniform;
    uniform.reserve(run.inputs.size());
    for (const int reg : run.inputs) uniform.push_back(is_uniform(reg));
    return run.program.code_for(uniform, static_cast<double>(element_count(shape_)));
  }

  void call_kernel(const Step& step, Index count) {
    const Instruction& instruction = vm_.nest_.instructions[step.result];
    const ir::Apply& apply = *instruction.as<ir::Apply>();
    std::array<const std::byte*, max_operands> operands{};
    std::ranges::transform(apply.operands(), operands.begin(),
                           [&](int reg) { return block_of(reg); });
    const Fault fault = step.kernel(operands.data(), block_of(step.result), count);
    if (fault != Fault::none) apply.operation.report(fault, instruction.dtype);
  }

  bool call_code(const CompiledRun& run, const jit::MachineCode& code, Index count) {
    std::ranges::transform(run.inputs, inputs_.begin(), [&](int reg) {
      return is_uniform(reg) ? loop_->first_of(operand_of_[reg]) : block_of(reg);
    });
    std::ranges::transform(run.outputs, outputs_.begin(), [&](int reg) { return block_of(reg); });
    return code.run({inputs_.data(), outputs_.data()}, count);
  }

  /// For a run that is all the work, and so needs no blocks. False if they must do it after all.
  bool call_code_on_rows(const CompiledRun& run, const jit::MachineCode& code) const {
    const Index length = loop_->row_length();
    if (!loop_->has_rows_in_place() || length < code.shortest()) return false;
    std::vector<int> operands = run.inputs;
    operands.insert(operands.end(), run.outputs.begin(), run.outputs.end());
    for (int& reg : operands) reg = operand_of_[reg];
    if (contains(operands, none)) return false;
    return loop_->for_each_row(operands, [&, inputs = run.inputs.size()](const std::byte** starts) {
      return code.run({starts, const_cast<std::byte**>(starts + inputs)}, length);
    });
  }

  const BlockVm& vm_;
  Shape shape_;
  const Axes& order_;
  ScratchFrame& frame_;
  std::vector<BlockLoop::Operand> operands_;  ///< The inputs, and the homes of the outputs.
  std::vector<int> operand_of_;               ///< By register.
  bool by_rows_ = false;
  std::optional<BlockLoop> loop_;
  std::byte* slots_ = nullptr;
  Index slot_bytes_ = 0;
  std::vector<const std::byte*> inputs_;  ///< Of the machine code.
  std::vector<std::byte*> outputs_;
};

BlockVm::BlockVm(LoopNest nest, const Settings& settings)
    : BlockVm(nest, runs_to_compile(nest, settings), settings) {}

BlockVm::BlockVm(LoopNest& nest, const std::vector<std::vector<int>>& runs,
                 const Settings& settings)
    : slots_(nest, runs), nest_(std::move(nest)), block_elements_(settings.block_elements) {
  for (int reg = 0; reg < std::ssize(nest_.instructions); ++reg) {
    Instruction& instruction = nest_.instructions[reg];
    widest_itemsize_ = std::max(widest_itemsize_, itemsize(instruction.dtype));
    if (const auto* inner = instruction.as<ir::Reduce>())
      instruction.operation = ir::Load{inner_loop_source(inner->loop, settings), inner->map};
    const auto* apply = instruction.as<ir::Apply>();
    if (apply == nullptr) {
      inputs_.push_back(reg);
      continue;
    }
    if (runs_.size() < runs.size() && runs[runs_.size()].front() == reg) {
      const std::vector<int>& registers = runs[runs_.size()];
      auto [program, inputs, outputs] = jit::lower_run(nest_, registers);
      runs_.push_back(
          {steps_.size(),
           registers.size(),
           std::move(inputs),
           std::move(outputs),
           {std::move(program), static_cast<double>(element_count(nest_.shape)), settings}});
    }
    steps_.push_back({reg, kernel_for(*apply, instruction.dtype, nest_)});
  }
}

std::vector<const std::byte*> BlockVm::run(const Region& region, const Axes& order,
                                           ScratchFrame& frame) const {
  std::optional<TemporaryText> temporary;
  if (drops_its_text_) temporary.emplace();
  Tile tile(*this, region, order, frame);
  std::vector<const std::byte*> outputs;
  outputs.reserve(nest_.outputs.size());
  for (const int reg : nest_.outputs) {
    BlockLoop::Operand& home = tile.home_of(reg);
    outputs.push_back(densely(home, tile.shape(), order, frame));
    if (outputs.back() != home.box.data)
      home.box = {outputs.back(), dense_strides(tile.shape(), order, home.itemsize)};
  }
  tile.compute();
  return outputs;
}

void BlockVm::run_into(const Region& region, const Axes& order,
                       std::span<const Box> outputs) const {
  if (const SourcePtr* source = copied_source(nest_)) {
    const std::optional<ConstBox> view = (*source)->try_view(region);
    return view ? copy_box(shape_of(region), itemsize(nest_.output_dtype(0)), outputs[0], *view)
                : read_into(**source, region, outputs[0]);
  }
  std::optional<TemporaryText> temporary;
  if (drops_its_text_) temporary.emplace();
  ScratchFrame frame;
  Tile tile(*this, region, order, frame);
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    tile.offer_home(nest_.outputs[output], outputs[output]);
    tile.home_of(nest_.outputs[output]);
  }
  tile.compute();
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const BlockLoop::Operand& home = tile.home_of(nest_.outputs[output]);
    if (home.box.data != outputs[output].data)
      copy_box(tile.shape(), home.itemsize, outputs[output], home.box);
  }
}

void BlockVm::run_into(const Region& region, const Axes& order, std::byte* output) const {
  const Box box{output, dense_strides(shape_of(region), order, itemsize(nest_.output_dtype(0)))};
  run_into(region, order, {&box, 1});
}

}  // namespace ndc::cpu
