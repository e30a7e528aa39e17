#include "io/formats/zarr/array_reader.h"

#include <chrono>
#include <cstring>

#include "engine/base/lru_cache.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/chunks/chunk_cache.h"
#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/chunks/chunked_source.h"
#include "engine/storage/runs.h"
#include "engine/storage/text.h"
#include "io/codecs/filters.h"

namespace ndc::io::zarr {
namespace {

struct Shard {
  FilePtr file;  ///< Null if it was never written.
  std::string index;
};

/// Fetches the stored bytes of chunks. Thread-safe.
class StoredChunks {
 public:
  StoredChunks(ObjectStorePtr store, std::string path, const Node& node, ArraySpec its_spec,
               std::string its_address)
      : spec(std::move(its_spec)),
        address(std::move(its_address)),
        store_(std::move(store)),
        path_(std::move(path)),
        document_key_(join_member_paths(path_, node.file_name())),
        stamp_(node.stamp) {}

  /// Nothing for a chunk that was never written.
  std::optional<Bytes> fetch(const Shape& origin, Index most, ScratchFrame& frame) const {
    std::optional<Bytes> bytes;
    run_then(
        [&] {
          bytes = spec.shard.empty() ? store_->read(key_at(origin), most, frame)
                                     : from_shard(origin, most, frame);
        },
        [&] { require_same_array(); });
    return bytes;
  }

  bool is_remote() const { return store_->is_remote(); }

  Error damaged(const Shape& origin) const {
    return Error("{} is damaged: {} does not decode", store_->name_of(key_at(origin)),
                 spec.shard.empty() ? "the chunk" : formatted("its chunk at {}", origin));
  }

  /// Where the chunk at a position in its stored order lies in the array.
  Shape origin_of(const Shape& stored) const {
    Shape origin(spec.shape.size());
    for (std::size_t axis = 0; axis < origin.size(); ++axis)
      origin[spec.order[axis]] = stored[axis];
    return origin;
  }

  const ArraySpec spec;
  const std::string address;
  const Index number = ChunkCache::number_for_array();

 private:
  std::string key_at(const Shape& origin) const {
    return join_member_paths(path_, spec.key_at(origin));
  }

  Shard open_shard(const std::string& key) const {
    const FilePtr file = store_->open(key);
    if (!file) return {};
    const Index size = spec.index_bytes();
    if (file->size() < size)
      throw Error("{} is truncated: it lacks the index of its chunks", file->name());
    require_memory_for("the index of a shard", 2 * size);
    std::string index = file->bytes_at(spec.is_index_first ? 0 : file->size() - size, size);
    if (std::vector<std::byte> checked(size);
        spec.has_index_checksum && check_crc32c(bytes_of(index), checked, {}) == 0)
      throw Error("{} is damaged: its index does not match its checksum", file->name());
    return {file, std::move(index)};
  }

  std::optional<Bytes> from_shard(const Shape& origin, Index most, ScratchFrame& frame) const {
    static LruCache<std::pair<Index, std::string>, std::shared_ptr<const Shard>> shards(32);
    const std::string key = key_at(origin);
    const auto shard =
        shards.get({number, key}, [&] { return std::make_shared<const Shard>(open_shard(key)); });
    if (!shard->file) return std::nullopt;
    const auto part = [&](Index which) {
      return static_cast<Index>(number_in(
          std::string_view(shard->index).substr(16 * spec.entry_at(origin) + 8 * which, 8),
          spec.is_index_big_endian));
    };
    const Index offset = part(0);
    const Index size = part(1);
    if (offset == -1 && size == -1) return std::nullopt;
    if (offset < 0 || size < 0 || size > most || size > shard->file->size() - offset)
      throw damaged(origin);
    const std::span bytes(frame.take(size), size);
    shard->file->read_at(offset, bytes);
    shard->file->require_unchanged();
    return bytes;
  }

  void require_same_array() const {
    if (store_->is_remote() ? is_same_remote_array() : store_->version_of(document_key_) == stamp_)
      return;
    throw Error("{} has changed since it was loaded", address).hint("load it again");
  }

  /// Asking costs a request, so it happens at the first read and then only now and then. The first
  /// also shows whether consolidated metadata was stale.
  bool is_same_remote_array() const {
    const std::lock_guard lock(mutex_);
    if (const auto now = std::chrono::steady_clock::now(); is_same_ && now >= next_check_) {
      const Json document = read_document(*store_, document_key_).value_or(Json());
      if (!seen_) seen_.emplace(document);
      is_same_ = document == *seen_ &&
                 (document.is_null() || field(document, "shape") == Json(spec.shape));
      next_check_ = now + std::chrono::seconds(2);
    }
    return is_same_;
  }

  ObjectStorePtr store_;
  std::string path_;
  std::string document_key_;
  std::string stamp_;
  mutable std::mutex mutex_;
  mutable std::chrono::steady_clock::time_point next_check_;
  mutable std::optional<Json> seen_;
  mutable bool is_same_ = true;
};
using StoredChunksPtr = std::shared_ptr<const StoredChunks>;

/// Its axes are in the order in which chunks store them.
class FixedSizeArray final : public ChunkedSource {
 public:
  FixedSizeArray(const StoredChunksPtr& chunks, const ArrayType& chunk)
      : ChunkedSource(
            chunks->spec.element.stored_type(permuted(chunks->spec.shape, chunks->spec.order)),
            chunk.shape,
            std::max<Index>(std::ssize(chunks->spec.codec_names), 1) *
                chunks->spec.codecs.room_for(chunk.nbytes())),
        chunks_(chunks) {}

  std::string describe() const override { return chunks_->address; }

 private:
  bool is_remote() const override { return chunks_->is_remote(); }

  void decode_chunk(const Shape& stored_origin, std::byte* out) const override {
    const ArraySpec& spec = chunks_->spec;
    const Shape origin = chunks_->origin_of(stored_origin);
    const std::span room(out, chunk_bytes());
    ScratchFrame frame;
    const std::optional<Bytes> stored =
        chunks_->fetch(origin, 2 * spec.codecs.room_for(chunk_bytes()), frame);
    if (!stored) return fill(room);
    if (!spec.codecs.decode(*stored, 0, room)) throw chunks_->damaged(origin);
    if (spec.element.is_plain())
      FileDType{spec.element.dtype, spec.element.big_endian}.decode(out,
                                                                    element_count(chunk_shape()));
  }

  void fill(std::span<std::byte> room) const {
    const std::size_t size = chunks_->spec.element.size;
    std::memset(room.data(), 0, size);
    chunks_->spec.fill.copy(reinterpret_cast<char*>(room.data()), size);
    for (std::size_t done = size; done < room.size(); done *= 2)
      std::memcpy(&room[done], room.data(), std::min(done, room.size() - done));
  }

  StoredChunksPtr chunks_;
};

/// A chunk of strings: their number, and then each after its length.
class StringChunk {
 public:
  StringChunk(const StoredChunks& chunks, const Shape& origin) {
    constexpr Index largest = 2048 * mebibyte;
    ScratchFrame frame;
    const std::optional<Bytes> stored = chunks.fetch(origin, largest, frame);
    if (!stored) return;
    // Not every codec says how much it holds.
    std::size_t size = 0;
    for (Index room = std::max(4 * std::ssize(*stored), 64 * kibibyte); size == 0; room *= 4) {
      if (room > largest || !fits_in_memory(room, 0)) {
        throw chunks.damaged(origin).hint("or its strings take more than {}: raise --memory",
                                          byte_size_text(room / 4));
      }
      bytes_ = Buffer(room);
      size = chunks.spec.codecs.decode_up_to(*stored, 0, std::span(bytes_.data(), room));
    }
    std::string_view rest = text_of({bytes_.data(), size});
    const auto take = [&](std::size_t count) {
      if (count > rest.size()) throw chunks.damaged(origin);
      return std::exchange(rest, rest.substr(count)).substr(0, count);
    };
    const Index count = element_count(chunks.spec.chunk);
    if (static_cast<Index>(number_in(take(4), false)) != count) throw chunks.damaged(origin);
    while (std::ssize(strings) < count) strings.push_back(take(number_in(take(4), false)));
  }

  std::vector<std::string_view> strings;  ///< None if it was never written.

 private:
  Buffer bytes_;
};

/// The chunk cache cannot hold text, whose elements point to memory that may not last.
SourcePtr open_strings(const StoredChunksPtr& chunks) {
  const ArraySpec& spec = chunks->spec;
  const Shape shape = permuted(spec.shape, spec.order);
  const Shape chunk = permuted(spec.chunk, spec.order);
  const auto recent = std::make_shared<LruCache<Shape, std::shared_ptr<const StringChunk>>>(4);
  const auto read = [chunks, chunk, recent](const Region& region, std::byte* out) {
    const Box whole{out, c_strides(shape_of(region), sizeof(Text))};
    const Strides strides = c_strides(chunk, 1);
    for_each_chunk_part(region, chunk, [&](const ChunkPart& part) {
      const auto decoded = recent->get(part.origin, [&] {
        return std::make_shared<const StringChunk>(*chunks, chunks->origin_of(part.origin));
      });
      const Box place = whole.select(part.in_region);
      const Shape counts = shape_of(part.in_chunk);
      Shape position(counts.size());
      do {
        Index from = 0;
        std::byte* to = place.data;
        for (std::size_t axis = 0; axis < counts.size(); ++axis) {
          from += (part.in_chunk[axis].start + position[axis] * part.in_chunk[axis].step) *
                  strides[axis];
          to += position[axis] * place.strides[axis];
        }
        *reinterpret_cast<Text*>(to) =
            make_text(decoded->strings.empty() ? chunks->spec.fill : decoded->strings[from]);
      } while (advance(position, counts));
    });
  };
  return function_source({DType::text, shape}, Layout::chunked(shape, chunk), {.per_element = 64},
                         chunks->address, read);
}

}  // namespace

Member open_chunks(const ObjectStorePtr& store, const std::string& path, const Node& node,
                   const ArraySpec& spec, const std::string& address) {
  const auto chunks = std::make_shared<StoredChunks>(store, path, node, spec, address);
  SourcePtr stored = spec.holds_strings()
                         ? open_strings(chunks)
                         : std::make_shared<FixedSizeArray>(
                               chunks, spec.element.stored_type(permuted(spec.chunk, spec.order)));
  Axes axes = c_order(stored->type().ndim());
  for (std::size_t axis = 0; axis < spec.order.size(); ++axis)
    axes[spec.order[axis]] = static_cast<int>(axis);
  if (!std::ranges::is_sorted(axes)) stored = with_axes(stored, axes);
  return spec.holds_strings() ? stored : open_elements(spec.element, stored, address);
}

}  // namespace ndc::io::zarr
