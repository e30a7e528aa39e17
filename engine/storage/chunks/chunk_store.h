#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/base/message.h"
#include "engine/storage/source.h"

namespace ndc {

/// A sink that encodes whole chunks and stores them. Other processes can share the encoding.
class ChunkStore : public Sink {
 public:
  /// Takes a chunk as it is to be stored. Thread-safe.
  using Store = std::function<void(const Shape& origin, std::span<const std::byte> stored)>;

  /// Makes a sink from what serialize() has written. It encodes alike, but has its own Store.
  using Deserialize = std::unique_ptr<ChunkStore> (*)(Message& message, Store store);

  virtual void serialize(Message& message) const = 0;

  /// Of the whole array.
  virtual const Shape& shape() const = 0;
  virtual const Store& store() const = 0;

  ChunkStore* chunk_store() final { return this; }
};

}  // namespace ndc
