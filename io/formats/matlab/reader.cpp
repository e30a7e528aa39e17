#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/codecs/codec.h"
#include "io/codecs/filters.h"
#include "io/codecs/recode.h"
#include "io/conventions/booleans.h"
#include "io/conventions/matlab.h"
#include "io/conventions/sparse_members.h"
#include "io/formats/matlab/elements.h"
#include "io/formats/matlab/matlab5.h"
#include "io/store/virtual_file.h"

namespace ndc::io::matlab {
namespace {

/// MATLAB may store numbers in a narrower type than their class.
SourcePtr numbers_of(const Element& element, const Matrix& matrix, const Shape& shape,
                     const std::string& address) {
  const Type type = element.type == Type::utf16 ? Type::uint16 : element.type;
  const auto codes = std::ranges::find(number_codes(), static_cast<int>(type), &NumberCodes::type);
  if (codes == number_codes().end())
    throw Error("{} is damaged: its numbers have an unknown type", address);
  return std::make_shared<FileSource>(
      FileExtent{element.content, 0, {codes->dtype, shape}, address, matrix.big_endian, true});
}

/// `parts` has the real numbers, and for a complex dtype the imaginary ones too.
SourcePtr in_dtype(const std::vector<SourcePtr>& parts, DType dtype) {
  const SourcePtr& real = parts[0];
  if (real->type().dtype == dtype) return real;
  ReadCost cost = real->cost();
  cost.per_element += 16;
  return function_source(
      {dtype, real->type().shape}, real->layout(), cost, real->describe(),
      [parts, dtype](const Region& region, std::byte* out) {
        const Index count = element_count(shape_of(region));
        const Index size = itemsize(real_part_of(dtype));
        for (const SourcePtr& part : parts) {
          ScratchFrame frame;
          std::byte* const stored = frame.take(count * itemsize(part->type().dtype));
          std::byte* const cast = parts.size() == 1 ? out : frame.take(count * size);
          part->read(region, stored);
          cast_numbers(part->type().dtype, stored, count, real_part_of(dtype), cast);
          if (cast != out)
            copy_box({count}, size, {std::exchange(out, out + size), {2 * size}}, {cast, {size}});
        }
      });
}

SourcePtr take_values(Matrix& matrix, DType dtype, const Shape& shape, const std::string& address) {
  if (element_count(shape) == 0 && matrix.next >= matrix.content->size())
    return StoredArray::in_memory(
        {(matrix.flags & logical_flag) != 0 ? DType::boolean : dtype, shape});
  Element real = matrix.take();
  if ((matrix.flags & logical_flag) != 0) {
    // MATLAB tags the bytes of a sparse logical matrix as doubles.
    if (real.content->size() < 2 * element_count(shape)) real.type = Type::uint8;
    return as_logical(in_dtype({numbers_of(real, matrix, shape, address)}, DType::uint8));
  }
  std::vector<SourcePtr> parts{numbers_of(real, matrix, shape, address)};
  if ((matrix.flags & complex_flag) == 0) return in_dtype(parts, dtype);
  parts.push_back(numbers_of(matrix.take(), matrix, shape, address));
  return in_dtype(parts, dtype == DType::float32 ? DType::complex64 : DType::complex128);
}

SourcePtr open_text(Matrix matrix, const std::string& address) {
  if (element_count(matrix.shape) == 0) return text_in_memory(address, {}, {""});
  Element element = matrix.take();
  if (element.type == Type::utf8 || element.type == Type::utf32) {
    require_memory_for("the text of " + address, 8 * element.content->size());
    const std::string stored = element.content->bytes_at(0, element.content->size());
    const std::string from = element.type == Type::utf8 ? "UTF-8"
                             : matrix.big_endian        ? "UTF-32BE"
                                                        : "UTF-32LE";
    const bool is_one_row = element_count(matrix.shape) == matrix.shape[1];
    std::optional<std::string> text =
        Recoder(from, is_one_row ? "UTF-8" : "UTF-32LE").convert(stored);
    if (!text || (!is_one_row && std::ssize(*text) != 4 * element_count(matrix.shape)))
      throw Error("{} holds text that is not valid Unicode, or does not fit its shape", address);
    if (is_one_row) return text_in_memory(address, {}, {std::move(*text)});
    element = {Type::uint32, file_in_memory(std::move(*text), address), 0};
    matrix.big_endian = false;
    return char_rows_as_text(numbers_of(element, matrix, matrix.shape, address));
  }
  return char_rows_as_text(
      in_dtype({numbers_of(element, matrix, matrix.shape, address)}, DType::uint16));
}

SourcePtr open_sparse(Matrix matrix, const std::string& address, Metadata metadata) {
  if (matrix.shape.size() != 2) throw Error("{} is damaged: a sparse matrix has two axes", address);
  const Element rows = matrix.take();
  const SourcePtr pointers = numbers_of(matrix.take(), matrix, {matrix.shape[1] + 1}, address);
  const long double last = read_exactly(*pointers, matrix.shape[1], 1)[0];
  if (!(last >= 0 && last <= static_cast<long double>(rows.content->size())))
    throw Error("the sparse array {} is damaged: it claims more values than it has", address);
  const Shape count{static_cast<Index>(last)};
  SparseParts parts{SparseParts::Scheme::columns,
                    take_values(matrix, DType::float64, count, address),
                    {numbers_of(rows, matrix, count, address)},
                    pointers};
  metadata.stored_as = stored_as_sparse("csc", count[0]);
  return sparse_source(
      {parts.values->type().dtype, matrix.shape}, address, [parts] { return parts; },
      std::move(metadata));
}

/// The matrices of the cells, or of the fields of each struct in turn.
std::vector<FilePtr> take_matrices(Matrix& matrix, Index count, const std::string& address) {
  if (count > (matrix.content->size() - matrix.next) / tag_bytes)
    throw Error("{} is damaged: it has fewer members than it claims", address);
  require_memory_for("listing " + address, 256 * count);
  std::vector<FilePtr> contents;
  while (std::ssize(contents) < count) {
    throw_if_interrupted();
    contents.push_back(matrix.take().content);
  }
  return contents;
}

/// Null unless each cell is one string.
SourcePtr cells_as_text(const Matrix& cells, const std::vector<FilePtr>& contents,
                        const std::string& address) {
  const auto is_string = [&](const FilePtr& content) {
    const Matrix cell(content, cells.big_endian);
    return cell.kind() == Class::text && cell.shape.size() == 2 && cell.shape[0] <= 1;
  };
  if (contents.empty() || !std::ranges::all_of(contents, is_string)) return nullptr;
  const auto read = [contents, address, big_endian = cells.big_endian](Index first, Index count) {
    Strings strings;
    for (const FilePtr& content : std::span(contents).subspan(first, count))
      strings.push_back(lone_string(open_text({content, big_endian}, address)));
    return strings;
  };
  return with_axes(text_source(address, Shape(cells.shape.rbegin(), cells.shape.rend()), read),
                   fortran_order(static_cast<int>(cells.shape.size())));
}

Member open_container(Matrix matrix, const std::string& address, bool is_compressed, int depth) {
  constexpr int deepest = 200;
  if (depth > deepest)
    throw Error("{} nests more than {} deep, which is the limit", address, deepest);
  const bool is_struct = matrix.kind() == Class::structure;
  const Strings fields = is_struct ? matrix.take_field_names() : Strings{""};
  const Index count = fields.empty() ? 0 : element_count(matrix.shape);
  const std::vector<FilePtr> contents =
      take_matrices(matrix, std::min(count, matrix.content->size()) * std::ssize(fields), address);
  if (SourcePtr text = is_struct ? nullptr : cells_as_text(matrix, contents, address)) return text;
  const auto opener = [=, big_endian = matrix.big_endian](const FilePtr& content,
                                                          const std::string& own) -> Opener {
    return [=] { return open_matrix({content, big_endian}, own, is_compressed, depth + 1); };
  };
  const auto struct_at = [&](Index position, const std::string& own) {
    Listing listing{own};
    for (std::size_t index = 0; index < fields.size(); ++index)
      listing.members.emplace_back(fields[index], opener(contents[position * fields.size() + index],
                                                         own + "/" + fields[index]));
    return listed_group(std::move(listing));
  };
  if (is_struct && count == 1) return struct_at(0, address);
  Listing listing{address};
  for (Index position = 0; position < count; ++position) {
    const std::string own = formatted("{}/{}", address, position);
    listing.members.emplace_back(
        last_name(own), is_struct ? Opener([group = struct_at(position, own)] { return group; })
                                  : opener(contents[position], own));
  }
  listing.metadata = [is_struct, shape = matrix.shape] {
    return Metadata{.encoding = shared(Encoding{.shape = shape}),
                    .stored_as = formatted("{} {}", is_struct ? struct_array : cell_array, shape)};
  };
  return listed_group(std::move(listing));
}

}  // namespace

Member open_matrix(const Matrix& matrix, const std::string& address, bool is_compressed,
                   int depth) {
  Metadata metadata;
  if (is_compressed) {
    metadata.filters = {"gzip"};
    metadata.encoding = shared(Encoding{.compression = parse_compression("gzip")});
  }
  if (matrix.kind() == Class::cell || matrix.kind() == Class::structure)
    return open_container(matrix, address, is_compressed, depth);
  if (matrix.kind() == Class::sparse) return open_sparse(matrix, address, std::move(metadata));
  const auto codes = std::ranges::find(number_codes(), static_cast<int>(matrix.kind()),
                                       &NumberCodes::matrix_class);
  if (matrix.kind() != Class::text && codes == number_codes().end())
    throw Error("{} is a MATLAB object or function, which ndc does not read", address)
        .hint("save plain arrays from MATLAB, and strings as char");
  if (matrix.kind() == Class::text && matrix.shape[0] > 1) metadata.stored_as = char_matrix;
  Matrix rest = matrix;
  const SourcePtr array = matrix.kind() == Class::text
                              ? open_text(rest, address)
                              : take_values(rest, codes->dtype, matrix.shape, address);
  return with_metadata(with_address(array, address), [metadata] { return metadata; });
}

}  // namespace ndc::io::matlab

namespace ndc::io {

bool is_matlab5(const File& file) {
  using namespace std::string_view_literals;
  const std::string mark = file.bytes_at(matlab::header_bytes - 4, 4);
  return (mark == "\0\1IM"sv || mark == "\1\0MI"sv) && is_ascii(file.bytes_at(0, 4)) &&
         file.bytes_at(0, 4).find('\0') == std::string::npos;
}

Member open_matlab5(const FilePtr& file, const ReadOptions& /*options*/) {
  Listing listing{file->name() + ":/"};
  for (const matlab::Variable& variable : matlab::read_variables(file)) {
    if (variable.name.empty()) continue;
    listing.members.emplace_back(variable.name, [variable,
                                                 big_endian = matlab::is_big_endian(*file),
                                                 address = listing.address + variable.name] {
      return matlab::open_matrix({variable.matrix, big_endian}, address, variable.is_compressed);
    });
  }
  return listed_group(std::move(listing));
}

}  // namespace ndc::io
