#include "io/codecs/codec_pipeline.h"

#include <algorithm>

namespace ndc::io {

void CodecPipeline::put_in(Message& message) const {
  message.put(steps_.size());
  for (const Step& step : steps_) message.put_text(step.codec->name).put_list(step.parameters);
}

CodecPipeline::CodecPipeline(Message& message) {
  for (auto left = message.take<std::size_t>(); left > 0; --left)
    steps_.push_back({&codec_named(message.take_text()), message.take_list<unsigned>()});
}

bool CodecPipeline::decode(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const {
  std::vector<const Step*> steps;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    if ((skipped >> index & 1) == 0) steps.push_back(&steps_[index]);
  }
  if (steps.empty() && data.size() == out.size()) std::copy(data.begin(), data.end(), out.begin());
  ScratchFrame frame;
  for (const Step* const& step : steps) {
    const std::span result(&step == &steps.back() ? out.data() : frame.take(std::ssize(out)),
                           out.size());
    if (step->codec->decode(data, result, step->parameters) != out.size()) return false;
    data = result;
  }
  return data.size() == out.size();
}

Bytes CodecPipeline::encode(Bytes chunk, std::uint32_t& skipped, ScratchFrame& frame) const {
  skipped = 0;
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const std::span room(frame.take(std::ssize(chunk)), chunk.size());
    const std::size_t size = steps_[index].codec->encode(chunk, room, steps_[index].parameters);
    if (size > 0) chunk = room.first(size);
    if (size == 0) skipped |= 1U << index;
  }
  return chunk;
}

}  // namespace ndc::io
