#pragma once

#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"

namespace ndc::algorithms {

/// The driver for work that carries a state along an axis. It uses a pencil decomposition: each
/// pencil is one cell of the other axes, from the start of that axis to its end.
class Pencils {
 public:
  /// Works on a tile. `carry` is as the tile before it along the axis left it, and may be used only
  /// inside `in_order`.
  using Step = std::function<void(const Source&, const Region& tile, std::byte* carry,
                                  const parallel::OrderedStep& in_order)>;

  struct Cost {
    Index bytes_per_element;
    Index carry_bytes;  ///< For each position on the other axes.
    /// Whether the ordered step is most of the work, so that even a few pencils should run apart.
    bool is_compute_bound = false;
  };

  Pencils(const Shape& shape, const plan::Tiling& tiling, int axis);

  Index count() const { return across_.cell_count(); }

  void run(SourcePtr source, const Cost& cost, const Settings& settings, const Step& step) const;

 private:
  plan::TileGrid all_;
  plan::TileGrid across_;
  int axis_;
};

}  // namespace ndc::algorithms
