#pragma once

#include <cstddef>

#include "engine/types/shape.h"

namespace ndc {

/// Working memory for one thread. Frames nest like calls, in one Buffer that grows to what the
/// thread's tiles need, so that later tiles allocate nothing and find their memory in cache.
class ScratchFrame {
 public:
  ScratchFrame();
  ~ScratchFrame();  // NOLINT(bugprone-exception-escape): as for Buffer
  ScratchFrame(const ScratchFrame&) = delete;
  ScratchFrame& operator=(const ScratchFrame&) = delete;

  /// Valid until this frame ends. Only the thread's innermost frame may be asked.
  std::byte* take(Index bytes);

 private:
  struct Stack;
  friend void release_scratch();
  static Stack& thread_stack();

  Stack& stack_;
  Index top_at_start_;
  std::size_t overflows_at_start_;
};

/// Gives back the memory that the calling thread keeps for future frames, unless one is alive.
void release_scratch();

}  // namespace ndc
