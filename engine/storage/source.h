#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/storage/groups/metadata.h"
#include "engine/storage/region.h"
#include "engine/storage/scratch.h"

namespace ndc {

/// Which regions of an array are cheap to read or write. It never depends on the memory budget,
/// because tiles, and so the bits of reductions, follow it.
struct Layout {
  Axes order;   ///< Slowest axis first.
  Shape grain;  ///< The smallest box that is efficient to read.
  Shape chunk;  ///< Boxes should begin and end at multiples of this.

  /// For elements that lie one after another in `order`.
  static Layout dense(const ArrayType& type, Axes order);

  /// For boxes in C order. A chunk may be larger than the array.
  static Layout chunked(const Shape& shape, Shape chunk);

  bool is_chunked() const { return element_count(chunk) > 1; }

  /// Makes this suit an array of the same shape too. The order stays, and so do existing chunks.
  void accommodate(const Layout& other);
};

/// The memory that one thread needs to read a region, the destination aside.
struct ReadCost {
  Index per_element = 0;
  Index fixed = 0;
  Index cached = 0;  ///< Decoded chunks that should survive until the thread's next read.

  /// Accounts for a read that comes before or after this one, and so shares its scratch memory.
  void alternate_with(const ReadCost& other);
};

class StoredArray;
struct FileExtent;
struct Structure;
using StructurePtr = std::shared_ptr<const Structure>;

/// An array that can be read one box at a time. Opening one reads no elements.
class Source {
 public:
  Source(ArrayType type, Layout layout, ReadCost cost = {});
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const ArrayType& type() const { return type_; }
  const Layout& layout() const { return layout_; }
  const ReadCost& cost() const { return cost_; }

  /// Fills `out` densely, in layout() order and native byte order. Thread-safe.
  virtual void read(const Region& region, std::byte* out) const = 0;

  /// The same for a box that is not dense in that order. By default it goes through a copy.
  virtual void read_strided(const Region& region, const Box& out) const;

  /// All the elements, as read() would give them, if they are in memory; otherwise null.
  virtual const std::byte* resident() const { return nullptr; }

  /// A zero-copy view of the elements, if one is cheaper than read(). It lasts at least until the
  /// running tasks end, or if one step of a stencil asks for the one before, until that read
  /// returns. Thread-safe.
  virtual std::optional<ConstBox> try_view(const Region& /*region*/) const { return std::nullopt; }

  /// As try_view(), for elements that follow one another in layout() order. Null if there is none.
  virtual const std::byte* try_view_run(Index /*first*/, Index /*count*/) const { return nullptr; }

  /// Whether the elements are in memory or a spill file, so that another copy would gain nothing.
  virtual bool is_materialized() const { return false; }

  /// Null unless this very object is one.
  virtual const StoredArray* as_stored_array() const { return nullptr; }

  /// Null unless the elements lie as they are in a file. Reading them there skips any check that
  /// the first read() makes.
  virtual const FileExtent* file_extent() const { return nullptr; }

  /// Whether its file may close, after which a save over that file would lose the elements.
  virtual bool may_close() const { return false; }

  /// Whether the elements come from a formula, and no file.
  virtual bool is_generated() const { return false; }

  /// Its address, or a few words for --explain.
  virtual std::string describe() const = 0;

  /// Empty if there is no Metadata. It does not keep the elements alive.
  virtual MetadataReader metadata_reader() const { return {}; }

  Metadata metadata() const {
    const MetadataReader read = metadata_reader();
    return read ? read() : Metadata();
  }

  /// Null for a plain array.
  virtual StructurePtr structure() const { return nullptr; }

 private:
  ArrayType type_;
  Layout layout_;
  ReadCost cost_;
};
using SourcePtr = std::shared_ptr<const Source>;

/// Answers as another source does, for a subclass to change something.
class ForwardingSource : public Source {
 public:
  explicit ForwardingSource(SourcePtr inner)
      : Source(inner->type(), inner->layout(), inner->cost()), inner_(std::move(inner)) {}

  void read(const Region& region, std::byte* out) const override { inner_->read(region, out); }
  const std::byte* resident() const override { return inner_->resident(); }
  std::optional<ConstBox> try_view(const Region& region) const override {
    return inner_->try_view(region);
  }
  const std::byte* try_view_run(Index first, Index count) const override {
    return inner_->try_view_run(first, count);
  }
  bool is_materialized() const override { return inner_->is_materialized(); }
  const FileExtent* file_extent() const override { return inner_->file_extent(); }
  bool may_close() const override { return inner_->may_close(); }
  std::string describe() const override { return inner_->describe(); }
  MetadataReader metadata_reader() const override { return inner_->metadata_reader(); }
  StructurePtr structure() const override { return inner_->structure(); }

 private:
  SourcePtr inner_;
};

/// A Source whose read() is `read`.
SourcePtr function_source(const ArrayType& type, Layout layout, ReadCost cost,
                          std::string description,
                          std::function<void(const Region&, std::byte*)> read);

/// The same source with another description.
SourcePtr with_address(const SourcePtr& source, std::string address);

/// The same source, but no read succeeds until `check` has returned once.
SourcePtr checked_on_first_read(const SourcePtr& source, std::function<void()> check);

/// All that a plan needs to know of a Sink.
enum class SinkKind : std::uint8_t { flat, chunked, sequential };

class ChunkStore;

/// Where the elements of an array go.
class Sink {
 public:
  virtual ~Sink() = default;

  SinkKind kind() const {
    if (is_sequential()) return SinkKind::sequential;
    return chunk().empty() ? SinkKind::flat : SinkKind::chunked;
  }

  /// `data` is dense, in C order, and the region's steps are 1. Thread-safe for disjoint regions.
  virtual void write(const Region& region, const std::byte* data) = 0;

  /// If so, write() is called for one run of elements after another, never for two at once.
  virtual bool is_sequential() const { return false; }

  /// Memory into which the region may be put, instead of being passed to write().
  virtual std::optional<Box> place_for(const Region& /*region*/) { return std::nullopt; }

  /// If not empty, regions are cheapest where they are whole boxes of this shape.
  virtual Shape chunk() const { return {}; }

  /// Whether all processes of the run write to this one sink, rather than each to its own.
  virtual bool is_shared() const { return false; }

  /// Promises that each cell of a grid with this shape will be written by a single process.
  virtual void expect_cells(const Shape& /*cell*/) {}

  /// Not null if the elements go unchanged into a file, where other processes could write them.
  virtual const FileExtent* file_extent() const { return nullptr; }

  /// Not null if the sink encodes chunks, which other processes could do for it.
  virtual ChunkStore* chunk_store() { return nullptr; }
};

/// The elements of a region: in place if the source is resident, otherwise read into `frame`.
ConstBox view_region(const Source& source, const Region& region, ScratchFrame& frame);

/// A zero-copy view, if the source is resident or try_view() gives one.
std::optional<ConstBox> view_in_place(const Source& source, const Region& region);

/// Reads a region into a box with any strides.
void read_into(const Source& source, const Region& region, const Box& out);

}  // namespace ndc
