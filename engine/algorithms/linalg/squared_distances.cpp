#include "engine/algorithms/linalg/squared_distances.h"

#include <Eigen/Core>
#include <algorithm>

#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

namespace ndc::algorithms {
namespace {

/// Works on so many rows of each side at a time, which then stay in cache.
struct DistanceBlocks {
  Index rows;
  Index width;
  Settings settings;

  Index bytes() const { return rows * width * itemsize(DType::float64); }

  /// Calls `visit` with the number, within the interval, and the elements of each block's rows.
  template <class Visit>
  void for_each(const Source& points, const Interval& wanted, std::byte* spare, Visit visit) const {
    for (Index first = 0; first < wanted.count; first += rows) {
      throw_if_interrupted();
      const Interval block{wanted.start + first * wanted.step, std::min(rows, wanted.count - first),
                           wanted.step};
      const std::byte* elements = view_in_c_order(points, {block, {0, width}}, spare, settings);
      visit(first, Eigen::Map<const Eigen::MatrixXd>(reinterpret_cast<const double*>(elements),
                                                     width, block.count));
    }
  }

  void fill(const Source& left, const Source& right, const Region& region, double* out) const {
    ScratchFrame frame;
    std::byte* const left_spare = frame.take(bytes());
    std::byte* const right_spare = frame.take(bytes());
    for_each(left, region[0], left_spare, [&](Index row, const auto& u) {
      for_each(right, region[1], right_spare, [&](Index column, const auto& v) {
        for (Index i = 0; i < u.cols(); ++i) {
          double* const distances = out + (row + i) * region[1].count + column;
          for (Index j = 0; j < v.cols(); ++j) distances[j] = (u.col(i) - v.col(j)).squaredNorm();
        }
      });
    });
  }
};

}  // namespace

NodePtr squared_distances(const NodePtr& left, const NodePtr& right) {
  const ArrayType type{DType::float64, {left->length(0), right->length(0)}};
  const Index width = left->length(1);
  const auto open = [=](const std::vector<SourcePtr>& sides, const Settings& settings) {
    constexpr Index block_elements = 1 << 14;
    const DistanceBlocks blocks{std::clamp<Index>(block_elements / width, 1, 64), width, settings};
    Layout layout = Layout::dense(type, c_order(2));
    layout.grain = {std::min(blocks.rows, type.shape[0]), std::min(blocks.rows, type.shape[1])};
    const ReadCost cost{.fixed =
                            2 * blocks.bytes() + std::max(tile_reading_bytes(*sides[0], settings),
                                                          tile_reading_bytes(*sides[1], settings))};
    return function_source(
        type, layout, cost,
        formatted("squared_distances({}, {})", sides[0]->describe(), sides[1]->describe()),
        [=](const Region& region, std::byte* out) {
          blocks.fill(*sides[0], *sides[1], region, reinterpret_cast<double*>(out));
        });
  };
  return make_node(type, op::Derive{open}, {materialized(left), materialized(right)});
}

}  // namespace ndc::algorithms
