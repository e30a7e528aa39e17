#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "engine/core/buffer.h"

namespace ndc {

/// Decoded chunks that several tiles need. Threads that want one chunk decode it once.
class ChunkCache {
 public:
  /// An array's own number, and that of a chunk in it.
  using Key = std::pair<Index, Index>;

  /// Unlike its address, no later array gets it again.
  static Index number_for_array();

  /// The one cache of the process. It keeps nothing unless a Lease is alive.
  static ChunkCache& shared();

  /// Lets the cache hold `capacity` bytes, and empties it at the end.
  class Lease {
   public:
    explicit Lease(Index capacity);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
  };

  bool holds(const Key& key);

  /// The chunk, which `decode` writes if it is missing. It stays valid while the pointer is held.
  std::shared_ptr<const std::byte> fetch(const Key& key, Index bytes,
                                         const std::function<void(std::byte*)>& decode);

 private:
  struct Chunk {
    Key key;
    Buffer buffer;
    std::mutex decoding;
    bool decoded = false;
  };
  using Chunks = std::list<std::shared_ptr<Chunk>>;

  std::shared_ptr<Chunk> find_or_add(const Key& key, Index bytes);

  std::mutex mutex_;
  Chunks chunks_;  ///< The least recently used comes first.
  std::map<Key, Chunks::iterator> places_;
  Index capacity_ = 0;
  Index used_ = 0;
};

}  // namespace ndc
