#include "engine/storage/chunks/chunk_cache.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace ndc {

ChunkCache& ChunkCache::shared() {
  static ChunkCache cache;
  return cache;
}

Index ChunkCache::number_for_array() {
  static std::atomic<Index> next = 0;
  return next++;
}

ChunkCache::Room ChunkCache::Room::within(Index free_bytes, Index threads, Index thread_bytes,
                                          Index cached_bytes) {
  if (cached_bytes == 0) return {};
  // This is for the chunks that tiles straddle. More would only cost page faults.
  constexpr Index largest_spare = 256 * mebibyte;
  const Index each = thread_bytes + cached_bytes;
  const Index spare = std::clamp(free_bytes - threads * each, mebibyte, largest_spare);
  // This is enough for the chunks of the current tiles, and of the ones just before them.
  const Index for_wholes = std::min(spare / 2, (threads + 1) * each);
  return {threads * cached_bytes + spare - for_wholes, for_wholes, cached_bytes};
}

ChunkCache::Lease::Lease(const Room& room) {
  ChunkCache& cache = shared();
  cache.parts_.capacity = room.for_parts;
  cache.wholes_.capacity = room.for_wholes;
  cache.in_a_tile_ = room.in_a_tile;
}

ChunkCache::Lease::~Lease() {
  ChunkCache& cache = shared();
  cache.places_.clear();
  cache.parts_ = cache.wholes_ = {};
  cache.in_a_tile_ = 0;
}

bool ChunkCache::should_cache_whole(const Key& key, Index bytes) {
  const std::lock_guard lock(mutex_);
  return (in_a_tile_ > bytes && wholes_.capacity >= bytes) || places_.contains(key);
}

std::shared_ptr<const std::byte> ChunkCache::fetch(const Request& request,
                                                   const std::function<void(std::byte*)>& decode) {
  const std::shared_ptr<Chunk> chunk = find_or_add(request);
  std::unique_lock lock(chunk->decoding, std::try_to_lock);
  if (!lock && !request.waits) return nullptr;
  if (!lock) lock.lock();
  if (!chunk->decoded) {
    // A decoder's short writes would each wait for a line in another core's cache, which can double
    // its time. One long write fetches them all.
    constexpr Index largest_in_cache = 16 * mebibyte;
    const std::thread::id self = std::this_thread::get_id();
    const std::thread::id before = std::exchange(chunk->last_writer, self);
    if (before != self && before != std::thread::id() && request.bytes <= largest_in_cache)
      std::memset(chunk->buffer.data(), 0, request.bytes);
    decode(chunk->buffer.data());
    chunk->decoded = true;
  }
  return {chunk, chunk->buffer.data()};
}

std::shared_ptr<ChunkCache::Chunk> ChunkCache::find_or_add(const Request& request) {
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(request.key); place != places_.end()) {
    Chunks& chunks = place->second.first->chunks;
    chunks.splice(chunks.end(), chunks, place->second.second);
    return chunks.back();
  }
  Pool& pool = request.takes_all ? wholes_ : parts_;
  auto chunk = std::make_shared<Chunk>();
  chunk->key = request.key;
  for (auto old = pool.chunks.begin();
       old != pool.chunks.end() && pool.used + request.bytes > pool.capacity;) {
    if (old->use_count() > 1) {
      ++old;
      continue;
    }
    // use_count() does not synchronise with the threads that have released the chunk. Releasing a
    // copy does, so their reads come before the buffer's reuse.
    std::shared_ptr<Chunk>(*old).reset();
    pool.used -= footprint((*old)->buffer.size());
    // Freeing and allocating on different threads would leave holes in each one's heap.
    if ((*old)->buffer.size() == request.bytes) {
      chunk->buffer = std::move((*old)->buffer);
      chunk->last_writer = (*old)->last_writer;
    }
    places_.erase((*old)->key);
    old = pool.chunks.erase(old);
  }
  if (chunk->buffer.size() == 0) chunk->buffer = Buffer(request.bytes);
  if (pool.capacity > 0) {
    pool.used += footprint(request.bytes);
    places_[request.key] = {&pool, pool.chunks.insert(pool.chunks.end(), chunk)};
  }
  return chunk;
}

}  // namespace ndc
