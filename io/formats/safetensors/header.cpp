#include "io/formats/safetensors/header.h"

#include <map>
#include <nlohmann/json.hpp>

#include "engine/base/error.h"
#include "io/formats/safetensors/tensors.h"

namespace ndc::io::safetensors {
namespace {

using Json = nlohmann::json;

constexpr Index length_bytes = 8;
constexpr Index longest_header = 100'000'000;  // The format's own limit.
constexpr std::string_view metadata_key = "__metadata__";

Index count_from(const Json& number) {
  if (!number.is_number_unsigned() || number.get<Index>() < 0)
    throw Error("a length or an offset is not a whole number");
  return number.get<Index>();
}

Header parse(const std::string& text) {
  // With a callback, the parser searches an object whenever one of its members ends. So each entry
  // is taken out as it comes.
  std::map<std::string, Json> entries;
  std::string key;
  const auto take_entry = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > 3) throw Error("it nests too deeply");
    if (depth == 1 && event == Json::parse_event_t::key) key = value;
    if (depth != 1 || event != Json::parse_event_t::object_end) return true;
    entries[key] = std::move(value);
    return false;
  };
  const Json rest = Json::parse(text, take_entry);
  for (const auto& [name, entry] : rest.items()) entries[name] = entry;
  Header header;
  for (const auto& [name, entry] : entries) {
    if (name == metadata_key) {
      if (!entry.is_null()) entry.get_to(header.metadata);
      continue;
    }
    Tensor& tensor = header.tensors.emplace_back(Tensor{name, entry.at("dtype"), {}});
    for (const Json& length : entry.at("shape")) tensor.shape.push_back(count_from(length));
    tensor.offset = count_from(entry.at("data_offsets").at(0));
    tensor.size = count_from(entry.at("data_offsets").at(1)) - tensor.offset;
    if (tensor.size < 0) throw Error("'{}' ends before it begins", name);
  }
  return header;
}

}  // namespace

Header Header::read(const FilePtr& opened) {
  const File& file = *opened;
  Index length = 0;
  file.read_at(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length < 0 || length > longest_header) {
    throw Error("{} has a header past the limit of {}", file.name(),
                byte_size_text(longest_header));
  }
  const Index data_bytes = file.size() - length_bytes - length;
  if (data_bytes < 0) throw Error("{} is truncated: it ends within its header", file.name());
  Header header;
  try {
    header = parse(file.bytes_at(length_bytes, length));
  } catch (const std::exception& failure) {
    throw Error("cannot read {}: its header is damaged: {}", file.name(), failure.what());
  }
  for (Tensor& tensor : header.tensors) {
    if (tensor.offset + tensor.size > data_bytes)
      throw Error("{} is truncated: it ends before the end of '{}'", file.name(), tensor.name);
    tensor.offset += length_bytes + length;
    tensor.file = opened;
  }
  return header;
}

void Header::write(const File& empty) const {
  // The widest first, so that all are aligned.
  std::vector<Tensor> ordered = tensors;
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const Tensor& tensor) { return bits_of_code(tensor.dtype); });
  Json all = Json::object();
  if (!metadata.empty()) all[std::string(metadata_key)] = metadata;
  Index end = 0;
  for (const Tensor& tensor : ordered) {
    all[tensor.name] = {{"dtype", tensor.dtype},
                        {"shape", tensor.shape},
                        {"data_offsets", {end, end + tensor.size}}};
    end += tensor.size;
  }
  std::string text = all.dump(-1, ' ', false, Json::error_handler_t::replace);
  const Index length = round_up(std::ssize(text), length_bytes);
  text.resize(length, ' ');
  text.insert(0, reinterpret_cast<const char*>(&length), length_bytes);
  empty.write_at(0, std::as_bytes(std::span(text)));
  end = std::ssize(text);
  for (const Tensor& tensor : ordered)
    empty.copy_from(*tensor.file, tensor.offset, std::exchange(end, end + tensor.size),
                    tensor.size);
}

}  // namespace ndc::io::safetensors
