#include "io/formats/hdf5/writer/dataset_writer.h"

#include "engine/base/profile.h"
#include "engine/storage/runs.h"
#include "engine/storage/scratch.h"
#include "io/codecs/chunk_sink.h"
#include "io/codecs/records.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/saving/appending.h"
#include "io/conventions/saving/fill_values.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/hdf5/filter_pipeline.h"
#include "io/formats/hdf5/stored_encoding.h"
#include "io/formats/hdf5/writer/attribute_writer.h"
#include "io/formats/hdf5/writer/creation.h"

namespace ndc::io::hdf5 {
namespace {

/// Writes a region through the library, which handles any filter and chunks that are partly full.
void write_region(const Output& output, const Dataset& dataset, const Region& region,
                  const std::byte* data, Index other_bytes = 0) {
  const Lock lock;
  const Shape chunk = dataset.chunk();
  Index touched = chunk.empty() ? 0 : static_cast<Index>(H5Tget_size(*dataset.type));
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    touched *=
        (region[axis].last() / chunk[axis] - region[axis].start / chunk[axis] + 1) * chunk[axis];
  // A string of varying length takes twice as much room in a record as in memory.
  output.reserve(2 * (touched + other_bytes));
  const Selection selection(dataset.id(), region, shape_of(region), output.action());
  check(H5Dwrite(dataset.id(), *dataset.type, selection.in_memory, selection.in_file, H5P_DEFAULT,
                 data),
        output.action());
  count_event(Event::byte_written,
              element_count(shape_of(region)) * static_cast<Index>(H5Tget_size(*dataset.type)));
  // Otherwise chunks would wait in a cache, and need their space later.
  if (!chunk.empty()) check(H5Dflush(dataset.id()), output.action());
}

class LibrarySink final : public Sink {
 public:
  LibrarySink(const Output& output, const Dataset& dataset) : output_(output), dataset_(dataset) {}

  void write(const Region& region, const std::byte* data) override {
    write_region(output_, dataset_, region, data);
  }

  Shape chunk() const override {
    const Lock lock;
    return dataset_.chunk();
  }

 private:
  const Output& output_;
  const Dataset& dataset_;
};

Item with_wide_float8(Item item) {
  if (!item.numbers || item.numbers->type.dtype != DType::float8_e4m3fn) return item;
  return with_element_encoding(
      std::move(item),
      {.kind = ElementEncoding::Kind::wide_float8, .dtype = DType::uint16, .encode = widen_float8});
}

bool is_complex_to_h5py(const Element& record) {
  const std::vector<Element>& parts = record.fields;
  return parts.size() == 2 && parts[0].name == "r" && parts[1].name == "i" && parts[0].is_plain() &&
         parts[1].is_plain() && parts[0].dtype == parts[1].dtype &&
         kind_of(parts[0].dtype) == DTypeKind::real;
}

DatasetPtr create(const Output& output, const Item& item, const Element& element,
                  const StoreOptions& options) {
  const Lock lock;
  const std::string action = output.action();
  const std::string address = output.address_of(item.path);
  if (element.size == 0) throw Error("cannot save {}: HDF5 has no tables without columns", address);
  if (encoding_type(item.metadata) == "rec-array" && is_complex_to_h5py(element))
    throw Error("cannot save {}: anndata would take the columns r and i for complex numbers",
                address)
        .hint("rename one, or save dict(t)");
  const Shape shape = item.shape();
  const DatasetCreation creation(item, element.size, options, output.is_netcdf());
  const Handle type = stored_type(output, item, element);
  if (const std::string fill = fill_for(item, output.is_netcdf()); !fill.empty())
    check(H5Pset_fill_value(creation.properties, type, fill.data()), action);
  const Index bytes = creation.chunk.empty() ? element_count(shape) * element.size : 0;
  output.reserve(item.numbers ? bytes : 2 * bytes);
  if (creation.chunk.empty())
    check(H5Pset_alloc_time(creation.properties, H5D_ALLOC_TIME_EARLY), action);
  if (creation.chunk.empty() && item.numbers)
    check(H5Pset_fill_time(creation.properties, H5D_FILL_TIME_NEVER), action);
  Handle id(H5Dcreate_anon(output.id(), type, creation.space, creation.properties, H5P_DEFAULT),
            action);
  auto dataset = std::make_shared<Dataset>(
      std::make_shared<Object>(std::move(id), output.opened, address), address);
  dataset->is_new_and_contiguous = creation.chunk.empty();
  return dataset;
}

/// Writes encoded chunks as they are, past the library's filters.
ChunkSink::Store chunk_store(const Output& output, const Dataset& dataset) {
  return [&output, &dataset](const Shape& origin, Bytes stored) {
    const std::vector<hsize_t> offset(origin.begin(), origin.end());
    count_event(Event::byte_written, std::ssize(stored));
    const Lock lock;
    output.reserve(std::ssize(stored));
    check(H5Dwrite_chunk(dataset.id(), H5P_DEFAULT, 0, offset.data(), stored.size(), stored.data()),
          output.action());
  };
}

/// Contiguous elements go straight to the file, from all threads.
std::unique_ptr<Sink> sink_for(const Output& output, const Dataset& dataset,
                               const ArrayType& type) {
  const Lock lock;
  if (!dataset.chunk().empty()) {
    std::optional<CodecPipeline> codecs = FilterPipeline(dataset).codecs();
    if (!codecs) return std::make_unique<LibrarySink>(output, dataset);
    return std::make_unique<ChunkSink>(dataset.shape, ArrayType{type.dtype, dataset.chunk()},
                                       own_fill(dataset), std::move(*codecs),
                                       chunk_store(output, dataset));
  }
  const Index offset =
      type.size() == 0 ? 0
                       : check(static_cast<Index>(H5Dget_offset(dataset.id())), output.action());
  return std::make_unique<FileSink>(FileExtent{output.file, offset, type, dataset.address}, false);
}

void write_records(const Output& output, const Dataset& dataset, const Member& records,
                   const Element& element) {
  pack_rows(records, element, [&](const PackedRows& rows) {
    const std::byte* next = rows.records;
    for_each_box(dataset.shape, rows.first, rows.count, [&](const Region& box) {
      write_region(output, dataset, box, next, rows.text_bytes + 2 * rows.count * element.size);
      next += element_count(shape_of(box)) * element.size;
    });
  });
}

}  // namespace

DatasetPtr write_dataset(const Output& output, const Item& item, const StoreOptions& options) {
  PendingFills fills;
  DatasetPtr dataset = start_dataset(output, item, options, fills);
  fills.finish();
  return dataset;
}

DatasetPtr start_dataset(const Output& output, const Item& given, const StoreOptions& options,
                         PendingFills& fills) {
  const std::string address = output.address_of(given.path);
  // h5py's opaque dates are NumPy's, and so have no other calendar.
  const bool needs_cf = given.numbers && has_cf_calendar(given.numbers->type.dtype);
  const Item item = encoded(
      with_fill_applied(needs_cf ? as_cf_times(given, address) : with_wide_float8(given), address));
  const Element element = item.numbers ? Element::number(item.numbers->type.dtype)
                                       : packed_element(*item.records, Element::Kind::text_pointer);
  DatasetPtr dataset = create(output, item, element, options);
  if (item.numbers) {
    fills.add(*item.numbers, sink_for(output, *dataset, item.numbers->type));
  } else {
    write_records(output, *dataset, *item.records, element);
  }
  const Lock lock;
  write_attributes(output, dataset->id(), item.metadata);
  return dataset;
}

DatasetPtr write_unfilled(const Output& output, const std::string& path, Index length,
                          const StoreOptions& options) {
  const DatasetCreation creation(
      {.path = path, .numbers = Item::Numbers{{DType::float32, {length}}, {}}}, sizeof(float),
      options, false);
  const std::string address = output.address_of(path);
  output.reserve(0);
  Handle id(
      H5Dcreate_anon(output.id(), H5T_IEEE_F32BE, creation.space, creation.properties, H5P_DEFAULT),
      output.action());
  return dataset_in(output.opened, std::move(id), address);
}

bool can_extend(const Dataset& dataset, const Item& item, Index rows) {
  if (!item.numbers || dataset.chunk().empty() || !FilterPipeline(dataset).is_losslessly_writable())
    return false;
  const Element element = element_of(*dataset.type);
  const bool takes_native_bytes =
      element.is_plain() ? !element.big_endian
                         : item.is_encoded && element.total_size() == 1 && !element.bits;
  return takes_native_bytes && dataset.limits()[0] >= static_cast<hsize_t>(rows);
}

void extend(const Output& output, const Dataset& dataset, const Source& padded, const Item& item,
            Index rows) {
  const Shape& before = padded.type().shape;
  set_shape(output, dataset, with_length(before, 0, rows));
  LibrarySink sink(output, dataset);
  const Index first = element_count(dataset.shape);
  const Index size = itemsize(padded.type().dtype);
  for_each_run(padded.type().size() - first, size, [&](Index start, Index count) {
    ScratchFrame frame;
    std::byte* const fills = frame.take(count * size);
    read_run(padded, first + start, count, fills);
    write_run(sink, padded.type(), first + start, count, fills);
  });
  fill_after(before, item.numbers.value(), sink);
}

void set_shape(const Output& output, const Dataset& dataset, const Shape& shape) {
  const Lock lock;
  check(H5Dset_extent(dataset.id(), std::vector<hsize_t>(shape.begin(), shape.end()).data()),
        output.action());
}

}  // namespace ndc::io::hdf5
