#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/storage/buffer.h"

namespace ndc {

/// Decoded chunks that several tiles need. Threads that want one chunk decode it once.
class ChunkCache {
 public:
  /// An array's own number, and that of a chunk in it.
  using Key = std::pair<Index, Index>;

  /// A unique number. An address would not do, as a later array may reuse it.
  static Index number_for_array();

  /// The room that a chunk takes. The list node, map node and Chunk outweigh a tiny one's elements.
  static Index footprint(Index bytes) { return bytes + 384; }

  /// The one cache of the process. It keeps nothing unless a Lease is alive.
  static ChunkCache& shared();

  struct Room {
    Index for_parts = 0;   ///< Bytes for chunks of which a read took a part.
    Index for_wholes = 0;  ///< Bytes for those of which it took all.
    Index in_a_tile = 0;   ///< The bytes of one chunk for each of the reads that make up a tile.

    /// For `threads` that each need `thread_bytes` to work and `cached_bytes` of chunks.
    static Room within(Index free_bytes, Index threads, Index thread_bytes, Index cached_bytes);
  };

  /// Gives the cache room, and empties it at the end.
  class Lease {
   public:
    explicit Lease(const Room& room);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
  };

  /// Whether a read that takes all of a chunk should go through the cache. It need not if it is the
  /// only such read in its tile, since then no other can want the chunk.
  bool should_cache_whole(const Key& key, Index bytes);

  struct Request {
    Key key;
    Index bytes;
    bool takes_all;
    bool waits;  ///< For another thread that is decoding the chunk.
  };

  /// The chunk, which `decode` writes if it is missing. It stays valid while the pointer is held.
  /// Null only if another thread is decoding it and `waits` is false.
  std::shared_ptr<const std::byte> fetch(const Request& request,
                                         const std::function<void(std::byte*)>& decode);

 private:
  struct Chunk {
    Key key;
    Buffer buffer;
    std::mutex decoding;
    bool decoded = false;
    std::thread::id last_writer;  ///< Of the buffer, which may come from an evicted chunk.
  };
  using Chunks = std::list<std::shared_ptr<Chunk>>;

  /// Chunks that were read whole are rarely needed for long, so they have a separate pool and do
  /// not evict the others.
  struct Pool {
    Chunks chunks;  ///< The least recently used comes first.
    Index capacity = 0;
    Index used = 0;
  };

  std::shared_ptr<Chunk> find_or_add(const Request& request);

  std::mutex mutex_;
  Pool parts_;
  Pool wholes_;
  std::map<Key, std::pair<Pool*, Chunks::iterator>> places_;
  Index in_a_tile_ = 0;
};

}  // namespace ndc
