#include "io/hdf5/dataset_writer.h"

#include "engine/core/profile.h"
#include "engine/core/runs.h"
#include "io/appending.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/chunk_sink.h"
#include "io/hdf5/creation.h"
#include "io/records/packing.h"

namespace ndc::hdf5 {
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

bool takes_native_numbers(const Dataset& dataset) {
  const Element element = element_of(*dataset.type);
  return element.is_plain() && !element.big_endian;
}

DatasetPtr create(const Output& output, const Item& item, const Element& element,
                  const StoreOptions& options, const Dataset* model) {
  const Lock lock;
  const std::string action = output.action();
  const std::string address = output.address_of(item.path);
  if (element.size == 0) throw Error("cannot save {}: HDF5 has no tables without columns", address);
  const Shape shape = item.shape();
  const bool is_null = item.metadata.has_no_shape && shape == Shape{0};
  Creation creation(shape, element.size, is_null ? StoreOptions() : options);
  if (is_null) creation.space = Handle(H5Screate(H5S_NULL), action);
  const bool keeps_type = model != nullptr && item.numbers && takes_native_numbers(*model);
  const Handle type = keeps_type ? Handle(H5Tcopy(*model->type), action) : file_type(element);
  if (keeps_type && !creation.chunk.empty() && model->chunk() == creation.chunk &&
      Pipeline(*model).is_writable() && (!options.compression || !Pipeline(*model).names().empty()))
    creation.properties = Handle(H5Pcopy(model->creation), action);
  const Index bytes = creation.chunk.empty() ? element_count(shape) * element.size : 0;
  output.reserve(item.numbers ? bytes : 2 * bytes);
  if (creation.chunk.empty())
    check(H5Pset_alloc_time(creation.properties, H5D_ALLOC_TIME_EARLY), action);
  if (creation.chunk.empty() && item.numbers)
    check(H5Pset_fill_time(creation.properties, H5D_FILL_TIME_NEVER), action);
  Handle id(H5Dcreate_anon(output.id(), type, creation.space, creation.properties, H5P_DEFAULT),
            action);
  return std::make_shared<Dataset>(std::make_shared<Object>(std::move(id), output.opened, address),
                                   address);
}

/// Contiguous elements go straight to the file, from all threads.
std::unique_ptr<Sink> sink_for(const Output& output, const Dataset& dataset,
                               const ArrayType& type) {
  const Lock lock;
  if (!dataset.chunk().empty()) {
    if (Pipeline(dataset).is_ours())
      return std::make_unique<ChunkSink>(output, dataset, type.dtype);
    return std::make_unique<LibrarySink>(output, dataset);
  }
  const Index offset =
      type.size() == 0 ? 0
                       : check(static_cast<Index>(H5Dget_offset(dataset.id())), output.action());
  return std::make_unique<FileSink>(FileExtent{output.file, offset, type, dataset.address});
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

void set_shape(const Output& output, const Dataset& dataset, const Shape& shape) {
  const Lock lock;
  check(H5Dset_extent(dataset.id(), std::vector<hsize_t>(shape.begin(), shape.end()).data()),
        output.action());
}

}  // namespace

DatasetPtr write_dataset(const Output& output, const Item& item, const StoreOptions& options,
                         const Dataset* model) {
  PendingFills fills;
  DatasetPtr dataset = start_dataset(output, item, options, fills, model);
  fills.finish();
  return dataset;
}

DatasetPtr start_dataset(const Output& output, const Item& item, const StoreOptions& options,
                         PendingFills& fills, const Dataset* model) {
  const Element element = item.numbers ? Element::number(item.numbers->type.dtype)
                                       : packed_element(*item.records, Element::Kind::text_pointer);
  DatasetPtr dataset = create(output, item, element, options, model);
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
  const Creation creation({length}, sizeof(float), options);
  const std::string address = output.address_of(path);
  output.reserve(0);
  Handle id(
      H5Dcreate_anon(output.id(), H5T_IEEE_F32BE, creation.space, creation.properties, H5P_DEFAULT),
      output.action());
  return std::make_shared<Dataset>(std::make_shared<Object>(std::move(id), output.opened, address),
                                   address);
}

bool can_extend(const Dataset& dataset, const Item& item, Index rows) {
  if (!item.numbers || dataset.chunk().empty() || !Pipeline(dataset).is_writable()) return false;
  return takes_native_numbers(dataset) &&
         dataset.limits()[0] >= static_cast<hsize_t>(dataset.shape[0]) + rows;
}

void extend(const Output& output, const Dataset& dataset, const Item& item, Index rows) {
  set_shape(output, dataset, with_length(dataset.shape, 0, dataset.shape[0] + rows));
  LibrarySink sink(output, dataset);
  fill_after(dataset.shape, item.numbers.value(), sink);
}

void restore_shape(const Output& output, const Dataset& dataset) {
  set_shape(output, dataset, dataset.shape);
}

}  // namespace ndc::hdf5
