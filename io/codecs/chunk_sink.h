#pragma once

#include <map>
#include <mutex>

#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/chunks/chunk_store.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/codec_pipeline.h"

namespace ndc::io {

/// Fills a new chunked array in any format. The thread that completes a chunk encodes it.
class ChunkSink final : public ChunkStore {
 public:
  /// `fill` is the element that pads the chunks at the edges, or empty for zeros.
  ChunkSink(Shape shape, ArrayType chunk, std::string fill, CodecPipeline pipeline, Store store);
  ChunkSink(Message& message, Store store);

  static std::unique_ptr<ChunkStore> deserialize(Message& message, Store store) {
    return std::make_unique<ChunkSink>(message, std::move(store));
  }
  void serialize(Message& message) const override;
  const Shape& shape() const override { return shape_; }
  const Store& store() const override { return store_; }

  void write(const Region& region, const std::byte* data) override;
  Shape chunk() const override { return chunk_.shape; }

 private:
  /// A chunk that several regions share.
  struct Partial {
    std::shared_ptr<StoredArray> elements;
    Index missing = 0;
  };

  /// The chunk's elements, if these were the last that it lacked.
  SourcePtr add_part(const ChunkPart& part, const Shape& extent, const ConstBox& data);

  void encode(const Shape& origin, const Shape& extent, const ConstBox& data) const;

  Shape shape_;
  ArrayType chunk_;
  std::string fill_;  ///< Empty for zeros.
  CodecPipeline pipeline_;
  Store store_;
  std::mutex mutex_;
  std::map<Shape, Partial> partial_;
};

/// A chunk for a new array: whole rows, planes and so on up to 1 MiB, which is what other readers'
/// chunk caches hold. It leaves room along the first of the `unlimited` axes.
Shape sensible_chunk(Shape shape, Index itemsize, const Axes& unlimited);

}  // namespace ndc::io
