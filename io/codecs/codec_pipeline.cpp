#include "io/codecs/codec_pipeline.h"
#include "engine/base/error.h"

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

bool CodecPipeline::can_encode() const {
  return std::ranges::all_of(steps_,
                             [](const Step& step) { return step.codec->encode != nullptr; });
}

bool CodecPipeline::decode(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const {
  return decode_up_to(data, skipped, out) == out.size();
}

std::size_t CodecPipeline::decode_up_to(Bytes data, std::uint32_t skipped,
                                        std::span<std::byte> out) const {
  std::vector<const Step*> steps;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    if ((skipped >> index & 1) == 0) steps.push_back(&steps_[index]);
  }
  if (steps.empty()) {
    if (data.size() > out.size()) return 0;
    std::ranges::copy(data, out.begin());
  }
  ScratchFrame frame;
  const Index room = room_for(std::ssize(out));
  for (const Step* const& step : steps) {
    const std::span result = &step == &steps.back() ? out : std::span(frame.take(room), room);
    data = result.first(step->codec->decode(data, result, step->parameters));
    if (data.empty()) break;
  }
  return data.size();
}

Bytes CodecPipeline::encode(Bytes chunk, ScratchFrame& frame) const {
  for (const Step& step : steps_) {
    const Index most = room_for(std::ssize(chunk));
    const std::span room(frame.take(most), most);
    const std::size_t size = step.codec->encode(chunk, room, step.parameters);
    if (size == 0)
      throw Error("{} cannot encode a chunk of {}", step.codec->name,
                  byte_size_text(std::ssize(chunk)));
    chunk = room.first(size);
  }
  return chunk;
}

}  // namespace ndc::io
