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

  /// Only the last step may change the size of a chunk.
  explicit CodecPipeline(std::vector<Step> steps) : steps_(std::move(steps)) {}

  /// Serialises the pipeline, so that another process can encode with it.
  void put_in(Message& message) const;
  explicit CodecPipeline(Message& message);

  /// False unless the data decodes to exactly the size of `out`.
  bool decode(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const;

  /// The chunk as it is to be stored. A step that would make it larger is skipped.
  Bytes encode(Bytes chunk, std::uint32_t& skipped, ScratchFrame& frame) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace ndc::io
