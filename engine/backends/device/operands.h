#pragma once

#include "engine/backends/device/device.h"
#include "engine/backends/device/source/loop_body.h"

namespace ndc::device {

/// Brings the inputs of a LoopBody to the device, whole where they are small enough to keep, and
/// otherwise batch by batch. Views of one array that overlap, as a stencil's do, share one copy.
class Operands {
 public:
  Operands(Device& device, const LoopBody& body, const Settings& settings);

  /// What a batch of that shape reads, in bytes: all of it, or what is not on the device yet.
  Index bytes_read(const Shape& batch) const;
  Index bytes_to_fetch(const Shape& batch) const;

  /// The inputs for a region of the body's outer axes.
  std::vector<DeviceBox> fetch(const Region& batch) const;

  /// Gives up what was fetched whole, to make room.
  void release();

 private:
  /// The part of a source that some of the inputs need between them.
  struct Need {
    SourcePtr source;
    Region region;
    std::vector<std::size_t> inputs;

    Index bytes() const { return ArrayType{source->type().dtype, shape_of(region)}.nbytes(); }
  };

  Region with_inner_axes(Region batch) const;
  std::vector<Need> needs_of(const Region& batch, bool skips_fetched) const;

  Device& device_;
  const LoopBody& body_;
  const Settings& settings_;
  std::vector<std::optional<Window>> fetched_;  ///< For each input.
};

}  // namespace ndc::device
