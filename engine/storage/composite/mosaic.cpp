#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/composite/derived.h"

namespace ndc {
namespace {

Layout common_layout(const std::vector<MosaicPiece>& pieces) {
  const auto largest = std::max_element(
      pieces.begin(), pieces.end(), [](const MosaicPiece& left, const MosaicPiece& right) {
        return left.source->type().size() < right.source->type().size();
      });
  Layout layout = largest->source->layout();
  for (const MosaicPiece& piece : pieces) layout.accommodate(piece.source->layout());
  // A read has a fixed cost even if its piece is computed, so a tile needs many elements of each.
  if (!layout.is_chunked())
    layout.accommodate(Layout::dense(largest->source->type(), layout.order));
  return layout;
}

ReadCost common_cost(const std::vector<MosaicPiece>& pieces) {
  ReadCost cost;
  for (const MosaicPiece& piece : pieces) {
    ReadCost read = piece.source->cost();
    read.per_element += itemsize(piece.source->type().dtype);  // A copy, to fit the strides.
    cost.alternate_with(read);
  }
  return cost;
}

/// An array made of pieces that cover it. Where they overlap, the later one shows.
class MosaicSource final : public Source {
 public:
  /// With a `joined_axis`, the pieces follow one another along that.
  MosaicSource(const ArrayType& type, std::vector<MosaicPiece> pieces,
               std::optional<int> joined_axis)
      : Source(type, common_layout(pieces), common_cost(pieces)),
        pieces_(std::move(pieces)),
        joined_axis_(joined_axis) {}

  void read(const Region& region, std::byte* out) const override {
    read_strided(region,
                 {out, dense_strides(shape_of(region), layout().order, itemsize(type().dtype))});
  }

  void read_strided(const Region& region, const Box& out) const override {
    if (const auto sole = sole_piece_in(region)) return read_into(*sole->first, sole->second, out);
    for (const MosaicPiece& piece : pieces_near(region)) {
      const auto shared = piece.overlap_with(region);
      if (shared && !copy_base_around_patch(piece, region, out))
        read_into(*piece.source, shared->second, out.select(shared->first));
    }
  }

  std::optional<ConstBox> try_view(const Region& region) const override {
    const auto sole = sole_piece_in(region);
    return sole ? view_in_place(*sole->first, sole->second) : std::nullopt;
  }

  std::span<const MosaicPiece> pieces() const { return pieces_; }

  std::string describe() const override {
    std::vector<std::string> names;
    names.reserve(pieces_.size());
    for (const MosaicPiece& piece : pieces_) names.push_back(piece.source->describe());
    return formatted("{}({})", joined_axis_ ? "concatenate" : "assign", joined(names));
  }

 private:
  /// No other piece lies in the region.
  std::span<const MosaicPiece> pieces_near(const Region& region) const {
    if (!joined_axis_) return pieces_;
    const int axis = *joined_axis_;
    const auto first = std::ranges::partition_point(pieces_, [&](const MosaicPiece& piece) {
      return piece.place[axis].last() < region[axis].start;
    });
    return {first, std::partition_point(first, pieces_.end(), [&](const MosaicPiece& piece) {
              return piece.place[axis].start <= region[axis].last();
            })};
  }

  /// The source and its part, if only one piece shows in the region.
  std::optional<std::pair<const Source*, Region>> sole_piece_in(const Region& region) const {
    const std::span near = pieces_near(region);
    for (auto piece = near.rbegin(); piece != near.rend(); ++piece) {
      auto shared = piece->overlap_with(region);
      if (!shared) continue;
      if (shape_of(shared->first) != shape_of(region)) break;
      return std::pair(piece->source.get(), std::move(shared->second));
    }
    return std::nullopt;
  }

  /// False unless the piece is a base in memory, under a patch without gaps.
  bool copy_base_around_patch(const MosaicPiece& base, const Region& region, const Box& out) const {
    if (&base != pieces_.data() || base.source->type().shape != type().shape) return false;
    const auto patch = pieces_.back().overlap_with(region);
    const auto view =
        patch && !is_strided(patch->first) ? view_in_place(*base.source, region) : std::nullopt;
    if (!view) return false;
    for (const Region& rest : boxes_around(patch->first, shape_of(region)))
      copy_box(shape_of(rest), itemsize(type().dtype), out.select(rest), view->select(rest));
    return true;
  }

  std::vector<MosaicPiece> pieces_;
  std::optional<int> joined_axis_;
};

}  // namespace

std::optional<std::pair<Region, Region>> MosaicPiece::overlap_with(const Region& region) const {
  std::pair<Region, Region> both;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    const std::optional<Overlap> shared = overlap(region[axis], place[axis]);
    if (!shared) return std::nullopt;
    both.first.push_back(shared->in_first);
    both.second.push_back(shared->in_second);
  }
  return both;
}

std::span<const MosaicPiece> pieces_of(const Source& source) {
  const auto* mosaic = dynamic_cast<const MosaicSource*>(&source);
  return mosaic != nullptr ? mosaic->pieces() : std::span<const MosaicPiece>();
}

SourcePtr joined_source(const ArrayType& type, std::vector<SourcePtr> parts, int axis) {
  std::vector<MosaicPiece> pieces;
  Index start = 0;
  for (SourcePtr& part : parts) {
    Region place = whole_region(part->type().shape);
    place[axis].start = std::exchange(start, start + place[axis].count);
    pieces.push_back({std::move(part), std::move(place)});
  }
  return std::make_shared<MosaicSource>(type, std::move(pieces), axis);
}

SourcePtr patched_source(SourcePtr base, SourcePtr patch, Region region) {
  const ArrayType type = base->type();
  return std::make_shared<MosaicSource>(
      type,
      std::vector<MosaicPiece>{{std::move(base), whole_region(type.shape)},
                               {std::move(patch), std::move(region)}},
      std::nullopt);
}

}  // namespace ndc
