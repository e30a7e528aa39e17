#pragma once

#include <optional>
#include "io/codecs/codec_pipeline.h"
#include "io/formats/hdf5/dataset.h"

namespace ndc::io::hdf5 {

/// The filters of a dataset, in the order in which they were applied. The Lock must be held.
class FilterPipeline {
 public:
  explicit FilterPipeline(const Dataset& dataset);

  std::vector<std::string> names() const;

  /// Throws, naming the filter, if neither ndc nor the library nor a plugin has one of them.
  void require_filters() const;

  bool has(int filter) const;

  /// How ndc would compress a copy. gzip stands in for the codecs that it cannot write.
  std::optional<Compression> compression() const;

  /// Whether the library could write new chunks that read back exactly.
  bool is_losslessly_writable() const;

  /// The same steps as ndc's codecs, which run on all threads at once. Nothing unless they are at
  /// most a shuffle and then one such codec.
  std::optional<CodecPipeline> codecs() const;

 private:
  struct Step {
    int id;
    std::string name;
    std::vector<unsigned> parameters;
    const Codec* codec;  ///< Null for a filter that is left to the library.
  };

  std::string address_;
  std::vector<Step> steps_;

  /// If not, chunks at the edges skip the filters without saying so in their masks.
  bool filters_edges_ = true;
};

}  // namespace ndc::io::hdf5
