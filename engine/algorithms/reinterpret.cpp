#include "engine/algorithms/reinterpret.h"

#include <cstring>

#include "engine/algorithms/reading.h"
#include "engine/base/error.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/storage/flat_source.h"

namespace ndc::algorithms {
namespace {

class ReinterpretedSource final : public FlatSource {
 public:
  /// `flat` is 1-D.
  ReinterpretedSource(const ArrayType& type, SourcePtr flat, const Settings& settings)
      : FlatSource(
            type, c_order(type.ndim()),
            {itemsize(type.dtype), tile_reading_bytes(*flat, settings), flat->cost().cached}),
        flat_(std::move(flat)),
        settings_(settings) {}

  std::string describe() const override {
    return formatted("view({}, {})", flat_->describe(), type().dtype);
  }

  const std::byte* try_view_run(Index first, Index count) const override {
    const Index size = itemsize(type().dtype);
    const Index unit = itemsize(flat_->type().dtype);
    const Index ratio = size / unit;
    const std::byte* const data =
        ratio > 0 ? flat_->try_view_run(first * ratio, count * ratio) : nullptr;
    return reinterpret_cast<std::uintptr_t>(data) % size == 0 ? data : nullptr;
  }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    const Index size = itemsize(type().dtype);
    const Index unit = itemsize(flat_->type().dtype);
    const Index start = first * size / unit;
    const Interval covering{start, ceil_div((first + count) * size, unit) - start};
    ScratchFrame frame;
    std::byte* bytes = frame.take(covering.count * unit);
    read_in_tiles(*flat_, {covering}, bytes, settings_);
    std::memcpy(out, bytes + first * size % unit, count * size);
  }

  SourcePtr flat_;
  const Settings& settings_;
};

}  // namespace

NodePtr reinterpreted(const NodePtr& array, DType dtype) {
  if (dtype == array->dtype()) return array;
  if (is_text(dtype) || is_text(array->dtype()))
    throw Error("the strings of text vary in length, so it has no view as bytes")
        .hint("convert with astype");
  if (is_datetime(dtype) && dtype.unit() == TimeUnit::generic)
    throw Error("a view as dates needs a unit, as in 'datetime64[s]'");
  // Kernels rely on a bool being 0 or 1.
  if (dtype == DType::boolean) return cast(reinterpreted(array, DType::uint8), dtype);
  ArrayType type{dtype, array->shape()};
  if (itemsize(dtype) != itemsize(array->dtype())) {
    const Index row_bytes = array->ndim() == 0 ? 0 : array->length(-1) * itemsize(array->dtype());
    if (array->ndim() == 0 || row_bytes % itemsize(dtype) != 0) {
      throw Error("the last axis of {} {} is not a whole number of {}", array->dtype(),
                  array->shape(), dtype);
    }
    type.shape.back() = row_bytes / itemsize(dtype);
  }
  return make_node(type, op::Derive{[type](const auto& sources, const Settings& settings) {
                     return std::make_shared<ReinterpretedSource>(type, sources[0], settings);
                   }},
                   {flattened(array)});
}

}  // namespace ndc::algorithms
