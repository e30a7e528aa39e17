#include "engine/storage/scratch.h"

#include <algorithm>
#include <vector>

#include "engine/storage/buffer.h"

namespace ndc {

struct ScratchFrame::Stack {  // NOLINT(bugprone-exception-escape): as for Buffer
  Buffer arena;
  std::vector<Buffer> overflows;  ///< Stand in for the part of the stack past the arena's end.
  Index top = 0;
  Index high_water = 0;
};

ScratchFrame::Stack& ScratchFrame::thread_stack() {
  thread_local Stack stack;
  return stack;
}

ScratchFrame::ScratchFrame()
    : stack_(thread_stack()),
      top_at_start_(stack_.top),
      overflows_at_start_(stack_.overflows.size()) {}

ScratchFrame::~ScratchFrame() {  // NOLINT(bugprone-exception-escape): as for Buffer
  stack_.top = top_at_start_;
  stack_.overflows.resize(overflows_at_start_);
  if (stack_.top == 0 && stack_.arena.size() < stack_.high_water) stack_.arena = Buffer();
}

std::byte* ScratchFrame::take(Index bytes) {
  // Tiles often are a power of two long, and without the skew would compete for the same cache
  // sets.
  constexpr Index skew = 320;
  if (stack_.top == 0 && stack_.arena.size() < stack_.high_water) {
    stack_.arena = Buffer(stack_.high_water);
  }
  const Index start = stack_.top;
  const Index end = start + round_up(bytes, 64) + skew;
  std::byte* data = end <= stack_.arena.size() ? stack_.arena.data() + start
                                               : stack_.overflows.emplace_back(bytes).data();
  stack_.top = end;
  stack_.high_water = std::max(stack_.high_water, end);
  return data;
}

void release_scratch() {
  ScratchFrame::Stack& stack = ScratchFrame::thread_stack();
  if (stack.top == 0) stack = {};
}

}  // namespace ndc
