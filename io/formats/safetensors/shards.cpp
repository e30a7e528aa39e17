#include "io/formats/safetensors/shards.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/base/error.h"
#include "engine/storage/text_source.h"
#include "io/store/byte_stream.h"
#include "io/store/paths.h"

namespace ndc::io::safetensors {
namespace {

/// The file that has each tensor.
using WeightMap = std::map<std::string, std::string>;

struct ShardIndex {
  WeightMap files;
  nlohmann::json metadata = nlohmann::json::object();
};

ShardIndex read_index(const File& index) {
  constexpr Index longest_index = 100'000'000;
  if (index.size() > longest_index)
    throw Error("{} is past the limit of {}", index.name(), byte_size_text(longest_index));
  ShardIndex found;
  try {
    const auto is_shallow = [](int depth, auto /*event*/, auto& /*value*/) {
      if (depth > 16) throw Error("it nests too deeply");
      return true;
    };
    nlohmann::json document = nlohmann::json::parse(index.bytes_at(0, index.size()), is_shallow);
    document.at("weight_map").get_to(found.files);
    if (document["metadata"].is_object()) found.metadata = document["metadata"];
  } catch (const std::exception& failure) {
    throw Error("cannot read {} as an index of shards: {}", index.name(), failure.what());
  }
  for (const auto& [tensor, file] : found.files) {
    if (file.starts_with('/') || ("/" + file + "/").find("/../") != std::string::npos)
      throw Error("{} names the shard '{}', which is outside its folder", index.name(), file);
  }
  return found;
}

std::vector<Header> split_into_shards(const Header& checkpoint, Index shard_bytes) {
  std::vector<Header> shards{{{}, checkpoint.metadata}};
  Index bytes = 0;
  for (const Tensor& tensor : checkpoint.tensors) {
    if (!shards.back().tensors.empty() && tensor.size > shard_bytes - bytes) {
      shards.push_back({{}, checkpoint.metadata});
      bytes = 0;
    }
    shards.back().tensors.push_back(tensor);
    bytes += tensor.size;
  }
  return shards;
}

}  // namespace

Header read_shards(const File& index) {
  if (index.is_remote())
    throw Error("{} names other files, which a remote file may not", index.name())
        .hint("load each shard by its own URL");
  WeightMap files = read_index(index).files;
  std::map<std::string, std::set<std::string>> wanted;
  for (const auto& [tensor, file] : files) wanted[file].insert(tensor);
  Header checkpoint;
  for (auto& [file, names] : wanted) {
    // A link to the index is not followed, as in a cache whose files all link to blobs.
    Header shard = Header::read(File::open_for_reading(before_last_name(index.name()) + file));
    checkpoint.metadata.merge(shard.metadata);
    for (Tensor& tensor : shard.tensors) {
      // Loaders also take a tensor that the index leaves out, and a save must not drop it.
      if (names.erase(tensor.name) > 0 || files.emplace(tensor.name, file).second)
        checkpoint.tensors.push_back(std::move(tensor));
    }
    if (!names.empty())
      throw Error("{} says that {} has '{}', but it has not", index.name(), file, *names.begin());
  }
  return checkpoint;
}

void commit_shards(const Header& checkpoint, Index shard_bytes, Replacement& index) {
  const std::string folder = before_last_name(index.draft()->name());
  std::string stem = last_name(index.draft()->name());
  stem.resize(stem.size() - index_ending.size());
  ShardIndex old;
  try {
    if (index.original()) old = read_index(*index.original());
  } catch (const Error&) {
    // A damaged index, which is being replaced whole, has no shards to keep.
  }
  std::set<std::string> old_files;
  for (const auto& entry : old.files) old_files.insert(entry.second);

  std::vector<Header> shards = split_into_shards(checkpoint, shard_bytes);
  const auto name_of_shard = [&](const std::string& start, std::size_t number) {
    return formatted("{}-{:05}-of-{:05}.safetensors", start, number + 1, shards.size());
  };
  std::string start = stem;
  for (std::size_t number = 0; number < shards.size();) {
    const bool is_taken = file_exists(folder + name_of_shard(start, number));
    if (is_taken) start += '+';
    number = is_taken ? 0 : number + 1;
  }
  nlohmann::json files = nlohmann::json::object();
  Index total = 0;
  Index parameters = 0;
  Strings written;
  try {
    for (std::size_t number = 0; number < shards.size(); ++number) {
      const std::string name = name_of_shard(start, number);
      Replacement shard(folder + name);
      shards[number].write(*shard.draft());
      // The old shards are about to go, so the new ones must have reached the disk.
      if (!old_files.empty()) shard.draft()->sync();
      shard.commit();
      written.push_back(folder + name);
      old_files.erase(name);
      for (const Tensor& tensor : shards[number].tensors) {
        files[tensor.name] = name;
        total += tensor.size;
        parameters += element_count(tensor.shape);
      }
    }
    old.metadata["total_size"] = total;
    if (old.metadata.contains("total_parameters")) old.metadata["total_parameters"] = parameters;
    const nlohmann::json text{{"metadata", old.metadata}, {"weight_map", files}};
    writing_to(index.draft(), 0)(text.dump(2) + "\n");
    index.commit();
  } catch (...) {
    for (std::error_code ignored; const std::string& path : written)
      std::filesystem::remove(path, ignored);
    throw;
  }
  // A shard of another name may belong to another index too.
  for (std::error_code ignored; const std::string& file : old_files) {
    const bool is_own = file.starts_with(stem) &&
                        trimmed(file.substr(stem.size()), "+-0123456789").starts_with("of-");
    if (is_own) std::filesystem::remove(folder + file, ignored);
  }
}

}  // namespace ndc::io::safetensors
