#pragma once

#include <atomic>

#include "engine/parallel/ranks/root_inbox.h"
#include "engine/storage/chunks/chunk_store.h"
#include "engine/storage/file_array.h"

namespace ndc::parallel {

/// A sink on the root rank to which the tasks of all ranks can write. Ranks write their own regions
/// of a plain file, and send anything else to the root. Only the root may write to a sequential
/// one.
class SharedSink : public Sink {
 public:
  /// Construction is collective. Only the root has a `real` sink.
  SharedSink(Sink* real, DType dtype);

  void write(const Region& region, const std::byte* data) override;
  bool is_sequential() const override { return is_sequential_; }
  Shape chunk() const override { return chunk_; }
  bool is_shared() const override { return true; }

  /// Each rank calls this after its last write.
  void finish() const;

 protected:
  Sink* real() const { return real_; }

 private:
  Sink* real_;
  DType dtype_;
  bool is_sequential_;
  Shape chunk_;
  std::optional<FileSink> own_regions_;
  std::atomic<bool> has_written_ = false;
  RootInbox inbox_;
};

/// As SharedSink's constructor, but if the sink is a ChunkStore, each rank encodes its own chunks.
std::unique_ptr<SharedSink> share_sink(Sink* real, DType dtype,
                                       ChunkStore::Deserialize make_encoder);

}  // namespace ndc::parallel
