#include "engine/exec/rechunk.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/base/profile.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/shared_array.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/stored_array.h"

namespace ndc::exec {
namespace {

/// Where `part` starts, if `whole` is cut into a grid of such parts that lie one after another.
Index offset_in(const Region& whole, const Region& part) {
  Index offset = 0;
  Index before = 1;
  Index after = element_count(shape_of(whole));
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    after /= whole[axis].count;
    offset += before * (part[axis].start - whole[axis].start) * after;
    before *= part[axis].count;
  }
  return offset;
}

/// As much of the box of that shape at `origin` as lies in `bounds`.
Region box_within(const Region& bounds, const Shape& origin, const Shape& shape) {
  Region box(bounds.size());
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const Index start = std::max(origin[axis], bounds[axis].start);
    box[axis] = {start, std::min(origin[axis] + shape[axis], bounds[axis].last() + 1) - start};
  }
  return box;
}

/// The given boxes lie one after another, and each is cut into pieces where wanted boxes meet. So a
/// given box takes one write, and a wanted one takes a read for each given box that it crosses.
class RechunkedSource final : public Source {
 public:
  RechunkedSource(const Source& source, Region region, Shape given, Shape wanted)
      : Source(source.type(), source.layout(),
               {source.cost().per_element, piece_bytes(source.type().dtype, given, wanted)}),
        region_(std::move(region)),
        all_(whole_region(shape_of(region_))),
        given_(std::move(given)),
        wanted_(std::move(wanted)),
        size_(itemsize(type().dtype)),
        pieces_({type().dtype, {element_count(shape_of(region_))}}, source.describe()) {
    parallel::allocate_shared(pieces_);
    const TileGrid grid(shape_of(region_), {given_, given_}, layout().order);
    const ReadCost& cost = source.cost();
    const parallel::Workers workers = parallel::Workers::within_budget(
        grid.tile_count(), 0, element_count(given_) * (cost.per_element + 2 * size_) + cost.fixed,
        cost.cached);
    count_event(Event::pass);
    parallel::run_independent_tasks(workers, grid.tile_count(), [&](Index number) {
      throw_if_interrupted();
      store(source, grid.tile(number).value());
    });
    parallel::publish(pieces_);
  }

  void read(const Region& region, std::byte* out) const override {
    Region own = region;
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      own[axis].start = (own[axis].start - region_[axis].start) / region_[axis].step;
      own[axis].step = ceil_div(own[axis].step, region_[axis].step);
    }
    const Box whole{out, dense_strides(shape_of(own), layout().order, size_)};
    for_each_chunk_part(own, given_, [&](const ChunkPart& outer) {
      const Region box = box_within(all_, outer.origin, given_);
      Region part = outer.in_chunk;
      for (std::size_t axis = 0; axis < part.size(); ++axis) part[axis].start += outer.origin[axis];
      for_each_chunk_part(part, wanted_, [&](const ChunkPart& inner) {
        read_piece(box, inner, whole.select(outer.in_region).select(inner.in_region));
      });
    });
  }

  std::string describe() const override { return pieces_.describe(); }

 private:
  static Index piece_bytes(DType dtype, const Shape& given, const Shape& wanted) {
    return element_count(given) / tiles_to_cover(given, wanted) * 2 * itemsize(dtype);
  }

  void store(const Source& source, const Region& box) {
    const Region in_source = within(region_, box);
    const Index count = element_count(shape_of(box));
    ScratchFrame frame;
    const ConstBox elements = view_region(source, in_source, frame);
    std::byte* const cut = frame.take(count * size_);
    for_each_chunk_part(box, wanted_, [&](const ChunkPart& part) {
      const Region piece = box_within(box, part.origin, wanted_);
      const Shape shape = shape_of(piece);
      copy_box(shape, size_,
               {cut + offset_in(box, piece) * size_, dense_strides(shape, layout().order, size_)},
               elements.select(part.in_region));
    });
    pieces_.write({{offset_in(all_, box), count}}, cut);
  }

  void read_piece(const Region& box, const ChunkPart& part, const Box& out) const {
    const Region piece = box_within(box, part.origin, wanted_);
    Strides strides = dense_strides(shape_of(piece), layout().order, 1);
    Interval stretch{offset_in(all_, box) + offset_in(box, piece), 1};
    for (std::size_t axis = 0; axis < piece.size(); ++axis) {
      const Interval& taken = part.in_chunk[axis];
      stretch.start += (part.origin[axis] + taken.start - piece[axis].start) * strides[axis];
      stretch.count += (taken.last() - taken.start) * strides[axis];
      strides[axis] *= taken.step * size_;
    }
    ScratchFrame frame;
    copy_box(shape_of(part.in_chunk), size_, out,
             {view_region(pieces_, {stretch}, frame).data, strides});
  }

  Region region_;
  Region all_;  ///< The same, in its own positions.
  Shape given_;
  Shape wanted_;
  Index size_;
  StoredArray pieces_;
};

}  // namespace

SourcePtr rechunked_copy(const SourcePtr& source, const Region& region, const Shape& given,
                         const Shape& wanted) {
  return std::make_shared<RechunkedSource>(*source, region, given, wanted);
}

}  // namespace ndc::exec
