#pragma once

#include "engine/base/message.h"
#include "engine/storage/groups/encoding.h"
#include "io/formats/hdf5/dataset.h"
#include "io/formats/hdf5/filters.h"

namespace ndc::hdf5 {

/// The filters of a dataset, in the order in which they were applied. The Lock must be held, except
/// for decode() and encode().
class Pipeline {
 public:
  explicit Pipeline(const Dataset& dataset);

  /// For another process, to encode with. It must be ours.
  void put_in(Message& message) const;
  explicit Pipeline(Message& message);

  std::vector<std::string> names() const;

  /// Throws, naming it, if one is neither ndc's nor the library's nor a plugin's.
  void require_filters() const;

  bool has(int filter) const;

  /// How ndc would compress a copy. gzip stands in for the codecs that it cannot write.
  std::optional<Compression> compression() const;

  /// Whether the library could write new chunks that read back exactly.
  bool is_losslessly_writable() const;

  /// Whether decode() can stand in for the library: at most a shuffle, and then one of ndc's
  /// codecs.
  bool is_ours() const { return is_ours_; }

  /// False unless the data decodes to exactly the size of `out`. `skipped` is the chunk's filter
  /// mask.
  bool decode(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const;

  /// The chunk as it is to be stored. A filter that would make it larger is skipped.
  Bytes encode(Bytes chunk, std::uint32_t& skipped, ScratchFrame& frame) const;

 private:
  struct Step {
    int id;
    std::string name;
    std::vector<unsigned> parameters;
    const Filter* own;
  };

  std::string address_;
  std::vector<Step> steps_;
  bool is_ours_ = true;
};

}  // namespace ndc::hdf5
