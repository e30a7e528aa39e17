#include "engine/exec/device_runner.h"

#include <map>

#include "engine/backends/device/composites.h"
#include "engine/backends/device/device_array.h"
#include "engine/backends/device/products.h"
#include "engine/base/task_scope.h"
#include "engine/storage/composite/derived.h"

namespace ndc::exec {
namespace {

/// Null unless the stage only copies one array as it is.
const ir::Load* copied_by(const Stage& stage) {
  const auto* map = std::get_if<MapStage>(&stage.work);
  if (map == nullptr || map->nest.instructions.size() > 1) return nullptr;
  const auto* load = map->nest.instructions[0].as<ir::Load>();
  const Shape& shape = map->nest.shape;
  const bool is_whole = load != nullptr && load->source->type().shape == shape &&
                        load->map == broadcast_map(shape, static_cast<int>(shape.size()));
  return is_whole ? load : nullptr;
}

/// Whether it reads one element, or computes from scalars alone. One element of a computed array is
/// left to the device, so that it has the bits that it has there.
bool is_scalar_work(const LoopNest& nest) {
  const auto is_scalar = [&](const Instruction& instruction) {
    const auto* load = instruction.as<ir::Load>();
    if (load != nullptr) return load->source->type().size() == 1;
    return instruction.as<ir::Constant>() != nullptr || instruction.as<ir::Apply>() != nullptr;
  };
  const auto* const lone =
      nest.instructions.size() == 1 ? nest.instructions[0].as<ir::Load>() : nullptr;
  return element_count(nest.shape) == 1 && (std::ranges::all_of(nest.instructions, is_scalar) ||
                                            (lone != nullptr && lone->source->is_materialized()));
}

device::Target target_for(Sink& sink) {
  const device::DeviceBox* const box = device::box_to_write(sink);
  return box != nullptr ? device::Target{.box = *box} : device::Target{&sink};
}

}  // namespace

device::Device* device_for_stages(const Settings& settings) {
  return settings.device.empty() || TaskScope::is_active() ? nullptr
                                                           : device::Device::open(settings);
}

std::string why_on_processor(const device::Device& device, const Stage& stage,
                             const std::function<bool(const Source&)>& is_on_device,
                             bool writes_to_device) {
  const LoopNest* const nest = stage.nest();
  if (nest == nullptr) {
    const Routine& routine = std::get<RoutineStage>(stage.work).call->routine;
    return routine.product_dtype ? "" : formatted("the device has no {}", routine.name);
  }
  if (is_scalar_work(*nest)) return "it is one element";
  if (const ir::Load* load = copied_by(stage); load != nullptr && !writes_to_device) {
    const Source* source = load->source.get();
    while (const SourcePtr operand = operand_of_reshape(*source)) source = operand.get();
    if (!is_on_device(*source) && !device::is_composite(device, *source)) return "it only copies";
  }
  return device::why_unsupported(device, *nest, stage.reductions());
}

void run_on_device(device::Device& device, const Stage& stage, const StageOutputs& outputs,
                   const Settings& settings) {
  std::vector<device::Target> targets;
  for (Sink* sink : outputs.sinks) targets.push_back(target_for(*sink));
  if (const auto* product = std::get_if<RoutineStage>(&stage.work))
    return device::run_matrix_product(device, product->operands[0], product->operands[1],
                                      product->call->routine.product_dtype == DType::float16,
                                      targets[0], settings);
  const LoopNest& nest = *stage.nest();
  const Region whole = whole_region(nest.shape);
  if (const ir::Load* load = copied_by(stage); load != nullptr && targets[0].sink == nullptr)
    return device::read_on_device(device, load->source, whole, targets[0].box, settings);

  // One pass for the outputs that are stored, and one for the reductions along each set of axes.
  struct Family {
    std::vector<int> registers;
    std::vector<op::Reduce> reductions;
    std::vector<device::Target> targets;
  };
  std::map<std::optional<Axes>, Family> families;
  const std::span reductions = stage.reductions();
  const std::size_t stored = nest.outputs.size() - reductions.size();
  for (std::size_t output = 0; output < nest.outputs.size(); ++output) {
    Family& family =
        families[output < stored ? std::nullopt : std::optional(reductions[output - stored].axes)];
    family.registers.push_back(nest.outputs[output]);
    family.targets.push_back(targets[output]);
    if (output >= stored) family.reductions.push_back(reductions[output - stored]);
  }
  for (const auto& [axes, family] : families)
    device::run_pass(device, {nest, whole, family.registers, family.reductions}, family.targets,
                     settings);
}

}  // namespace ndc::exec
