#include "io/formats/hdf5/filter_pipeline.h"

#include <algorithm>
#include <array>

#include "io/codecs/codec.h"
#include "io/formats/hdf5/filters.h"

namespace ndc::io::hdf5 {

FilterPipeline::FilterPipeline(const Dataset& dataset) : address_(dataset.address) {
  constexpr std::size_t most_parameters = 32;
  const std::string action = "read " + address_;
  const int count = check(H5Pget_nfilters(dataset.creation()), action);
  unsigned options = 0;
  if (count > 0) check(H5Pget_chunk_opts(dataset.creation(), &options), action);
  filters_edges_ = options == 0;
  for (int index = 0; index < count; ++index) {
    std::array<char, 64> name{};
    std::vector<unsigned> parameters(most_parameters);
    std::size_t given = parameters.size();
    const H5Z_filter_t id =
        check(H5Pget_filter2(dataset.creation(), index, nullptr, &given, parameters.data(),
                             name.size() - 1, name.data(), nullptr),
              action);
    parameters.resize(std::min(given, most_parameters));
    const Codec* codec = codec_of_filter(id);
    steps_.push_back(
        {id, codec != nullptr ? codec->name : name.data(), std::move(parameters), codec});
  }
}

std::vector<std::string> FilterPipeline::names() const {
  std::vector<std::string> all;
  all.reserve(steps_.size());
  for (const Step& step : steps_)
    all.push_back(step.name.empty() ? formatted("filter {}", step.id) : step.name);
  return all;
}

void FilterPipeline::require_filters() const {
  for (const Step& step : steps_) {
    if (step.codec != nullptr || H5Zfilter_avail(step.id) > 0) continue;
    throw Error("{} needs the HDF5 filter {} ({}), which is not installed", address_, step.id,
                step.name.empty() ? "unnamed" : step.name)
        .hint("point HDF5_PLUGIN_PATH at a plugin for it");
  }
}

bool FilterPipeline::has(int filter) const {
  return std::ranges::count(steps_, filter, &Step::id) > 0;
}

std::optional<Compression> FilterPipeline::compression() const {
  std::optional<Compression> found;
  for (const Step& step : steps_) {
    if (step.id == H5Z_FILTER_SHUFFLE || step.id == H5Z_FILTER_FLETCHER32) continue;
    found = parse_compression(step.id == zstd_filter  ? "zstd"
                              : step.id == lzf_filter ? "lzf"
                                                      : "gzip");
    if (step.id == H5Z_FILTER_SZIP && step.parameters.size() > 1)
      found = {"szip", static_cast<int>(step.parameters[1])};
    const unsigned highest = step.id == H5Z_FILTER_DEFLATE ? 9 : step.id == zstd_filter ? 22 : 0;
    if (highest > 0 && !step.parameters.empty() && step.parameters[0] <= highest)
      found->level = static_cast<int>(step.parameters[0]);
  }
  return found;
}

bool FilterPipeline::is_losslessly_writable() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step& step) {
    unsigned abilities = 0;
    const bool is_lossless =
        step.codec != nullptr || step.id == H5Z_FILTER_FLETCHER32 || step.id == H5Z_FILTER_SZIP;
    return is_lossless && H5Zfilter_avail(step.id) > 0 &&
           H5Zget_filter_info(step.id, &abilities) >= 0 &&
           (abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED) != 0;
  });
}

std::optional<CodecPipeline> FilterPipeline::codecs() const {
  if (!filters_edges_) return std::nullopt;
  std::vector<CodecPipeline::Step> steps;
  for (const Step& step : steps_) {
    const bool is_last = &step == &steps_.back();
    if (step.codec == nullptr || !(is_last || step.id == H5Z_FILTER_SHUFFLE)) return std::nullopt;
    steps.push_back({step.codec, step.parameters});
  }
  return CodecPipeline(std::move(steps));
}

}  // namespace ndc::io::hdf5
