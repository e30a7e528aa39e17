#include "io/formats/matlab/matrix_writer.h"

#include <algorithm>
#include <numeric>

#include "engine/storage/box_copy.h"
#include "engine/storage/file_array.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/recode.h"
#include "io/codecs/records.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/store/virtual_file.h"

namespace ndc::io::matlab {
namespace {

Error too_large(const std::string& address) {
  return Error(
             "cannot save {}: a variable in a MATLAB 5 file has less than 2 GiB, and fewer than "
             "2**31 rows or columns",
             address)
      .hint("name the file .h5, which MATLAB reads with h5read");
}

std::string small_element(Type type, std::string_view content) {
  return tag_for(type, std::ssize(content)).append(content).append(-content.size() & 7, '\0');
}

void add_element(Pieces& pieces, int type, const FilePtr& content) {
  pieces.add(tag_for(static_cast<Type>(type), content->size()));
  pieces.add(content);
  pieces.add(std::string(-content->size() & 7, '\0'));
}

/// MATLAB has no fewer than two axes. As in SciPy, a vector becomes a row.
Shape matrix_shape(const Shape& shape) {
  return followed_by(Shape(2 - std::min<std::size_t>(shape.size(), 2), 1), shape);
}

const NumberCodes& codes_of(DType dtype) {
  return *std::ranges::find(number_codes(),
                            dtype == DType::boolean ? DType::uint8 : real_part_of(dtype),
                            &NumberCodes::dtype);
}

unsigned flags_of(DType dtype) {
  return dtype == DType::boolean ? logical_flag : is_complex(dtype) ? complex_flag : 0;
}

/// Writes in Fortran order, with any imaginary parts after all the real ones.
class ColumnMajorSink final : public Sink {
 public:
  ColumnMajorSink(const FilePtr& file, Index offset, const ArrayType& type) : type_(type) {
    const ArrayType part{real_part_of(type.dtype), {type.shape.rbegin(), type.shape.rend()}};
    for (Index done = 0; done < type.nbytes(); done += part.nbytes())
      parts_.push_back(
          std::make_unique<FileSink>(FileExtent{file, offset + done, part, file->name()}));
  }

  void write(const Region& region, const std::byte* data) override {
    const Shape shape = shape_of(region);
    const Index size = itemsize(real_part_of(type_.dtype));
    ScratchFrame frame;
    std::byte* const transposed = frame.take(element_count(shape) * size);
    for (const auto& part : parts_) {
      copy_box(shape, size, {transposed, dense_strides(shape, fortran_order(type_.ndim()), size)},
               {std::exchange(data, data + size), c_strides(shape, itemsize(type_.dtype))});
      part->write({region.rbegin(), region.rend()}, transposed);
    }
  }

  /// Long in the first axes for the file, and in the last for what is read.
  Shape chunk() const override {
    Shape box(type_.shape.size(), 1);
    Index room = 1024;
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      room /= box[axis] = std::clamp<Index>(type_.shape[axis], 1, room);
    if (!box.empty()) box.back() = std::max(box.back(), std::min<Index>(type_.shape.back(), 128));
    return box;
  }

 private:
  ArrayType type_;
  std::vector<std::unique_ptr<FileSink>> parts_;
};

/// Adds the real and any imaginary parts as elements.
void add_numbers(Pieces& pieces, const Item::Numbers& numbers, const FilePtr& scratch) {
  const ArrayType& type = numbers.type;
  const Index start = scratch->size();
  const Index parts = is_complex(type.dtype) ? 2 : 1;
  const Index size = type.nbytes() / parts;
  ColumnMajorSink sink(scratch, start, type);
  if (size > 0) numbers.fill(sink);
  for (Index part = 0; part < parts; ++part)
    add_element(pieces, codes_of(type.dtype).type,
                part_of_file(scratch, start + part * size, size, scratch->name()));
}

std::string recoded(const std::string& string, const std::string& from, const std::string& to,
                    const std::string& address) {
  std::optional<std::string> units = Recoder(from, to).convert(string);
  if (!units) throw Error("{} holds text that is not valid Unicode", address);
  return std::move(*units);
}

/// `characters` is UTF-8, column by column.
MatrixParts character_matrix(const std::string& characters, Index rows,
                             const std::string& address) {
  const std::string units = recoded(characters, "UTF-8", "UTF-16LE", address);
  const Index count = character_count(characters);
  MatrixParts matrix{static_cast<unsigned>(Class::text), {rows, rows == 0 ? 0 : count / rows}};
  // SciPy cannot read surrogate pairs, and writes such text as UTF-8 itself.
  matrix.elements.add(2 * count == std::ssize(units) ? small_element(Type::utf16, units)
                                                     : small_element(Type::utf8, characters));
  return matrix;
}

MatrixParts string_matrix(const std::string& string, const std::string& address) {
  return character_matrix(string, string.empty() ? 0 : 1, address);
}

/// Each string is a row, which spaces pad.
MatrixParts padded_rows(const Source& text, const std::string& address) {
  std::vector<std::string> rows;
  Index width = 0;
  for_each_batch(text, [&](Index /*first*/, const Strings& strings) {
    for (const std::string& string : strings)
      width = std::max(
          width, std::ssize(rows.emplace_back(recoded(string, "UTF-8", "UTF-32LE", address))));
    require_memory_for("saving " + address, 3 * text.type().size() * (width + 16));
  });
  std::string units;
  for (Index column = 0; column < width; column += 4) {
    for (const std::string& row : rows)
      units += column < std::ssize(row) ? row.substr(column, 4) : std::string(" \0\0\0", 4);
  }
  return character_matrix(recoded(units, "UTF-32LE", "UTF-8", address), std::ssize(rows), address);
}

/// One string is a char row, and several are cells of those.
MatrixParts text_matrix(const SourcePtr& text, const std::string& address, const FilePtr& scratch) {
  const ArrayType& type = text->type();
  if (type.shape.empty()) return string_matrix(read_strings(*text, 0, 1)[0], address);
  const Index start = scratch->size();
  const EmitBytes write = writing_to(scratch, start);
  const SourcePtr by_columns = with_axes(text, fortran_order(type.ndim()));
  for_each_batch_range(*by_columns, [&](Index first, Index count) {
    std::string bytes;
    for (const std::string& string : read_strings_to_store(*by_columns, first, count))
      string_matrix(string, address).with_name("", address).emit([&](std::string_view piece) {
        bytes += piece;
      });
    write(bytes);
  });
  MatrixParts cells{static_cast<unsigned>(Class::cell), matrix_shape(type.shape)};
  cells.elements.add(part_of_file(scratch, start, scratch->size() - start, address));
  return cells;
}

/// MATLAB stores columns, so the values are sorted by those, in memory.
MatrixParts sparse_matrix(const Item& item, const std::string& address, const FilePtr& scratch) {
  const Shape shape = item.shape();
  if (shape.size() != 2)
    throw Error("cannot save {}: a sparse array in MATLAB has two axes, and this has shape {}",
                address, shape);
  if (std::max(shape[0], shape[1]) >= INT32_MAX / 4) throw too_large(address);
  const SparseParts parts = item.structure->sparse_parts(SparseParts::Scheme::coordinates);
  const DType dtype = parts.values->type().dtype;
  const Index count = parts.values->type().size();
  const Index size = itemsize(dtype);
  if (count >= INT32_MAX / 4) throw too_large(address);
  require_memory_for("saving a sparse array for MATLAB", count * (size + 4) + 8 * shape[1]);
  const auto values = StoredArray::in_memory({dtype, {count}});
  const auto rows = StoredArray::in_memory({DType::int32, {count}});
  const auto pointers = StoredArray::in_memory({DType::int32, {shape[1] + 1}});
  const auto positions = [&](std::size_t axis, Index first, Index some) {
    return parts.indices.size() == 2
               ? read_exactly(*parts.indices[axis], first, some)
               : read_exactly(*parts.indices[0], static_cast<Index>(axis) * count + first, some);
  };
  std::vector<std::int32_t> next(shape[1] + 1);
  for_each_run(count, 32, [&](Index first, Index some) {
    for (const long double column : positions(1, first, some))
      ++next[static_cast<Index>(column) + 1];
  });
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::ranges::copy(next, reinterpret_cast<std::int32_t*>(pointers->data()));
  for_each_run(count, 64, [&](Index first, Index some) {
    const std::array at{positions(0, first, some), positions(1, first, some)};
    std::vector<std::byte> own(some * size);
    read_run(*parts.values, first, some, own.data());
    for (Index index = 0; index < some; ++index) {
      const Index place = next[static_cast<Index>(at[1][index])]++;
      reinterpret_cast<std::int32_t*>(rows->data())[place] =
          static_cast<std::int32_t>(at[0][index]);
      std::copy_n(&own[index * size], size, values->data() + place * size);
    }
  });
  if (dtype != DType::boolean && real_part_of(dtype) != DType::float64)
    throw Error(
        "cannot save {}: a sparse array in MATLAB holds float64, complex128 or bool, and not {}",
        address, dtype)
        .hint("add --dtype {}", is_complex(dtype) ? "complex128" : "float64");
  MatrixParts matrix{
      static_cast<unsigned>(Class::sparse) | flags_of(dtype), shape, {}, std::max<Index>(count, 1)};
  for (const SourcePtr& part : std::initializer_list<SourcePtr>{rows, pointers, values})
    add_numbers(matrix.elements, item_copying(part, "").numbers.value(), scratch);
  return matrix;
}

}  // namespace

void Pieces::add(const FilePtr& file) {
  if (file->size() > 0) files.push_back(file);
  size += file->size();
}

void Pieces::add(std::string bytes) { add(file_in_memory(std::move(bytes), "")); }

void Pieces::add(const Pieces& more) {
  for (const FilePtr& file : more.files) add(file);
}

void Pieces::emit(const EmitBytes& to) const {
  for (const FilePtr& file : files) emit_from(*file, 0, file->size(), to);
}

std::string tag_for(Type type, Index size) {
  return number_as_bytes(static_cast<int>(type), 4, false) + number_as_bytes(size, 4, false);
}

Pieces MatrixParts::with_name(const std::string& name, const std::string& address) const {
  std::string lengths;
  for (const Index length : shape) lengths += number_as_bytes(length, 4, false);
  const std::string header =
      small_element(Type::uint32,
                    number_as_bytes(flags, 4, false) + number_as_bytes(sparse_room, 4, false)) +
      small_element(Type::int32, lengths) + small_element(Type::int8, name);
  if (std::max(std::ssize(header) + elements.size, std::ranges::max(shape)) > INT32_MAX)
    throw too_large(address);
  Pieces whole;
  whole.add(tag_for(Type::matrix, std::ssize(header) + elements.size) + header);
  whole.add(elements);
  return whole;
}

MatrixParts matrix_for(const Item& item, const std::string& address, const FilePtr& scratch) {
  if (is_sparse(item.structure)) return sparse_matrix(item, address, scratch);
  if (item.records && item.metadata.stored_as == char_matrix && item.shape().size() == 1)
    return padded_rows(*text_in(*item.records), address);
  if (item.records) return text_matrix(text_in(*item.records), address, scratch);
  const Item::Numbers numbers =
      with_float32_for_small_floats(item, address, "MATLAB").numbers.value();
  const ArrayType& type = numbers.type;
  if (type.nbytes() > INT32_MAX) throw too_large(address);
  MatrixParts matrix{codes_of(type.dtype).matrix_class | flags_of(type.dtype),
                     matrix_shape(type.shape)};
  add_numbers(matrix.elements, numbers, scratch);
  return matrix;
}

MatrixParts struct_of(const Strings& fields, const Shape& shape) {
  std::size_t length = 32;
  for (const std::string& field : fields) length = std::max(length, field.size() + 1);
  std::string names;
  for (const std::string& field : fields) names.append(field).append(length - field.size(), '\0');
  MatrixParts matrix{static_cast<unsigned>(Class::structure), shape};
  // MATLAB takes this length only in the short form of an element.
  matrix.elements.add(number_as_bytes(static_cast<int>(Type::int32) | 4 << 16, 4, false) +
                      number_as_bytes(length, 4, false) + small_element(Type::int8, names));
  return matrix;
}

}  // namespace ndc::io::matlab
