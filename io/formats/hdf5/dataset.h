#pragma once

#include "io/formats/hdf5/open_file.h"
#include "io/formats/hdf5/stored_values.h"
#include "io/formats/options.h"

// The Lock must be held for everything here but Dataset::read().

namespace ndc::io::hdf5 {

/// An open dataset, with the shape that it had when it was opened.
struct Dataset {
  ObjectPtr object;
  std::string address;
  SharedType type;
  Shape shape;
  bool has_no_shape = false;
  /// If so, chunk() need not ask for its creation properties, which takes long.
  bool is_new_and_contiguous = false;

  Dataset(ObjectPtr opened, std::string its_address);

  hid_t id() const { return object->id(); }
  /// Its creation properties.
  hid_t creation() const { return object->dataset_creation(); }

  /// Empty unless it has chunks.
  Shape chunk() const;

  /// How long each axis may grow.
  std::vector<hsize_t> limits() const;

  /// Reads through the library, which handles any layout and filter, but one thread at a time. The
  /// region goes to the origin of a C-order array of shape `room`, with elements of `part`.
  void read(hid_t part, const Region& region, const Shape& room, void* out) const;
};
using DatasetPtr = std::shared_ptr<const Dataset>;

/// Takes over a dataset that was opened or created in `file`.
DatasetPtr dataset_in(const std::shared_ptr<OpenFile>& file, Handle opened,
                      const std::string& address);

/// A dataset's elements as open_elements() takes them, through the library.
struct ElementReader {
  DatasetPtr dataset;
  SharedType part;
  Element element;

  ArrayType type() const { return element.stored_type(dataset->shape); }

  /// The region and the room have the axes of type(), and take whole elements.
  void read(Region region, Shape room, std::byte* out) const;

  /// Turns `count` items of type() from stored bytes into native ones.
  void decode(std::byte* data, Index count) const;
};

/// The bytes of its elements, as a dtype of their size.
SourcePtr open_as_numbers(const DatasetPtr& dataset, DType dtype);

/// Its numbers, text or table, with its Metadata, and through the fastest reader for its storage.
Member open_dataset(const DatasetPtr& dataset, const ReadOptions& options);

}  // namespace ndc::io::hdf5
