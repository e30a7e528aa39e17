#include <utility>

#include "engine/backends/cpu/tile_reducer.h"
#include "engine/base/text.h"
#include "engine/plan/listing.h"
#include "engine/storage/composite/derived.h"

namespace ndc {
namespace {

Layout kept_layout(const TileReducer& reducer) {
  Layout layout = reducer.fusion().layout();
  layout.order = reducer.order();
  for (const int axis : reducer.axes()) layout.grain[axis] = layout.chunk[axis] = 1;
  return layout;
}

ReadCost folding_cost(const TileReducer& reducer) {
  const Fusion& fusion = reducer.fusion();
  ReadCost cost = fusion.cost();
  cost.per_element = (cost.per_element + itemsize(fusion.output_dtype(0))) *
                         element_count(permuted(fusion.shape, reducer.axes())) +
                     reducer.state_bytes();
  return cost;
}

class FoldedSource final : public Source {
 public:
  FoldedSource(const ArrayType& type, TileReducer reducer)
      : Source(type, kept_layout(reducer), folding_cost(reducer)), reducer_(std::move(reducer)) {}

  void read(const Region& region, std::byte* out) const override {
    const Index outputs = element_count(shape_of(region));
    Region tile = region;
    for (const int axis : reducer_.axes()) tile[axis] = {.count = reducer_.fusion().shape[axis]};
    ScratchFrame frame;
    const auto states = reducer_.states_in(frame.take(reducer_.storage_bytes(outputs)), outputs);
    reducer_.update(tile, 0, states);
    reducer_.finish(0, states[0], out, outputs);
  }

  std::string describe() const override {
    return formatted("{}({{{}}}, axis={})", reducer_.reductions()[0].name,
                     joined(list_program(reducer_.fusion()), "; "), reducer_.axes());
  }

 private:
  TileReducer reducer_;
};

}  // namespace

SourcePtr folded_source(const ArrayType& type, Fusion fusion, const op::Reduce& reduce) {
  const Shape shape = fusion.shape;
  return std::make_shared<FoldedSource>(type, TileReducer(std::move(fusion), {reduce}, shape));
}

}  // namespace ndc
