#pragma once

#include <atomic>

#include "engine/parallel/ranks/shares.h"
#include "engine/storage/file_array.h"

namespace ndc {

/// A sink of the first rank's, to which the tasks of all ranks can write. They write their own
/// regions of a plain file, and send anything else to the first. If it is sequential, only the
/// first may write.
class SharedSink : public Sink {
 public:
  /// All ranks make it in step. Only the first has a `real` sink.
  SharedSink(Sink* real, DType dtype);

  void write(const Region& region, const std::byte* data) override;
  bool is_sequential() const override { return is_sequential_; }
  Shape chunk() const override { return chunk_; }

  /// Promises that each cell of a grid with this shape will be written by one rank.
  virtual void expect_cells(const Shape& /*cell*/) {}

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
  Channel channel_;
};

/// Tells the sink, if it is shared.
inline void expect_cells(Sink& sink, const Shape& cell) {
  if (auto* shared = dynamic_cast<SharedSink*>(&sink)) shared->expect_cells(cell);
}

}  // namespace ndc
