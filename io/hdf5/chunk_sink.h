#pragma once

#include <map>
#include <mutex>

#include "engine/core/chunk_parts.h"
#include "engine/core/stored_array.h"
#include "io/hdf5/output.h"
#include "io/hdf5/pipeline.h"

namespace ndc::hdf5 {

/// Fills a new chunked dataset. The thread that completes a chunk compresses it, outside the Lock.
class ChunkSink final : public Sink {
 public:
  /// The Lock must be held, but only for this.
  ChunkSink(const Output& output, const Dataset& dataset, DType dtype);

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

  void store(const Shape& origin, const Shape& extent, const ConstBox& data) const;

  const Output& output_;
  const Dataset& dataset_;
  ArrayType chunk_;
  Pipeline pipeline_;
  std::mutex mutex_;
  std::map<Shape, Partial> partial_;
};

}  // namespace ndc::hdf5
