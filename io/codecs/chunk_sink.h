#pragma once

#include <map>
#include <mutex>

#include "engine/storage/chunk_parts.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/codec_pipeline.h"

namespace ndc {

/// Fills a new chunked array in any format. The thread that completes a chunk encodes it.
class ChunkSink final : public Sink {
 public:
  /// Takes a chunk as it is to be stored, with the mask of the codecs that it skipped. Thread-safe.
  using Store = std::function<void(const Shape& origin, std::uint32_t skipped, Bytes stored)>;

  /// `fill` is the element that pads the chunks at the edges, or empty for zeros.
  ChunkSink(Shape shape, ArrayType chunk, std::string fill, CodecPipeline pipeline, Store store);

  /// Serialises all but the Store, so that another process can encode chunks in the same way.
  void put_in(Message& message) const;
  ChunkSink(Message& message, Store store);

  const Shape& shape() const { return shape_; }
  const Store& store() const { return store_; }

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

}  // namespace ndc
