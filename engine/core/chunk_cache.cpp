#include "engine/core/chunk_cache.h"

#include <atomic>

namespace ndc {
namespace {

/// The list node, map node and Chunk, which outweigh a tiny chunk's elements.
constexpr Index bookkeeping_bytes = 384;

}  // namespace

ChunkCache& ChunkCache::shared() {
  static ChunkCache cache;
  return cache;
}

Index ChunkCache::number_for_array() {
  static std::atomic<Index> next = 0;
  return next++;
}

ChunkCache::Lease::Lease(Index capacity) { shared().capacity_ = capacity; }

ChunkCache::Lease::~Lease() {
  ChunkCache& cache = shared();
  cache.places_.clear();
  cache.chunks_.clear();
  cache.capacity_ = cache.used_ = 0;
}

bool ChunkCache::holds(const Key& key) {
  const std::lock_guard lock(mutex_);
  return places_.contains(key);
}

std::shared_ptr<const std::byte> ChunkCache::fetch(const Key& key, Index bytes,
                                                   const std::function<void(std::byte*)>& decode) {
  const std::shared_ptr<Chunk> chunk = find_or_add(key, bytes);
  const std::lock_guard lock(chunk->decoding);
  if (!chunk->decoded) decode(chunk->buffer.data());
  chunk->decoded = true;
  return {chunk, chunk->buffer.data()};
}

std::shared_ptr<ChunkCache::Chunk> ChunkCache::find_or_add(const Key& key, Index bytes) {
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(key); place != places_.end()) {
    chunks_.splice(chunks_.end(), chunks_, place->second);
    return chunks_.back();
  }

  auto chunk = std::make_shared<Chunk>();
  chunk->key = key;
  for (auto old = chunks_.begin(); old != chunks_.end() && used_ + bytes > capacity_;) {
    if (old->use_count() > 1) {
      ++old;
      continue;
    }
    used_ -= (*old)->buffer.size() + bookkeeping_bytes;
    // Freeing and allocating on different threads would leave holes in each one's heap.
    if ((*old)->buffer.size() == bytes) chunk->buffer = std::move((*old)->buffer);
    places_.erase((*old)->key);
    old = chunks_.erase(old);
  }
  if (chunk->buffer.size() == 0) chunk->buffer = Buffer(bytes);
  if (capacity_ > 0) {
    used_ += bytes + bookkeeping_bytes;
    places_[key] = chunks_.insert(chunks_.end(), chunk);
  }
  return chunk;
}

}  // namespace ndc
