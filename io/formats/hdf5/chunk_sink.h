#pragma once

#include <map>
#include <mutex>

#include "engine/storage/chunk_parts.h"
#include "engine/storage/stored_array.h"
#include "io/formats/hdf5/output.h"
#include "io/formats/hdf5/pipeline.h"

namespace ndc::hdf5 {

/// Fills a new chunked dataset. The thread that completes a chunk compresses it, outside the Lock.
class ChunkSink final : public Sink {
 public:
  /// Takes a chunk as it is to be stored, with its filter mask. Thread-safe.
  using Store = std::function<void(const Shape& origin, std::uint32_t skipped, Bytes stored)>;

  /// The Lock must be held, but only for this.
  ChunkSink(const Output& output, const Dataset& dataset, DType dtype);

  /// For another process, to make one that stores in its own way.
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
  Pipeline pipeline_;
  Store store_;
  std::mutex mutex_;
  std::map<Shape, Partial> partial_;
};

}  // namespace ndc::hdf5
