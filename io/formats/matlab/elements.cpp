#include "io/formats/matlab/elements.h"

#include "engine/base/interrupt.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/deflate_stream.h"
#include "io/store/virtual_file.h"

namespace ndc::io::matlab {
namespace {

/// Enough for the class, the shape and the name of any matrix.
constexpr Index start_bytes = 512;

class InflatedElement final : public VirtualFile {
 public:
  InflatedElement(const FilePtr& packed, bool big_endian) : VirtualFile(packed->name()) {
    inflate_stream(
        *packed, [&](std::string_view bytes) { start_ += bytes; }, start_bytes);
    if (std::ssize(start_) < tag_bytes)
      throw Error("{} is damaged: a compressed variable is empty", name());
    const Index size = tag_bytes + static_cast<Index>(number_in(start_.substr(4, 4), big_endian));
    // Deflate shrinks by at most 1,032 to 1.
    if (size / 1032 > packed->size())
      throw Error("{} is damaged: a variable claims more bytes than it can unpack to", name());
    whole_ = materialized_on_first_read(
        {DType::uint8, {size}}, name(), [packed, size](StoredArray& bytes) {
          Index done = 0;
          inflate_stream(*packed, [&](std::string_view piece) {
            if (done + std::ssize(piece) > round_up(size, tag_bytes))
              throw Error("{} is damaged: a variable unpacks past its size", packed->name());
            if (const Index some = std::min(std::ssize(piece), size - done); some > 0)
              bytes.write({{done, some}}, bytes_of(piece).data());
            done += std::ssize(piece);
          });
          if (done < size)
            throw Error("{} is damaged: a variable unpacks short of its size", packed->name());
        });
  }

  Index size() const override { return whole_->type().size(); }

 private:
  void read_within(Index offset, std::span<std::byte> out) const override {
    if (offset + std::ssize(out) > std::ssize(start_))
      return whole_->read({{offset, std::ssize(out)}}, out.data());
    start_.copy(reinterpret_cast<char*>(out.data()), out.size(), offset);
  }

  std::string start_;
  SourcePtr whole_;
};

/// The content of an element that is a short part of a header.
std::string short_content(const Element& element, Index most) {
  if (element.content->size() > most)
    throw Error("{} is damaged: a header is too long", element.content->name());
  return element.content->bytes_at(0, most);
}

}  // namespace

std::span<const NumberCodes> number_codes() {
  static constexpr std::array table = std::to_array<NumberCodes>({
      {DType::int8, 1, 8},
      {DType::uint8, 2, 9},
      {DType::int16, 3, 10},
      {DType::uint16, 4, 11},
      {DType::int32, 5, 12},
      {DType::uint32, 6, 13},
      {DType::float32, 7, 7},
      {DType::float64, 9, 6},
      {DType::int64, 12, 14},
      {DType::uint64, 13, 15},
  });
  return table;
}

Element element_at(const FilePtr& holder, Index offset, bool big_endian) {
  const std::string tag =
      part_of_file(holder, offset, tag_bytes, holder->name())->bytes_at(0, tag_bytes);
  const auto first = static_cast<Index>(number_in(tag.substr(0, 4), big_endian));
  const auto type = static_cast<Type>(first & 0xFF);
  // Up to four bytes may lie in the tag itself, with their count beside the type.
  if (const Index count = first >> 16; count > 0)
    return {type, part_of_file(holder, offset + 4, std::min<Index>(count, 4), holder->name()),
            offset + tag_bytes};
  const auto size = static_cast<Index>(number_in(tag.substr(4), big_endian));
  return {type, part_of_file(holder, offset + tag_bytes, size, holder->name()),
          offset + tag_bytes + (type == Type::compressed ? size : round_up(size, tag_bytes))};
}

Matrix::Matrix(FilePtr its_content, bool is_big_endian)
    : content(std::move(its_content)), big_endian(is_big_endian) {
  if (content->size() == 0) return;
  flags = number_in(short_content(take(), 8).substr(0, 4), big_endian);
  // An object of a newer class has no shape here.
  if (kind() != Class::opaque) {
    const std::string lengths = short_content(take(), Index{4} * max_dimensions);
    shape.clear();
    for (std::size_t at = 0; at + 4 <= lengths.size(); at += 4)
      shape.push_back(static_cast<std::int32_t>(number_in(lengths.substr(at, 4), big_endian)));
    if (shape.size() < 2) throw Error("{} is damaged: a matrix has no shape", content->name());
    ArrayType{kind() == Class::sparse ? DType::boolean : DType::complex128, shape}.validate();
  }
  name = short_content(take(), 64 * kibibyte);
}

Strings Matrix::take_field_names() {
  const std::size_t length = number_in(short_content(take(), 4), big_endian);
  const std::string all = short_content(take(), 16 * mebibyte);
  Strings names;
  for (std::size_t at = 0; length > 0 && at + length <= all.size(); at += length)
    names.emplace_back(all.substr(at, length).c_str());
  return names;
}

bool is_big_endian(const File& file) { return file.has_at(header_bytes - 2, "MI"); }

std::vector<Variable> read_variables(const FilePtr& file) {
  const bool big_endian = is_big_endian(*file);
  std::vector<Variable> all;
  for (Index offset = header_bytes; offset < file->size();) {
    throw_if_interrupted();
    Element element = element_at(file, offset, big_endian);
    const Index end = std::min(element.end, file->size());
    const bool is_compressed = element.type == Type::compressed;
    if (is_compressed)
      element =
          element_at(std::make_shared<InflatedElement>(element.content, big_endian), 0, big_endian);
    if (element.type != Type::matrix)
      throw Error("{} is damaged: it has no variable at byte {}", file->name(), offset);
    all.push_back({Matrix(element.content, big_endian).name, offset,
                   part_of_file(file, offset, end - offset, file->name()), element.content,
                   is_compressed});
    offset = end;
  }
  return all;
}

}  // namespace ndc::io::matlab
