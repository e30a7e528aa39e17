#include "io/formats/arrow/arrow.h"

#include <tensor_generated.h>

#include <algorithm>
#include <cstring>

#include "engine/base/warnings.h"
#include "engine/storage/file_array.h"
#include "engine/storage/runs.h"
#include "io/conventions/saving/appending.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

constexpr std::string_view message_mark = "\xff\xff\xff\xff";
constexpr std::string_view table_mark = "ARROW1";
constexpr Index prefix_bytes = 8;
constexpr Index longest_header = mebibyte;
constexpr Index body_alignment = 64;

/// Arrow counts from 0, so these are its versions 4 and 5.
constexpr std::int16_t oldest_version = 3;
constexpr std::int16_t written_version = 4;

Index header_length(const File& file) {
  std::int32_t length = 0;
  const std::string bytes = file.bytes_at(std::ssize(message_mark), sizeof length);
  std::memcpy(&length, bytes.data(), bytes.size());
  return length;
}

Error table_refusal(const File& file) {
  return Error("{} is an Arrow table, and ndc reads only Arrow tensors", file.name())
      .hint("save the table as CSV, or write an array with pyarrow.ipc.write_tensor");
}

Error damaged(const File& file, std::string_view how) {
  return Error("{} is damaged: {}", file.name(), how);
}

DType dtype_in(const arrow::Tensor& tensor, const File& file) {
  std::optional<DType> dtype;
  if (const arrow::Integer* integer = tensor.element_as_Integer();
      integer && integer->bits() % 8 == 0)
    dtype =
        find_dtype(integer->is_signed() ? DTypeKind::signed_integer : DTypeKind::unsigned_integer,
                   integer->bits() / 8);
  if (const arrow::Real* real = tensor.element_as_Real();
      real && real->precision() >= 0 && real->precision() <= 2)
    dtype = find_dtype(DTypeKind::real, 2 << real->precision());
  if (!dtype) throw Error("{} has elements that are neither integers nor floats", file.name());
  return *dtype;
}

/// For strides that have gaps or overlap. `all` is the body as a 1-D array, and they count its
/// elements.
SourcePtr strided_source(const SourcePtr& all, const Shape& shape, const Strides& strides) {
  const ArrayType type{all->type().dtype, shape};
  return function_source(
      type, Layout::dense(type, c_order(type.ndim())), all->cost(), all->describe(),
      [all, strides, size = itemsize(type.dtype)](const Region& region, std::byte* out) {
        const Index step = region.back().step * strides.back();
        const Index run = step > 0 ? region.back().count : 1;
        for (Shape position(region.size()); true; out += run * size) {
          Index first = 0;
          for (std::size_t axis = 0; axis < region.size(); ++axis)
            first += (region[axis].start + position[axis] * region[axis].step) * strides[axis];
          all->read({{first, run, std::max<Index>(step, 1)}}, out);
          position.back() += run - 1;
          if (!advance(position, shape_of(region))) return;
        }
      });
}

/// `extent` has the tensor's type, and `bytes` are there for it.
SourcePtr elements_in(FileExtent extent, Strides strides, Index bytes) {
  const ArrayType type = extent.type;
  const Index size = itemsize(type.dtype);
  if (strides.empty() || type.size() == 0) strides = c_strides(type.shape, size);
  if (strides.size() != type.shape.size())
    throw damaged(*extent.file, "it does not have a stride for each axis");
  __extension__ __int128 reach = type.size() > 0 ? size : 0;
  for (int axis = 0; axis < type.ndim() && type.size() > 0; ++axis) {
    if (type.shape[axis] == 1) strides[axis] = 0;
    if (strides[axis] < 0 || strides[axis] % size != 0)
      throw damaged(*extent.file, "a stride is negative, or not whole elements");
    reach += static_cast<decltype(reach)>(strides[axis]) * (type.shape[axis] - 1);
  }
  if (reach > bytes) throw damaged(*extent.file, "its shape and strides reach past its data");

  Axes order = c_order(type.ndim());
  if (type.size() == 0 || same_strides(type.shape, strides, c_strides(type.shape, size)))
    return std::make_shared<FileSource>(extent);
  std::stable_sort(order.begin(), order.end(),
                   [&](int left, int right) { return strides[left] > strides[right]; });
  if (same_strides(type.shape, strides, dense_strides(type.shape, order, size))) {
    extent.type.shape = permuted(type.shape, order);
    Axes inverse(order.size());
    for (int axis = 0; axis < type.ndim(); ++axis) inverse[order[axis]] = axis;
    return with_axes(std::make_shared<FileSource>(extent), inverse);
  }
  extent.type.shape = {static_cast<Index>(reach) / size};
  for (Index& stride : strides) stride /= size;
  return strided_source(std::make_shared<FileSource>(extent), type.shape, strides);
}

Member open_first_tensor(const FilePtr& file, const ReadOptions& options,
                         const std::function<void()>& if_more_follows) {
  if (file->has_at(0, table_mark)) throw table_refusal(*file);
  const Index length = header_length(*file);
  if (length > longest_header)
    throw Error("{} has a header of {}, and the limit is {}", file->name(), byte_size_text(length),
                byte_size_text(longest_header));
  if (prefix_bytes + length > file->size())
    throw Error("{} is truncated: it ends in its header", file->name());
  std::vector<std::uint64_t> header(length / 8);
  file->read_at(prefix_bytes, std::as_writable_bytes(std::span(header)));
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(header.data()), length);
  if (!arrow::VerifyMessageBuffer(verifier))
    throw damaged(*file, "its header is not a valid Arrow message");
  const arrow::Message& message = *arrow::GetMessage(header.data());
  if (message.header_type() == arrow::Header::SparseTensor)
    throw Error("{} is a sparse Arrow tensor, which ndc does not read", file->name())
        .hint("save it with scipy.sparse.save_npz");
  if (message.header_type() >= arrow::Header::Schema &&
      message.header_type() < arrow::Header::Tensor)
    throw table_refusal(*file);
  const arrow::Tensor* tensor = message.header_as_Tensor();
  if (tensor == nullptr || tensor->axes() == nullptr || tensor->data() == nullptr ||
      message.version() < oldest_version)
    throw damaged(*file, "its message is not a tensor of Arrow 0.8 or later");

  ArrayType type{dtype_in(*tensor, *file), {}};
  Strings names;
  for (const arrow::Axis* axis : *tensor->axes()) {
    type.shape.push_back(axis->length());
    names.push_back(axis->name() != nullptr && !options.raw ? axis->name()->str() : "");
  }
  try {
    type.validate();
  } catch (const Error& error) {
    throw damaged(*file, error.what());
  }
  const arrow::Extent& data = *tensor->data();
  const Index present = file->size() - prefix_bytes - length;
  if (data.offset() < 0 || data.length() < 0 || message.body_length() < data.length() ||
      message.body_length() - data.length() < data.offset())
    throw damaged(*file, "its data lies outside its body");
  if (present < message.body_length())
    throw Error("{} is truncated: it has {} of its body of {}", file->name(), present,
                counted(message.body_length(), "byte"));
  if (present - message.body_length() >= body_alignment) if_more_follows();

  Strides strides(flatbuffers::VectorLength(tensor->strides()));
  // The verifier checks only that a vector's length is aligned, so its elements may not be.
  if (!strides.empty())
    std::memcpy(strides.data(), tensor->strides()->Data(), strides.size() * sizeof(Index));
  const SourcePtr elements = elements_in(
      {file, prefix_bytes + length + data.offset(), type, file->name()}, strides, data.length());
  StructurePtr structure = structure_with_names(names);
  return with_metadata(with_structure(elements, [structure] { return structure; }), [structure] {
    return Metadata{.dimension_names = dimension_names_in(structure)};
  });
}

std::string message_for(const ArrayType& type, const Strings& names) {
  flatbuffers::FlatBufferBuilder builder;
  const auto bits = static_cast<int>(8 * itemsize(type.dtype));
  const flatbuffers::Offset<void> element =
      is_integer(type.dtype)
          ? arrow::CreateInteger(builder, bits, kind_of(type.dtype) == DTypeKind::signed_integer)
                .Union()
          : arrow::CreateReal(builder, static_cast<std::int16_t>(bits / 32)).Union();
  std::vector<flatbuffers::Offset<arrow::Axis>> axes;
  for (const Index length : type.shape)
    axes.push_back(arrow::CreateAxis(
        builder, length, builder.CreateString(names.empty() ? "" : names[axes.size()])));
  // pyarrow requires these strides of an empty tensor.
  const Strides strides = type.size() > 0 ? c_strides(type.shape, itemsize(type.dtype))
                                          : Strides(type.ndim(), itemsize(type.dtype));
  const arrow::Extent data(0, type.nbytes());
  const auto tensor = arrow::CreateTensorDirect(
      builder, is_integer(type.dtype) ? arrow::ElementType::Integer : arrow::ElementType::Real,
      element, &axes, &strides, &data);
  builder.Finish(arrow::CreateMessage(builder, written_version, arrow::Header::Tensor,
                                      tensor.Union(), type.nbytes()));

  std::string header(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  header.resize(round_up(prefix_bytes + std::ssize(header), body_alignment) - prefix_bytes);
  const auto length = static_cast<std::int32_t>(header.size());
  return std::string(message_mark).append(reinterpret_cast<const char*>(&length), sizeof length) +
         header;
}

}  // namespace

bool is_arrow(const File& file) {
  const Index length = header_length(file);
  return file.has_at(0, table_mark) ||
         (file.has_at(0, message_mark) && length > 0 && length % 8 == 0);
}

Member open_arrow(const FilePtr& file, const ReadOptions& options) {
  return open_first_tensor(file, options, [&] {
    warn(Error("{} goes on after its first tensor, and only that is read", file->name()));
  });
}

void write_arrow(const Replacement& replacement, const Item& given, const StoreOptions& options) {
  const FilePtr& draft = replacement.draft();
  if (!given.numbers)
    throw Error("cannot save {}: an Arrow tensor is one array of numbers", draft->name())
        .hint("save a table of numbers as array(t)");
  const DType dtype = given.numbers->type.dtype;
  if (dtype == DType::boolean || is_complex(dtype)) {
    throw Error("cannot save {}: Arrow tensors have no {} dtype", draft->name(), dtype)
        .hint(is_complex(dtype) ? "save the real and imaginary parts, or use .npy"
                                : "add --dtype uint8, or use .npy");
  }
  Item item = given;
  if (options.append && replacement.replaces_content()) {
    if (!is_arrow(*replacement.original()))
      throw Error("cannot append to {}: it is not an Arrow tensor", draft->name());
    const Member old = open_first_tensor(replacement.original(), {}, [&] {
      throw Error("cannot append to {}: what follows its first tensor would be lost",
                  draft->name());
    });
    item = appended(old, given);
    item.structure = appended_dimensions(old, given);
  }
  const std::string message = message_for(item.numbers->type, dimension_names_in(item.structure));
  FileSink sink({draft, std::ssize(message), item.numbers->type, draft->name()});
  draft->write_at(0, std::as_bytes(std::span(message)));
  item.numbers->fill(sink);
}

}  // namespace ndc::io
