#include "io/formats/zarr/array_writer.h"

#include "engine/storage/buffer.h"
#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/text.h"
#include "io/codecs/chunk_sink.h"
#include "io/codecs/filters.h"
#include "io/codecs/recode.h"
#include "io/codecs/records.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/saving/fill_values.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/zarr/codecs.h"
#include "io/formats/zarr/records.h"
#include "io/store/folder_draft.h"

namespace ndc::io::zarr {
namespace {

/// In version 2's terms. A copy of a Zarr array keeps its own, and any other gets zstd.
Json compressor_for(const Encoding& encoding, const StoreOptions& options, int version) {
  std::optional<Compression> asked = options.compression;
  if (!asked && encoding.is_compression_requested)
    asked = encoding.compression.value_or(Compression{"none"});
  if (!asked && !encoding.zarr_compressor.empty()) {
    Json own = Json::parse(encoding.zarr_compressor);
    if (own.is_object()) own.erase("typesize");
    if (own.is_null() || version == 2 || !in_version_3_terms(own, 1).is_null()) return own;
  }
  const Compression compression = asked.value_or(parse_compression("zstd"));
  if (compression.codec == "lzf") throw Error("Zarr cannot be compressed with lzf");
  return compression.codec == "none"
             ? Json()
             : Json{{"id", compression.codec}, {"level", compression.level}};
}

/// The shapes of a chunk and of a shard, which is empty if there are none.
std::pair<Shape, Shape> grid_for(const Item& item, Index itemsize, const StoreOptions& options,
                                 int version) {
  const Shape shape = item.shape();
  const Encoding own = encoding_in(item.metadata);
  const auto suits = [&](const Shape& lengths) {
    return !shape.empty() && lengths.size() == shape.size();
  };
  const bool keeps_own =
      !suits(options.chunks) && !suits(options.shards) && own.shape == shape && suits(own.chunk);
  if (keeps_own) return {own.chunk, version == 3 && suits(own.shard) ? own.shard : Shape()};
  const Shape shard = suits(options.shards) ? options.shards : Shape();
  const bool grows = options.append && !item.is_fixed && !shape.empty();
  Shape chunk = suits(options.chunks) ? options.chunks
                                      : sensible_chunk(shard.empty() ? shape : shard, itemsize,
                                                       grows && shard.empty() ? Axes{0} : Axes());
  for (std::size_t axis = 0; axis < shard.size(); ++axis) {
    while (!suits(options.chunks) && shard[axis] % chunk[axis] != 0) --chunk[axis];
    if (shard[axis] % chunk[axis] != 0)
      throw Error("shards of {} do not hold whole chunks of {}", shard, chunk);
  }
  return {chunk, shard};
}

Json extension(const std::string& name, Json settings) {
  return {{"name", name}, {"configuration", std::move(settings)}};
}

void describe_in_version_3(Node& node, DType dtype, const Shape& chunk, const Shape& shard,
                           const Json& compressor) {
  const Json bytes = extension("bytes", {{"endian", "little"}});
  Json codecs = Json::array({is_text(dtype) ? extension("vlen-utf8", Json::object()) : bytes});
  if (!compressor.is_null())
    codecs.push_back(in_version_3_terms(compressor, is_text(dtype) ? 1 : itemsize(dtype)));
  if (!shard.empty()) {
    codecs = Json::array({extension(
        "sharding_indexed", {{"chunk_shape", chunk},
                             {"codecs", codecs},
                             {"index_codecs", Json::array({bytes, Json{{"name", "crc32c"}}})},
                             {"index_location", "end"}})});
  }
  node.document.update(
      {{"node_type", "array"},
       {"data_type", data_type_for(dtype)},
       {"codecs", codecs},
       {"chunk_grid", extension("regular", {{"chunk_shape", shard.empty() ? chunk : shard}})},
       {"chunk_key_encoding", extension("default", {{"separator", "/"}})}});
  if (Json& attributes = node.attributes;
      kind_of(dtype) == DTypeKind::real && attributes.contains("_FillValue")) {
    const Json& fill = node.document["fill_value"];
    const double number = fill.is_number() ? fill.get<double>()
                                           : whole_text_as<double>(fill.get<std::string>()).value();
    attributes["_FillValue"] =
        as_base64(number_as_bytes(std::bit_cast<std::uint64_t>(number), 8, false));
  }
}

/// Stores encoded chunks, each in a file or together in shards. Thread-safe.
class ObjectWriter {
 public:
  ObjectWriter(ArraySpec spec, Index first_row, PlaceForKey place_for, std::string address)
      : spec_(std::move(spec)),
        first_row_(first_row),
        place_for_(std::move(place_for)),
        address_(std::move(address)) {}

  void store(Shape origin, Bytes stored) {
    if (!origin.empty()) origin[0] += first_row_;
    const std::string key = spec_.key_at(origin);
    if (spec_.shard.empty()) return write_file(place_for_(key), address_, stored);
    std::unique_lock lock(mutex_);
    if (!shards_.contains(key)) shards_[key] = start_shard(key, origin);
    Shard& shard = shards_[key];
    const Index offset = std::exchange(shard.end, shard.end + std::ssize(stored));
    shard.index.replace(
        16 * spec_.entry_at(origin), 16,
        number_as_bytes(offset, 8, false) + number_as_bytes(stored.size(), 8, false));
    const FilePtr file = create_file(shard.place, address_);
    if (--shard.missing == 0) {
      std::vector<std::byte> index(spec_.index_bytes());
      spec_.has_index_checksum ? void(append_crc32c(bytes_of(shard.index), index, {}))
                               : void(std::ranges::copy(bytes_of(shard.index), index.begin()));
      file->write_at(spec_.is_index_first ? 0 : shard.end, index);
      shards_.erase(key);
    }
    lock.unlock();
    file->write_at(offset, stored);
    file->flush();
  }

 private:
  struct Shard {
    std::string place;
    std::string index;
    Index end = 0;
    Index missing = 1;
  };

  Shard start_shard(const std::string& key, const Shape& origin) const {
    require_memory_for("the index of a shard", 2 * spec_.index_bytes());
    Shard shard{place_for_(key), std::string(spec_.index_bytes() / 16 * 16, '\xff'),
                spec_.is_index_first ? spec_.index_bytes() : 0};
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      const Index start = origin[axis] / spec_.shard[axis] * spec_.shard[axis];
      shard.missing *=
          ceil_div(std::min(spec_.shard[axis], spec_.shape[axis] - start), spec_.chunk[axis]);
    }
    return shard;
  }

  ArraySpec spec_;
  Index first_row_;
  PlaceForKey place_for_;
  std::string address_;
  std::mutex mutex_;
  std::map<std::string, Shard> shards_;
};

/// The chunk at `origin`, before it is compressed.
std::string string_chunk(const Source& text, const Shape& origin, const Shape& chunk) {
  const Shape& shape = text.type().shape;
  std::string bytes = number_as_bytes(element_count(chunk), 4, false);
  const Shape rows = shape.empty() ? Shape() : without_last(chunk);
  const Index width = shape.empty() ? 1 : chunk.back();
  const Strides strides = c_strides(shape, 1);
  Shape row(rows.size());
  do {
    Index first = shape.empty() ? 0 : origin.back();
    Index count = shape.empty() ? 1 : std::min(width, shape.back() - first);
    for (std::size_t axis = 0; axis < row.size(); ++axis) {
      first += (origin[axis] + row[axis]) * strides[axis];
      if (origin[axis] + row[axis] >= shape[axis]) count = 0;
    }
    for (const std::string& string : read_strings_to_store(text, first, count)) {
      if (!is_utf8(string))
        throw Error("{} holds text that is not UTF-8, as Zarr needs", text.describe());
      bytes += number_as_bytes(string.size(), 4, false) + string;
    }
    bytes.append(4 * (width - count), '\0');
  } while (advance(row, rows));
  return bytes;
}

bool is_table(const Item& item) { return item.records && table_in(*item.records); }

/// The metadata of an array of such elements. For a table, the dtype is any that is not text.
Node node_with(const Item& item, DType dtype, Index element_bytes, int version,
               const StoreOptions& options, const std::string& address) {
  const Json compressor = compressor_for(encoding_in(item.metadata), options, version);
  const auto [chunk, shard] = grid_for(item, element_bytes, options, version);
  const Strings names = dimension_names_in(item.structure);
  Node node{version,
            true,
            {{"zarr_format", version}, {"shape", item.shape()}},
            attributes_as_json(item.metadata)};
  // JSON has no float32, and the dtype of these decides that of the values. NCZarr notes it so,
  // which xarray hides only in version 2.
  for (const char* name : {"scale_factor", "add_offset"}) {
    if (const auto number = find_attribute(item.metadata, name);
        version == 2 && number && kind_name(*number) == "float32" && node.attributes.contains(name))
      node.attributes["_nczarr_attr"]["types"][name] = "<f4";
  }
  std::string fill = fill_for(item, false);
  // The attribute decides what is missing, and may have another dtype than the array.
  const Json& given = field(node.attributes, "_FillValue");
  const bool marks_gaps =
      (is_integer(dtype) || kind_of(dtype) == DTypeKind::real) && float_in(given);
  if (marks_gaps) fill = number_fill(given, dtype);
  if (!marks_gaps) node.attributes.erase("_FillValue");
  node.document["fill_value"] = fill_as_json(dtype, fill);
  if (version == 3) {
    describe_in_version_3(node, dtype, chunk, shard, compressor);
    for (const std::string& name : names)
      node.document["dimension_names"].push_back(name.empty() ? Json() : Json(name));
    return node;
  }
  if (!shard.empty()) throw Error("cannot save {}: version 2 of Zarr has no shards", address);
  node.document.update(
      {{"chunks", chunk},
       {"order", "C"},
       {"compressor", compressor},
       {"dtype", dtype_in_version_2(dtype)},
       {"filters", is_text(dtype) ? Json::array({Json{{"id", "vlen-utf8"}}}) : Json()}});
  if (names.empty() && !item.shape().empty()) return node;
  node.attributes["_ARRAY_DIMENSIONS"] = names;
  // Here xarray takes any fill value for a missing one.
  const ElementEncodingPtr elements = element_encoding_in(item.metadata);
  const bool is_default = is_ordinary_real(dtype) && elements && elements->encode &&
                          fill == number_bytes(default_fill(dtype), dtype);
  if (node.attributes.erase("_FillValue") == 0 && !is_default)
    node.document["fill_value"] = nullptr;
  return node;
}

}  // namespace

Item as_stored(Item item, const std::string& address) {
  if (is_table(item)) {
    if (encoding_type(item.metadata) == "rec-array") return item;
    throw Error("cannot save {}: ndc writes tables to Zarr only for AnnData", address)
        .hint("save dict(t), for an array from each column");
  }
  if (const auto encoding = element_encoding_in(item.metadata);
      encoding && (item.records || !netcdf_stores(*encoding)))
    item.metadata = without_element_encoding(std::move(item.metadata));
  const DType dtype = item.numbers ? item.numbers->type.dtype : DType::text;
  if (is_time(dtype) && (item.structure || has_cf_calendar(dtype)))
    item = as_cf_times(std::move(item), address);
  return encoded(with_fill_applied(std::move(item), address));
}

Node node_for(const Item& item, int version, const StoreOptions& options,
              const std::string& address) {
  constexpr Index typical_string_bytes = 32;
  const DType dtype = item.numbers ? item.numbers->type.dtype : DType::text;
  if (!is_table(item))
    return node_with(item, dtype, is_text(dtype) ? typical_string_bytes : itemsize(dtype), version,
                     options, address);
  const Element record = record_for(*item.records, address);
  Node node = node_with(item, DType::uint8, record.size, version, options, address);
  describe_record(record, node);
  return node;
}

bool is_writable(const ArraySpec& spec) {
  return (spec.holds_strings() || (spec.element.is_plain() && !spec.element.big_endian)) &&
         spec.codecs.can_encode() && std::ranges::is_sorted(spec.order) &&
         std::ranges::is_sorted(spec.shard_order) && !spec.is_index_big_endian;
}

void write_objects(const ArraySpec& spec, const Item& item, Index first_row,
                   const PlaceForKey& place_for, const std::string& address, PendingFills& fills) {
  const Shape shape = item.shape();
  if (element_count(shape) == 0) return;
  const auto writer = std::make_shared<ObjectWriter>(spec, first_row, place_for, address);
  if (item.numbers) {
    return fills.add(*item.numbers, std::make_unique<ChunkSink>(
                                        shape, ArrayType{spec.element.dtype, spec.chunk}, spec.fill,
                                        spec.codecs, [writer](const Shape& origin, Bytes stored) {
                                          writer->store(origin, stored);
                                        }));
  }
  const auto store = [&](const Shape& origin, const std::string& bytes) {
    ScratchFrame frame;
    writer->store(origin, spec.codecs.encode(bytes_of(bytes), frame));
  };
  if (is_table(item))
    return for_each_record_chunk(*item.records, spec.element, spec.chunk[0],
                                 [&](Index row, const std::string& bytes) { store({row}, bytes); });
  for_each_chunk_part(whole_region(shape), spec.chunk, [&](const ChunkPart& part) {
    store(part.origin, string_chunk(*text_in(*item.records), part.origin, spec.chunk));
  });
}

}  // namespace ndc::io::zarr
