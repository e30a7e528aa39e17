#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "engine/storage/buffer.h"
#include "engine/storage/source.h"

namespace ndc::exec {

/// Gathers tiles into larger boxes on their way to a file. A system takes several times as long
/// over short writes that lie far apart, as the tiles of a transpose would make.
class BandSink final : public Sink {
 public:
  /// Tiles must begin in the order of their bands, which is C order, and none may lie in two.
  BandSink(Sink& inner, ArrayType type, Shape band);

  static Index memory_for(const ArrayType& type, const Shape& band);

  /// Waits while all the memory is taken by earlier bands.
  void write(const Region& region, const std::byte* data) override;

  /// Ends all waiting. To be called if a tile will never come.
  void abandon();

 private:
  struct Slot {
    Buffer elements;
    Index band = 0;
    Index filled = 0;
  };

  void pass_on(const Region& band, const std::byte* data);

  Sink& inner_;
  ArrayType type_;
  Shape band_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable freed_;
  bool is_abandoned_ = false;
};

}  // namespace ndc::exec
