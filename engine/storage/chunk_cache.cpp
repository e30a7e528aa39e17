#include "engine/storage/chunk_cache.h"

#include <atomic>

namespace ndc {

ChunkCache& ChunkCache::shared() {
  static ChunkCache cache;
  return cache;
}

Index ChunkCache::number_for_array() {
  static std::atomic<Index> next = 0;
  return next++;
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

bool ChunkCache::cares_for_whole(const Key& key, Index bytes) {
  const std::lock_guard lock(mutex_);
  return (in_a_tile_ > bytes && wholes_.capacity >= bytes) || places_.contains(key);
}

std::shared_ptr<const std::byte> ChunkCache::fetch(const Wish& wish,
                                                   const std::function<void(std::byte*)>& decode) {
  const std::shared_ptr<Chunk> chunk = find_or_add(wish);
  std::unique_lock lock(chunk->decoding, std::try_to_lock);
  if (!lock && !wish.waits) return nullptr;
  if (!lock) lock.lock();
  if (!chunk->decoded) decode(chunk->buffer.data());
  chunk->decoded = true;
  return {chunk, chunk->buffer.data()};
}

std::shared_ptr<ChunkCache::Chunk> ChunkCache::find_or_add(const Wish& wish) {
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(wish.key); place != places_.end()) {
    Chunks& chunks = place->second.first->chunks;
    chunks.splice(chunks.end(), chunks, place->second.second);
    return chunks.back();
  }
  Shelf& shelf = wish.takes_all ? wholes_ : parts_;
  auto chunk = std::make_shared<Chunk>();
  chunk->key = wish.key;
  for (auto old = shelf.chunks.begin();
       old != shelf.chunks.end() && shelf.used + wish.bytes > shelf.capacity;) {
    if (old->use_count() > 1) {
      ++old;
      continue;
    }
    shelf.used -= footprint((*old)->buffer.size());
    // Freeing and allocating on different threads would leave holes in each one's heap.
    if ((*old)->buffer.size() == wish.bytes) chunk->buffer = std::move((*old)->buffer);
    places_.erase((*old)->key);
    old = shelf.chunks.erase(old);
  }
  if (chunk->buffer.size() == 0) chunk->buffer = Buffer(wish.bytes);
  if (shelf.capacity > 0) {
    shelf.used += footprint(wish.bytes);
    places_[wish.key] = {&shelf, shelf.chunks.insert(shelf.chunks.end(), chunk)};
  }
  return chunk;
}

}  // namespace ndc
