#pragma once

#include "engine/storage/source.h"

namespace ndc {

/// A Source that is stored as equal boxes, each of which can only be decoded whole.
class ChunkedSource : public Source {
 public:
  /// `decoding_bytes` is the scratch memory that decode_chunk() takes.
  ChunkedSource(const ArrayType& type, const Shape& chunk, Index decoding_bytes);

  void read(const Region& region, std::byte* out) const final;

 protected:
  const Shape& chunk_shape() const { return chunk_; }
  Index chunk_bytes() const { return element_count(chunk_) * itemsize(type().dtype); }

 private:
  /// Writes the chunk that starts at `origin`, in C order and at full size even where it hangs
  /// over the array's edge. Thread-safe.
  virtual void decode_chunk(const Shape& origin, std::byte* out) const = 0;
  /// Whether each chunk takes a request, so that other threads should decode some at once.
  virtual bool is_remote() const { return false; }

  /// False if it did nothing, since another thread is decoding the chunk.
  bool copy_from_chunk(const Shape& origin, const Region& part, const Box& out, bool waits) const;

  Shape chunk_;
  Index cache_number_;
};

}  // namespace ndc
