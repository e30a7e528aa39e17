#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <complex>

#include "engine/storage/flat_source.h"
#include "engine/storage/stored_array.h"
#include "engine/types/element_types.h"
#include "io/conventions/sparse_members.h"
#include "io/formats/mtx/lines.h"
#include "io/formats/mtx/mtx.h"

namespace ndc::io::mtx {
namespace {

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

Error not_a(const Lines& lines, std::string_view word, std::string_view what) {
  return lines.complaint(
      formatted("'{}' is not {}", one_line(std::string(first_characters(word, 40))), what));
}

template <class T>
T number_at(const Lines& lines, std::size_t place) {
  std::string_view word = lines.words()[place];
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  if constexpr (std::integral<T>) {
    const auto [end, failure] = std::from_chars(word.begin(), word.end(), value);
    if (failure != std::errc() || end != word.end())
      throw not_a(lines, word, formatted("an integer of {}", dtype_of<T>));
  } else if (const char* const end = fast_float::from_chars(word.begin(), word.end(), value).ptr;
             end != word.end() || word.empty()) {
    // Fortran may write a D before the exponent.
    std::string respelt(word);
    if (end != word.end() && (*end == 'D' || *end == 'd')) respelt[end - word.begin()] = 'e';
    const char* const last = respelt.data() + respelt.size();
    if (word.empty() || fast_float::from_chars(respelt.data(), last, value).ptr != last)
      throw not_a(lines, word, "a number");
  }
  return value;
}

/// The banner and the sizes.
struct Header {
  bool is_sparse;
  bool is_pattern;
  DType dtype;
  Symmetry symmetry;
  Shape shape;
  Index count;  ///< Of the lines with values.

  /// Leaves `lines` on the last line that it reads.
  Header(Lines& lines, const File& file) {
    lines.next();
    if (lines.words().size() < 5)
      throw lines.complaint("the banner must name an object, a format, a field and a symmetry");
    const auto choice = [&](std::size_t place, std::string_view choices) {
      const std::vector<std::string_view> names = split_text(choices);
      const auto found = std::find(names.begin(), names.end(), lower_case(lines.words()[place]));
      if (found == names.end())
        throw not_a(lines, lines.words()[place], "one of: " + joined({names.begin(), names.end()}));
      return found - names.begin();
    };
    choice(1, "matrix");
    is_sparse = choice(2, "array coordinate") == 1;
    const auto field = choice(3, is_sparse ? "real double integer unsigned-integer complex pattern"
                                           : "real double integer unsigned-integer complex");
    dtype = std::array{DType::float64, DType::float64,    DType::int64,
                       DType::uint64,  DType::complex128, DType::float64}[field];
    is_pattern = lower_case(lines.words()[3]) == "pattern";
    symmetry = static_cast<Symmetry>(choice(4, dtype == DType::uint64
                                                   ? "general symmetric"
                                                   : "general symmetric skew-symmetric hermitian"));

    if (!lines.next_with_data())
      throw Error("{} is truncated: it has no line of sizes", file.name());
    if (lines.words().size() != (is_sparse ? 3 : 2))
      throw lines.complaint(is_sparse ? "expected the numbers of rows, columns and entries"
                                      : "expected the numbers of rows and columns");
    shape = {number_at<Index>(lines, 0), number_at<Index>(lines, 1)};
    try {
      validate_sparse_shape(shape);
    } catch (const Error& error) {
      throw lines.complaint(error.what());
    }
    if (symmetry != Symmetry::general && shape[0] != shape[1])
      throw lines.complaint("a matrix with a symmetry must be square");
    const Index below_diagonal = (element_count(shape) - shape[0]) / 2;
    count = is_sparse ? number_at<Index>(lines, 2)
            : symmetry == Symmetry::general
                ? element_count(shape)
                : below_diagonal + (symmetry == Symmetry::skew ? 0 : shape[0]);
    if (count < 0) throw lines.complaint("the number of entries is negative");
    if (count > file.size() / 2)
      throw Error("{} is truncated: it is too short for {} entries", file.name(), count);
  }

  template <class T>
  T mirrored(T value) const {
    if constexpr (Complex<T>) {
      if (symmetry == Symmetry::hermitian) return std::conj(value);
    } else if constexpr (std::integral<T>) {
      return symmetry == Symmetry::skew ? static_cast<T>(0 - static_cast<std::uint64_t>(value))
                                        : value;
    }
    return symmetry == Symmetry::skew ? -value : value;
  }
};

/// Fills a 1-D array from its start.
template <class T>
class Column {
 public:
  Column(Index count, const std::string& name)
      : array_(std::make_shared<StoredArray>(ArrayType{dtype_of<T>, {count}}, name)) {
    array_->allocate();
  }

  void add(T value) {
    batch_.push_back(value);
    if (batch_.size() == 8192) flush();
  }

  SourcePtr finish() {
    flush();
    return array_;
  }

 private:
  void flush() {
    if (!batch_.empty())
      array_->write({{written_, std::ssize(batch_)}},
                    reinterpret_cast<const std::byte*>(batch_.data()));
    written_ += std::ssize(batch_);
    batch_.clear();
  }

  std::shared_ptr<StoredArray> array_;
  std::vector<T> batch_;
  Index written_ = 0;
};

/// Calls `visit(value)` on each line of values.
template <class T, class Visit>
void for_each_entry(const File& file, const Header& header, Lines& lines, Visit visit) {
  const std::size_t first = header.is_sparse ? 2 : 0;
  const std::size_t words = first + (header.is_pattern ? 0 : Complex<T> ? 2 : 1);
  for (Index done = 0; done < header.count; ++done) {
    if (!lines.next_with_data())
      throw Error("{} is truncated: it has {} of its {} entries", file.name(), done, header.count);
    if (lines.words().size() != words)
      throw lines.complaint(formatted("expected {}, but found {}",
                                      counted(static_cast<Index>(words), "number"),
                                      lines.words().size()));
    if constexpr (Complex<T>) {
      visit(T(number_at<double>(lines, first), number_at<double>(lines, first + 1)));
    } else {
      visit(header.is_pattern ? T{1} : number_at<T>(lines, first));
    }
  }
  if (lines.next_with_data())
    throw lines.complaint(
        formatted("there are more entries than the {} that the header promises", header.count));
}

template <class T>
SparseParts read_entries(const File& file, const Header& header, Lines& lines) {
  const Index count = header.count * (header.symmetry == Symmetry::general ? 1 : 2);
  std::array<Column<Index>, 2> indices{{{count, file.name()}, {count, file.name()}}};
  Column<T> values(count, file.name());
  for_each_entry<T>(file, header, lines, [&](T value) {
    const std::array position{number_at<Index>(lines, 0), number_at<Index>(lines, 1)};
    for (const std::size_t axis : {0, 1}) {
      if (position[axis] < 1 || position[axis] > header.shape[axis])
        throw lines.complaint(formatted("{} {} is out of bounds: it must be from 1 to {}",
                                        axis == 0 ? "row" : "column", position[axis],
                                        header.shape[axis]));
      indices[axis].add(position[axis] - 1);
      if (header.symmetry != Symmetry::general) indices[axis].add(position[1 - axis] - 1);
    }
    values.add(value);
    // On the diagonal this zero is summed away.
    if (header.symmetry != Symmetry::general)
      values.add(position[0] == position[1] ? T{} : header.mirrored(value));
  });
  return {SparseParts::Scheme::coordinates,
          values.finish(),
          {indices[0].finish(), indices[1].finish()}};
}

/// Gives the columns one after another.
template <class T>
SourcePtr read_columns(const File& file, const Header& header, Lines& lines) {
  if (header.symmetry == Symmetry::general) {
    Column<T> values(header.count, file.name());
    for_each_entry<T>(file, header, lines, [&](T value) { values.add(value); });
    return values.finish();
  }
  const Index size = header.shape[0];
  const auto matrix = std::make_shared<StoredArray>(ArrayType{dtype_of<T>, {size * size}},
                                                    file.name(), "a symmetric Matrix Market array");
  matrix->allocate();
  auto* const elements = reinterpret_cast<T*>(matrix->data());
  std::fill_n(elements, size * size, T{});
  const Index gap = header.symmetry == Symmetry::skew ? 1 : 0;
  Index row = gap;
  Index column = 0;
  for_each_entry<T>(file, header, lines, [&](T value) {
    elements[row * size + column] = header.mirrored(value);
    elements[column * size + row] = value;
    if (++row == size) row = ++column + gap;
  });
  return matrix;
}

using Fields = Types<double, std::int64_t, std::uint64_t, Complex128>;

/// Its elements are a 1-D array's, in Fortran order.
class ColumnSource final : public FlatSource {
 public:
  ColumnSource(const Header& header, SourcePtr columns)
      : FlatSource({header.dtype, header.shape}, fortran_order(2)), columns_(std::move(columns)) {}

  std::string describe() const override { return columns_->describe(); }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    columns_->read({{first, count}}, out);
  }

  SourcePtr columns_;
};

}  // namespace
}  // namespace ndc::io::mtx

namespace ndc::io {

bool is_mtx(const File& file) {
  const Index start = file.has_at(0, byte_order_mark) ? std::ssize(byte_order_mark) : 0;
  const std::string text = lower_case(file.bytes_at(start, 256));
  // Some writers leave out one of the two signs.
  const std::size_t word = text.find_first_not_of("% \t\r\n");
  return word != text.npos && word > 0 && text[word - 1] == '%' &&
         text.substr(word).starts_with(lower_case(mtx_banner.substr(2)));
}

Member open_mtx(const FilePtr& file, const ReadOptions& /*options*/) {
  using namespace mtx;
  Lines lines(file);
  const Header header(lines, *file);
  if (!header.is_sparse) {
    return std::make_shared<ColumnSource>(
        header, visit_type(Fields{}, header.dtype,
                           [&]<class T>() { return read_columns<T>(*file, header, lines); }));
  }
  const auto parse = [file] {
    Lines all(file);
    const Header again(all, *file);
    return visit_type(Fields{}, again.dtype,
                      [&]<class T>() { return read_entries<T>(*file, again, all); });
  };
  return sparse_source({header.dtype, header.shape}, file->name(), parse,
                       {.stored_as = stored_as_sparse("coo", header.count)});
}

}  // namespace ndc::io
