#include "io/formats/hdf5/pipeline.h"

#include <algorithm>
#include <array>

#include "io/options.h"

namespace ndc::hdf5 {

Pipeline::Pipeline(const Dataset& dataset) : address_(dataset.address) {
  constexpr std::size_t most_parameters = 32;
  const std::string action = "read " + address_;
  const int count = check(H5Pget_nfilters(dataset.creation), action);
  unsigned options = 0;
  if (count > 0) check(H5Pget_chunk_opts(dataset.creation, &options), action);
  is_ours_ = options == 0;  // Otherwise edge chunks skip filters without saying so.
  for (int index = 0; index < count; ++index) {
    std::array<char, 64> name{};
    std::vector<unsigned> parameters(most_parameters);
    std::size_t given = parameters.size();
    const H5Z_filter_t id =
        check(H5Pget_filter2(dataset.creation, index, nullptr, &given, parameters.data(),
                             name.size() - 1, name.data(), nullptr),
              action);
    parameters.resize(std::min(given, most_parameters));
    const Filter* own = find_filter(id);
    is_ours_ = is_ours_ && own != nullptr && (index == 0 || steps_.back().id == H5Z_FILTER_SHUFFLE);
    steps_.push_back({id, own != nullptr ? own->name : name.data(), std::move(parameters), own});
  }
}

void Pipeline::put_in(Message& message) const {
  message.put(steps_.size());
  for (const Step& step : steps_) message.put(step.id).put_list(step.parameters);
}

Pipeline::Pipeline(Message& message) {
  for (auto left = message.take<std::size_t>(); left > 0; --left) {
    const int id = message.take<int>();
    const Filter* const own = find_filter(id);
    steps_.push_back({id, own->name, message.take_list<unsigned>(), own});
  }
}

std::vector<std::string> Pipeline::names() const {
  std::vector<std::string> all;
  for (const Step& step : steps_)
    all.push_back(step.name.empty() ? formatted("filter {}", step.id) : step.name);
  return all;
}

void Pipeline::require_filters() const {
  for (const Step& step : steps_) {
    if (step.own != nullptr || H5Zfilter_avail(step.id) > 0) continue;
    throw Error("{} needs the HDF5 filter {} ({}), which is not installed", address_, step.id,
                step.name.empty() ? "unnamed" : step.name)
        .hint("point HDF5_PLUGIN_PATH at a plugin for it");
  }
}

bool Pipeline::has(int filter) const { return std::ranges::count(steps_, filter, &Step::id) > 0; }

std::optional<Compression> Pipeline::compression() const {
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

bool Pipeline::is_losslessly_writable() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step& step) {
    unsigned abilities = 0;
    const bool is_lossless =
        step.own != nullptr || step.id == H5Z_FILTER_FLETCHER32 || step.id == H5Z_FILTER_SZIP;
    return is_lossless && H5Zfilter_avail(step.id) > 0 &&
           H5Zget_filter_info(step.id, &abilities) >= 0 &&
           (abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED) != 0;
  });
}

bool Pipeline::decode(Bytes data, std::uint32_t skipped, std::span<std::byte> out) const {
  std::vector<const Step*> steps;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    if ((skipped >> index & 1) == 0) steps.push_back(&steps_[index]);
  }
  if (steps.empty() && data.size() == out.size()) std::copy(data.begin(), data.end(), out.begin());
  ScratchFrame frame;
  for (const Step* const& step : steps) {
    const std::span result(&step == &steps.back() ? out.data() : frame.take(std::ssize(out)),
                           out.size());
    if (step->own->decode(data, result, step->parameters) != out.size()) return false;
    data = result;
  }
  return data.size() == out.size();
}

Bytes Pipeline::encode(Bytes chunk, std::uint32_t& skipped, ScratchFrame& frame) const {
  skipped = 0;
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const std::span room(frame.take(std::ssize(chunk)), chunk.size());
    const std::size_t size = steps_[index].own->encode(chunk, room, steps_[index].parameters);
    if (size > 0) chunk = room.first(size);
    if (size == 0) skipped |= 1U << index;
  }
  return chunk;
}

}  // namespace ndc::hdf5
