#pragma once

#include "engine/base/settings.h"
#include "engine/storage/source.h"

// Overlapped tiling of the steps of a stencil. A region of the last step computes each earlier one
// once, with the halo that the later ones need, so several steps take one pass through memory.

namespace ndc::exec {

/// How far from an element those that it needs can lie, along each axis.
struct Halo {
  Shape before;
  Shape after;
  bool wraps = false;  ///< Whether it goes on at the other end of an axis.

  /// Where it wraps, or the region already does, the result goes past the ends of the axes.
  Region around(const Region& region, const Shape& shape) const;
  Halo operator+(const Halo& other) const;

  /// The smallest tile that is long enough for this halo, and has long rows.
  Shape grain_for(const ArrayType& type) const;
};

class StepSource final : public Source {
 public:
  /// `body` gives the elements. It reads `earlier`, which has the same type, within the halo; a
  /// read beyond that is only slower. The first step has no earlier one.
  StepSource(const SourcePtr& body, const std::shared_ptr<const StepSource>& earlier,
             const Halo& halo, const Settings& settings);

  /// Both count the earlier steps too.
  Index step_count() const { return earlier_ ? earlier_->step_count() + 1 : 1; }
  const Halo& total_halo() const { return total_halo_; }

  void read(const Region& region, std::byte* out) const override;
  void read_strided(const Region& region, const Box& out) const override;

  /// There is one only for the body of the next step, and it lasts only while that is read.
  std::optional<ConstBox> try_view(const Region& region) const override;

  std::string describe() const override;

 private:
  struct Computed;

  StepSource(const SourcePtr& body, const std::shared_ptr<const StepSource>& earlier, Halo halo,
             const Halo& total_halo, const Settings& settings);

  void fill(const Region& region, const Box& out) const;
  Computed compute(const Region& cover, std::byte* own, std::byte* spare) const;

  static thread_local const Computed* current_;

  SourcePtr body_;
  std::shared_ptr<const StepSource> earlier_;
  Halo halo_;
  Halo total_halo_;
  Index most_elements_;  ///< Of a part of a region, with the total halo.
};

}  // namespace ndc::exec
