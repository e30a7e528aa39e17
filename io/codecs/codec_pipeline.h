#pragma once

#include <cstdint>
#include <vector>
#include "engine/base/message.h"
#include "engine/storage/scratch.h"
#include "io/codecs/codec.h"

namespace ndc::io {

/// The codecs that a chunk passes through, in the order in which they encode. Bit `i` of a mask
/// `skipped` says that a chunk was stored without step `i`. Thread-safe.
class CodecPipeline {
 public:
  struct Step {
    const Codec* codec;
    std::vector<unsigned> parameters;
  };

  /// `widening` is how many times its own size a chunk may have between two steps, framing aside.
  explicit CodecPipeline(std::vector<Step> steps, Index widening = 1)
      : steps_(std::move(steps)), widening_(widening) {}

  /// The most that a chunk of so many bytes can take after any step.
  Index room_for(Index bytes) const { return widening_ * (bytes + bytes / 16) + kibibyte; }

  bool is_empty() const { return steps_.empty(); }
  bool can_encode() const;

  /// Serialises the pipeline, so that another process can encode with it.
  void put_in(Message& message) const;
  explicit CodecPipeline(Message& message);

  /// False unless the data decodes to exactly the size of `out`.
  bool decode(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const;

  /// For a chunk of unknown size: how many bytes it has, or 0 if it is bad or `out` too small.
  std::size_t decode_up_to(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const;

  /// The chunk as it is to be stored. No step is skipped, even if it makes the chunk larger: HDF5
  /// 1.10 forgets the mask of the chunk that it last wrote, and would misread that.
  Bytes encode(Bytes chunk, ScratchFrame& frame) const;

 private:
  std::vector<Step> steps_;
  Index widening_ = 1;
};

}  // namespace ndc::io
