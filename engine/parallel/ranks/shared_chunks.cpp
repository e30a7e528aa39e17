#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_sink.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/chunks/chunk_parts.h"

namespace ndc::parallel {
namespace {

/// A rank compresses the chunks that it computes whole, and the root stores them. The root also
/// assembles the chunks that several ranks compute.
class SharedChunks final : public SharedSink {
 public:
  SharedChunks(ChunkStore* real, DType dtype, Message& recipe, ChunkStore::Deserialize make_encoder)
      : SharedSink(real, dtype),
        itemsize_(itemsize(dtype)),
        encoded_([real](Message& message) {
          const Shape origin = message.take_list<Index>();

          real->store()(origin, message.take_bytes());
        }),
        own_(make_encoder(recipe, [this](const Shape& origin, std::span<const std::byte> stored) {
          encoded_.send(Message().put_list(origin).put_bytes(stored));
        })) {}

  void expect_cells(const Shape& cell) override { cell_ = cell; }

  void write(const Region& region, const std::byte* data) override {
    if (real() != nullptr) return SharedSink::write(region, data);
    const ConstBox whole{data, c_strides(shape_of(region), itemsize_)};
    for_each_chunk_part(region, own_->chunk(), [&](const ChunkPart& part) {
      Region piece = part.in_chunk;
      for (std::size_t axis = 0; axis < piece.size(); ++axis)
        piece[axis].start += part.origin[axis];
      const Shape shape = shape_of(piece);
      ScratchFrame frame;
      std::byte* const dense = frame.take(element_count(shape) * itemsize_);
      copy_box(shape, itemsize_, {dense, c_strides(shape, itemsize_)},
               whole.select(part.in_region));
      lies_in_one_cell(part.origin) ? own_->write(piece, dense) : SharedSink::write(piece, dense);
    });
  }

 private:
  bool lies_in_one_cell(const Shape& origin) const {
    const Shape extent = chunk_extent(own_->shape(), own_->chunk(), origin);
    for (std::size_t axis = 0; axis < cell_.size(); ++axis) {
      if (origin[axis] % cell_[axis] + extent[axis] > cell_[axis]) return false;
    }
    return !cell_.empty();
  }

  Index itemsize_;
  Shape cell_;
  RootInbox encoded_;
  std::unique_ptr<ChunkStore> own_;
};

}  // namespace

std::unique_ptr<SharedSink> share_sink(Sink* real, DType dtype,
                                       ChunkStore::Deserialize make_encoder) {
  ChunkStore* const chunks = real != nullptr ? real->chunk_store() : nullptr;
  Message recipe = Message().put(chunks != nullptr);
  if (chunks != nullptr) chunks->serialize(recipe);
  recipe = broadcast("how to compress", std::move(recipe));
  if (!recipe.take<bool>()) return std::make_unique<SharedSink>(real, dtype);
  return std::make_unique<SharedChunks>(chunks, dtype, recipe, make_encoder);
}

}  // namespace ndc::parallel
