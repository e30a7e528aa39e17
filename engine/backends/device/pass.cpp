#include "engine/backends/device/pass.h"

#include <algorithm>

#include "engine/backends/device/boxes.h"
#include "engine/backends/device/operands.h"
#include "engine/backends/device/products.h"
#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/source/reduce_kernel.h"
#include "engine/backends/device/transfer.h"
#include "engine/base/progress.h"
#include "engine/plan/costs.h"
#include "engine/plan/tiling.h"

namespace ndc::device {
namespace {

/// Those of inner loops too.
Index load_count(const LoopNest& nest) {
  Index count = 0;
  for_each_instruction<ir::Load>(nest, [&](const ir::Load& /*load*/) { ++count; });
  for_each_instruction<ir::Reduce>(
      nest, [&](const ir::Reduce& inner) { count += load_count(inner.loop->body); });
  return count;
}

class PassRunner {
 public:
  PassRunner(Device& device, const Pass& pass, std::span<const Target> targets,
             const Settings& settings);

  void run() {
    // The larger a product's blocks are, the less often each is read.
    const Index usual = (uses_blas_ ? 32768 : 512) * settings_.tile_bytes;
    run_region(whole_region(shape_), std::min(usual, device_.capacity() / 8));
    deliver();
  }

 private:
  /// The outputs for one box of the axes that stay.
  struct Results {
    Region region;
    std::vector<DeviceBox> boxes;
    MemoryPtr faults;
  };

  bool fits(const Shape& batch, Index most_bytes) const;
  void run_region(const Region& region, Index most_bytes);
  Results compute(const Region& region, const Shape& batch);
  Results allocate_results(const Region& region);
  void deliver();

  Device& device_;
  const Pass& pass_;
  std::span<const Target> targets_;
  const Settings& settings_;
  Shape shape_;
  Axes axes_;  ///< Those that are reduced.
  LoopBody body_;
  Operands operands_;
  bool uses_blas_;
  Axes order_;
  Shape unit_;
  std::optional<Results> undelivered_;
  /// They are kept for one more batch, whose upload would otherwise wait to reuse their memory.
  std::vector<DeviceBox> last_inputs_;
  Progress* progress_ = Progress::innermost();
  double steps_done_ = 0;
};

PassRunner::PassRunner(Device& device, const Pass& pass, std::span<const Target> targets,
                       const Settings& settings)
    : device_(device),
      pass_(pass),
      targets_(targets),
      settings_(settings),
      shape_(shape_of(pass.region)),
      axes_(pass.reductions.empty() ? Axes() : pass.reductions[0].axes),
      body_(pass.nest, pass.region, pass.registers, pass.reductions),
      operands_(device, body_, settings),
      uses_blas_(pass.is_matrix_product &&
                 suits_blas(device, {pass.nest.output_dtype(0), shape_})) {
  if (pass.is_matrix_product) body_.outputs[0].dtype = pass.nest.output_dtype(0);
  Layout layout = layout_of(pass.nest);
  deepen_for_reducing(layout, shape_, axes_);
  if (const Sink* const sink = targets[0].sink; sink != nullptr && axes_.empty()) {
    layout.order = c_order(body_.ndim);
    // Whatever it costs, each batch must be the run of elements after the last.
    if (sink->is_sequential()) layout.grain = layout.chunk = Shape(body_.ndim, 1);
    if (!sink->chunk().empty()) layout.grain = std::exchange(layout.chunk, sink->chunk());
  }
  order_ = pass.is_matrix_product ? c_order(body_.ndim) : layout.order;
  for (int axis = 0; axis < body_.ndim; ++axis)
    unit_.push_back(round_up(layout.grain[axis], layout.chunk[axis]));
}

bool PassRunner::fits(const Shape& batch, Index most_bytes) const {
  // An interrupt waits for a launch, and a driver may end one that takes seconds.
  const double most_work = uses_blas_ ? 0x1p43 : device_.info().is_gpu ? 0x1p38 : 0x1p30;
  Shape kept = batch;
  for (const int axis : axes_) kept[axis] = 1;
  const Index outputs = element_count(kept);
  if (static_cast<double>(element_count(batch)) * static_cast<double>(body_.work) > most_work ||
      outputs > Index{1} << 30)
    return false;
  // The bits of a reduction follow its batches, which so may not follow what is on the device.
  const bool is_map = axes_.empty();
  Index bytes = is_map ? operands_.bytes_to_fetch(batch) : operands_.bytes_read(batch);
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    if (!is_map || targets_[output].sink != nullptr)
      bytes += outputs * itemsize(body_.outputs[output].dtype);
    if (!is_map && !uses_blas_) bytes += outputs * largest_state;
  }
  return bytes <= most_bytes;
}

void PassRunner::run_region(const Region& region, Index most_bytes) {
  const Shape shape = shape_of(region);
  const auto is_small = [&](const Shape& batch) { return fits(batch, most_bytes); };
  const Shape batch = pass_.is_matrix_product
                          ? product_block({body_.outputs[0].dtype, shape}, uses_blas_, is_small)
                          : shrunk(shape, order_, unit_, is_small);
  Shape kept = batch;
  for (const int axis : axes_) kept[axis] = shape[axis];
  for_each_box(shape, kept, order_, [&](const Region& box) {
    const Region part = within(region, box);
    std::optional<Results> results;
    try {
      results = compute(part, batch);
    } catch (const OutOfMemory&) {
      if (most_bytes <= 1) throw;
    }
    if (!results) {
      last_inputs_.clear();
      operands_.release();
    }
    deliver();
    undelivered_ = std::move(results);
    if (!undelivered_) run_region(part, most_bytes / 4);
  });
}

PassRunner::Results PassRunner::allocate_results(const Region& region) {
  Results results{region, {}, nullptr};
  for (const int axis : axes_) results.region[axis] = {};
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    const Target& target = targets_[output];
    DeviceBox& box = results.boxes.emplace_back(
        target.sink != nullptr
            ? allocate_box(device_, {body_.outputs[output].dtype, shape_of(results.region)},
                           c_order(body_.ndim))
            : target.box);
    box.strides.resize(body_.shape.size());
    if (target.sink == nullptr) box = box.select(results.region);
    for (const int axis : axes_) box.strides[axis] = 0;
  }
  if (!body_.checks.empty()) {
    const std::vector<std::byte> zeros(body_.checks.size() * bytes_per_check);
    results.faults = device_.allocate(std::ssize(zeros));
    device_.wait(device_.upload(*results.faults, 0, zeros));
  }
  return results;
}

PassRunner::Results PassRunner::compute(const Region& region, const Shape& batch) {
  const Shape shape = shape_of(region);
  Results results = allocate_results(region);
  Binding binding{body_.shape, {}, results.boxes, results.faults};
  Shape first = shape;
  DeviceBox positions{nullptr, DType::int64, 0, Strides(body_.shape.size())};
  const Strides position_strides = c_strides(permuted(shape, axes_), 1);
  const bool needs_positions =
      std::ranges::any_of(pass_.reductions, &Reduction::needs_positions, &op::Reduce::reduction);
  for (std::size_t place = 0; place < axes_.size(); ++place) {
    first[axes_[place]] = batch[axes_[place]];
    if (needs_positions) positions.strides[axes_[place]] = position_strides[place];
  }
  std::optional<DeviceReducer> reducer;
  if (!axes_.empty() && !uses_blas_)
    reducer.emplace(device_, body_, axes_, order_, first, first == shape,
                    operands_.bytes_read(first) < element_count(first) / 4);
  for_each_box(shape, first, order_, [&](const Region& box) {
    std::ranges::copy(shape_of(box), binding.shape.begin());
    binding.inputs = operands_.fetch(within(region, box));
    if (reducer) {
      reducer->add(binding, positions.select(box));
    } else if (uses_blas_) {
      multiply(device_, binding, box.back().start > 0);
    } else {
      launch_map(device_, body_, binding, 64 * settings_.block_elements);
    }
    last_inputs_ = std::exchange(binding.inputs, {});
    steps_done_ += static_cast<double>(element_count(shape_of(box)));
    if (progress_ != nullptr)
      progress_->reach_share_of_part(
          std::min(steps_done_ / static_cast<double>(element_count(shape_)), 1.0));
  });
  if (reducer) reducer->finish(binding);
  return results;
}

void PassRunner::deliver() {
  if (!undelivered_) return;
  Results results = *std::exchange(undelivered_, std::nullopt);
  if (results.faults) {
    std::vector<std::byte> met(body_.checks.size() * bytes_per_check);
    device_.wait(device_.download(*results.faults, 0, met));
    for (std::size_t check = 0; check < body_.checks.size(); ++check) {
      // In the order in which the processor's kernels look for them.
      for (const Fault fault :
           {Fault::negative_integer_power, Fault::lost_imaginary_part, Fault::nan_to_integer,
            Fault::wrapped, Fault::overflowed_to_infinity})
        if (met[check * bytes_per_check + static_cast<int>(fault)] != std::byte{0})
          body_.checks[check](fault);
    }
  }
  if (pass_.is_matrix_product) results.region.pop_back();
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    results.boxes[output].strides.resize(results.region.size());
    if (Sink* const sink = targets_[output].sink)
      download(device_, results.boxes[output], results.region, *sink, settings_);
  }
}

}  // namespace

std::string why_unsupported(const Device& device, const LoopNest& nest,
                            std::span<const op::Reduce> reductions) {
  if (const std::string_view name = unsupported_operation(nest, reductions); !name.empty())
    return formatted("the device has no {}", name);
  // An argument for each array, for each output's states, for the faults, and for the other words.
  if (load_count(nest) + 2 * std::ssize(nest.outputs) + 2 > device.info().most_arguments)
    return "it reads more arrays than a kernel can";
  return "";
}

void run_pass(Device& device, const Pass& pass, std::span<const Target> targets,
              const Settings& settings) {
  PassRunner(device, pass, targets, settings).run();
}

}  // namespace ndc::device
