#include "engine/backends/device/pass.h"

#include <algorithm>

#include "engine/backends/device/operands.h"
#include "engine/backends/device/products.h"
#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/source/reduce_kernel.h"
#include "engine/backends/device/subdivision.h"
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
    run_region(whole_region(shape_));
    deliver();
  }

 private:
  /// The outputs for one box of the axes that stay.
  struct Results {
    Region region;
    std::vector<DeviceBox> boxes;
    MemoryPtr faults;
  };

  /// A reduction may have no axes, and is then still no map.
  bool is_map() const { return pass_.reductions.empty(); }
  /// Over 1 if the batch is too large.
  double fullness(const Shape& batch) const;
  void run_region(const Region& region);
  /// For one box of the axes that stay. False if memory ran out, and batches must be smaller.
  bool try_batches(const Region& region, const Shape& batch);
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
  Index batch_bytes_;
  Axes order_;        ///< Of the batches.
  Axes input_order_;  ///< That in which the largest input is stored.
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
  // The larger a product's blocks are, the less often each is read.
  const Index usual = (uses_blas_ ? 32768 : 512) * settings.tile_bytes;
  const MemoryShares shares = device.shares();
  batch_bytes_ = std::clamp<Index>(is_map() ? shares.batch : shares.reduction_batch, 1, usual);
  Layout layout = layout_of(pass.nest);
  deepen_for_reducing(layout, shape_, axes_);
  if (const Sink* const sink = targets[0].sink; sink != nullptr && is_map()) {
    layout.order = c_order(body_.ndim);
    // Whatever it costs, each batch must be the run of elements after the last.
    if (sink->is_sequential()) layout.grain = layout.chunk = Shape(body_.ndim, 1);
    if (!sink->chunk().empty()) layout.grain = std::exchange(layout.chunk, sink->chunk());
  }
  input_order_ = layout.order;
  order_ = pass.is_matrix_product ? c_order(body_.ndim) : layout.order;
  for (int axis = 0; axis < body_.ndim; ++axis)
    unit_.push_back(round_up(layout.grain[axis], layout.chunk[axis]));
}

double PassRunner::fullness(const Shape& batch) const {
  // An interrupt waits for a launch, and a driver may end one that takes seconds.
  const double most_work = uses_blas_ ? 0x1p43 : device_.info().is_gpu ? 0x1p38 : 0x1p30;
  constexpr double most_outputs = 0x1p30;
  Shape kept = batch;
  for (const int axis : axes_) kept[axis] = 1;
  const auto outputs = static_cast<double>(element_count(kept));
  // A reduction's bits depend on its batches, so those must not depend on what is on the device.
  Index for_an_output = 0;
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    if (!is_map() || targets_[output].sink != nullptr)
      for_an_output += itemsize(body_.outputs[output].dtype);
    if (!is_map() && !uses_blas_) for_an_output += largest_state;
  }
  const double bytes = static_cast<double>(is_map() ? operands_.bytes_to_fetch(batch)
                                                    : operands_.bytes_read(batch)) +
                       outputs * static_cast<double>(for_an_output);
  return std::max(
      {bytes / static_cast<double>(batch_bytes_), outputs / most_outputs,
       static_cast<double>(element_count(batch)) * static_cast<double>(body_.work) / most_work});
}

void PassRunner::run_region(const Region& region) {
  const Shape shape = shape_of(region);
  const auto how_full = [&](const Shape& batch) { return fullness(batch); };
  const Sink* const sink = targets_[0].sink;
  const Shape batch = pass_.is_matrix_product ? product_block(shape, uses_blas_, how_full)
                                              : shrunk(shape, order_, unit_, how_full,
                                                       sink != nullptr && sink->is_sequential());
  Shape kept = batch;
  for (const int axis : axes_) kept[axis] = shape[axis];
  const Index planned_bytes = batch_bytes_;
  for_each_box(shape, kept, order_, [&](const Region& box) {
    const Region part = within(region, box);
    if (batch_bytes_ < planned_bytes || !try_batches(part, batch)) run_region(part);
  });
}

bool PassRunner::try_batches(const Region& region, const Shape& batch) {
  std::optional<Results> results;
  try {
    results = compute(region, batch);
  } catch (const OutOfMemory&) {
    if (batch_bytes_ == 1) throw;
    batch_bytes_ = ceil_div(batch_bytes_, 4);
    last_inputs_.clear();
    operands_.release();
  }
  deliver();
  undelivered_ = std::move(results);
  return undelivered_.has_value();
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
  // BLAS needs its rows dense, which those of a slice that is assigned to may not be.
  const Shape result_shape = shape_of(results.region);
  const bool is_indirect = uses_blas_ && results.boxes[0].strides[body_.ndim - 2] != 1;
  if (is_indirect)
    binding.outputs[0] =
        allocate_box(device_, {body_.outputs[0].dtype, result_shape}, c_order(body_.ndim));
  std::optional<DeviceReducer> reducer;
  if (!is_map() && !uses_blas_) {
    // Unless inputs are shared, as those of two matrices are, memory limits the speed, and
    // neighbouring threads must read neighbouring elements.
    const bool shares_inputs = operands_.bytes_read(first) < element_count(first) / 4;
    reducer.emplace(device_, body_, axes_, shares_inputs ? order_ : input_order_, first,
                    first == shape, shares_inputs);
  }
  for_each_box(shape, first, order_, [&](const Region& box) {
    std::ranges::copy(shape_of(box), binding.shape.begin());
    binding.inputs = operands_.fetch(within(region, box));
    if (reducer) {
      reducer->add(binding, positions.select(box));
    } else if (uses_blas_) {
      multiply(device_, binding, box.back().start > 0, pass_.is_for_float16);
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
  if (is_indirect) copy(device_, result_shape, results.boxes[0], binding.outputs[0]);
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
  if (const std::optional<DType> dtype = find_dtype_in(nest, std::not_fn(is_numpy_number)))
    return formatted("the device has no {}", *dtype);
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
