#include "io/formats/fits/library.h"

#include <fitsio.h>

#include <charconv>
#include <cmath>
#include <set>

#include "engine/base/interrupt.h"
#include "engine/base/shared_library.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/chunks/chunked_source.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/handle_pool.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/convention.h"

namespace ndc::io::fits {
namespace {

void* cfitsio_symbol(const char* name) {
  static const SharedLibrary library(NDC_LIBCFITSIO);
  return library.required_symbol(name, "FITS files");
}

#define CFITSIO(function) NDC_LOADED(cfitsio_symbol, function)

std::string status_text(int status) {
  std::array<char, FLEN_STATUS> text{};
  CFITSIO(ffgerr)(status, text.data());
  CFITSIO(ffcmsg)();
  return text.data();
}

/// Held while a handle opens or closes, and for all else if the library was built without locks.
std::recursive_mutex cfitsio_mutex;

class Handle {
 public:
  explicit Handle(FilePtr file) : file_(std::move(file)) {
    const std::lock_guard lock(cfitsio_mutex);
    call(CFITSIO(ffdkopn), &fits_, formatted("/proc/self/fd/{}", file_->descriptor()).c_str(),
         READONLY);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): cfitsio is loaded by now.
  ~Handle() {
    const std::lock_guard lock(cfitsio_mutex);
    int status = 0;
    CFITSIO(ffclos)(fits_, &status);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  fitsfile* get() const { return fits_; }

  /// Adds the status that each of the library's functions takes last, and throws if it is set.
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    std::unique_lock lock(cfitsio_mutex, std::defer_lock);
    if (CFITSIO(fits_is_reentrant)() == 0) lock.lock();
    int status = 0;
    function(arguments..., &status);
    if (status > 0)
      throw Error("{} is truncated or damaged: {}", file_->name(), status_text(status));
  }

 private:
  FilePtr file_;
  fitsfile* fits_ = nullptr;
};

std::string unquoted(std::string_view value) {
  std::string text;
  for (std::size_t at = 1; at + 1 < value.size(); at += value[at] == '\'' ? 2 : 1)
    text += value[at];
  return std::string(trimmed_end(text, " "));
}

Member number_or_text(const std::string& name, std::string value) {
  if (value == "T" || value == "F") {
    auto flag = StoredArray::in_memory({DType::boolean, {}});
    *flag->data() = value == "T" ? std::byte{1} : std::byte{0};
    return flag;
  }
  std::string digits(trimmed(value, "+"));
  std::ranges::replace_if(
      digits, [](char letter) { return letter == 'D' || letter == 'd'; }, 'E');
  const std::optional<double> number = whole_text_as<double>(digits);
  if (!number) return text_in_memory(name, {}, {std::move(value)});
  if (digits.find_first_not_of("-0123456789") != digits.npos || *number < -0x1p63 ||
      *number >= 0x1p64)
    return float_attribute({*number});
  const long double exact = std::stold(digits);
  return one_number(exact, exact < 0x1p63L ? DType::int64 : DType::uint64);
}

struct Card {
  std::string name;
  std::string value;
  std::string comment;
  std::string stored;
};

/// Nothing for one that does not parse, which astropy passes over too.
std::optional<Card> card_at(const Handle& handle, int number) {
  std::array<char, FLEN_CARD> card{};
  std::array<char, FLEN_CARD> name{};
  std::array<char, FLEN_CARD> value{};
  std::array<char, FLEN_CARD> comment{};
  handle.call(CFITSIO(ffgrec), handle.get(), number, card.data());
  const std::string stored = formatted("{:<{}}", card.data(), card_bytes);
  int length = 0;
  int status = 0;
  CFITSIO(ffgknm)(card.data(), name.data(), &length, &status);
  // The library finds a value only after an equals sign, which the rest of a long string lacks.
  if (std::string_view(card.data()).starts_with("CONTINUE  "))
    std::string_view("REST    = ").copy(card.data(), 10);
  CFITSIO(ffpsvc)(card.data(), value.data(), comment.data(), &status);
  return status <= 0 ? std::optional(Card{name.data(), value.data(), comment.data(), stored})
                     : std::nullopt;
}

Metadata read_header(const Handle& handle, const std::string& owner) {
  int count = 0;
  handle.call(CFITSIO(ffghsp), handle.get(), &count, nullptr);
  std::vector<std::pair<std::string, Member>> values;
  std::map<std::string, CardNotes> notes;
  std::string* repeats = nullptr;  // Set while the cards repeat a keyword.
  std::map<std::string, Strings> commentary;
  for (int number = 1; number <= count; ++number) {
    const std::optional<Card> card = card_at(handle, number);
    if (!card || trimmed(card->stored, " ").empty()) continue;
    if (is_among(card->name, "HISTORY COMMENT")) {
      commentary[card->name].push_back(card->comment);
      continue;
    }
    if (card->value.empty()) {
      if (card->name != "CONTINUE") notes[""].verbatim += card->stored;
      continue;
    }
    if (card->name != "CONTINUE") {
      const auto [own, is_first] = notes.emplace(card->name, CardNotes{card->comment});
      repeats = is_first ? nullptr : &own->second.repeats;
    }
    if (repeats != nullptr) *repeats += card->stored;
    if (repeats != nullptr || card->name == "CONTINUE") continue;
    if (!card->value.starts_with('\'')) {
      if (card->value.starts_with('(')) notes[card->name].verbatim = card->stored;
      values.emplace_back(card->name, number_or_text(card->name, card->value));
      continue;
    }
    std::string text = unquoted(card->value);
    for (std::optional<Card> more; text.ends_with('&') && number < count &&
                                   (more = card_at(handle, number + 1)) && more->name == "CONTINUE";
         ++number)
      text.replace(text.size() - 1, 1, unquoted(more->value));
    values.emplace_back(card->name, text_in_memory(card->name, {}, {text}));
  }
  for (const auto& [name, lines] : commentary)
    values.emplace_back(name, text_in_memory(name, {}, {joined(lines, "\n")}));
  return {
      .attributes = attribute_group(owner, std::move(values)),
      .encoding = shared(Encoding{.cards = std::make_shared<decltype(notes)>(std::move(notes))})};
}

/// cfitsio allocates and divides by the sizes in a header, and goes on with a value that it could
/// not read, so they are checked before it sees them.
void require_valid_sizes(const File& file, const Hdu& hdu) {
  std::string block;
  const auto require = [&](bool is_valid, std::string_view keyword) {
    if (!is_valid)
      throw Error("{} is damaged: HDU {} has no valid {}", file.name(), hdu.number, keyword);
  };
  Strings mandatory;  // Those that must come next, last first.
  for (Index number = 1;; ++number) {
    const Index at = number * Index{card_bytes};
    if (number == 1 || at % block_bytes == 0)
      block = file.bytes_at(hdu.start + at - at % block_bytes, block_bytes);
    if (std::ssize(block) < block_bytes) return;
    const auto card = std::string_view(block).substr(at % block_bytes, card_bytes);
    const std::string_view keyword = trimmed_end(card.substr(0, 8), " ");
    constexpr Index invalid = INT64_MIN;
    const Index value =
        whole_text_as<Index>(trimmed(card.substr(9, card.find('/') - 9), " +")).value_or(invalid);
    if (number == 1) mandatory = {"NAXIS", "BITPIX"};
    if (!mandatory.empty()) {
      require(keyword == mandatory.back() && card[8] == '=' &&
                  value >= (keyword == "BITPIX" ? -64 : 0) &&
                  (!is_among(keyword, "NAXIS TFIELDS") || value <= most_axes_or_columns),
              mandatory.back());
      mandatory.pop_back();
      if (keyword != "NAXIS" || number != 2) continue;
      if (hdu.number > 0 && block.substr(0, card_bytes).find("TABLE") < 20)
        mandatory = {"TFIELDS", "GCOUNT", "PCOUNT"};
      for (Index axis = value; axis > 0; --axis) mandatory.push_back(formatted("NAXIS{}", axis));
    } else if (keyword.starts_with("ZTILE")) {
      require(value > 0, keyword);
    } else if (keyword == "END") {
      return;
    }
  }
}

/// Enough whole tiles to make about 256 KiB.
Shape chunk_of(const Hdu& hdu, const ArrayType& type) {
  Shape chunk;
  for (int axis = 0; axis < type.ndim(); ++axis) {
    const int number = type.ndim() - axis;
    chunk.push_back(std::clamp<Index>(
        hdu.count(formatted("ZTILE{}", number), number == 1 ? type.shape[axis] : 1), 1,
        std::max<Index>(type.shape[axis], 1)));
  }
  for (int axis = type.ndim() - 1; axis >= 0; --axis) {
    const Index wanted =
        std::max<Index>(256 * kibibyte / ArrayType{type.dtype, chunk}.nbytes(), 1) * chunk[axis];
    chunk[axis] = std::max<Index>(std::min(wanted, type.shape[axis]), 1);
  }
  return chunk;
}

class TiledImage final : public ChunkedSource {
 public:
  TiledImage(const FilePtr& file, const Hdu& hdu, const ArrayType& type, const Shape& chunk,
             std::string address)
      : ChunkedSource(type, chunk, 4 * ArrayType{type.dtype, chunk}.nbytes()),
        file_(file),
        address_(std::move(address)),
        handles_([file, number = hdu.number] {
          auto handle = std::make_unique<Handle>(file);
          handle->call(CFITSIO(ffmahd), handle->get(), number + 1, nullptr);
          handle->call(CFITSIO(ffpscl), handle->get(), 1.0, 0.0);
          return handle;
        }) {
    for (Index column = 1; column <= hdu.count("TFIELDS"); ++column)
      is_quantized_ = is_quantized_ || hdu.text(formatted("TTYPE{}", column)) == "ZSCALE";
    is_quantized_ = is_inexact(type.dtype) && (is_quantized_ || hdu.number_at("ZSCALE"));
  }

  std::string describe() const override { return address_; }

 private:
  void decode_chunk(const Shape& origin, std::byte* out) const override {
    const DType dtype = type().dtype;
    const Shape extent = chunk_extent(type().shape, chunk_shape(), origin);
    std::vector<long> first;
    std::vector<long> last;
    for (std::size_t axis = origin.size(); axis-- > 0;) {
      first.push_back(origin[axis] + 1);
      last.push_back(origin[axis] + extent[axis]);
    }
    std::vector<long> steps(first.size(), 1);
    const int code = dtype == DType::uint8     ? TBYTE
                     : dtype == DType::int16   ? TSHORT
                     : dtype == DType::int32   ? TINT
                     : dtype == DType::int64   ? TLONGLONG
                     : dtype == DType::float32 ? TFLOAT
                                               : TDOUBLE;
    // Asked to mark gaps among floats that are stored as they are, the library would mark
    // infinities too.
    float narrow_gap = NAN;
    double wide_gap = NAN;
    void* const gap = !is_quantized_   ? nullptr
                      : code == TFLOAT ? static_cast<void*>(&narrow_gap)
                                       : &wide_gap;
    ScratchFrame frame;
    std::byte* const dense = extent == chunk_shape() ? out : frame.take(chunk_bytes());
    handles_.use([&](const Handle& handle) {
      int has_gaps = 0;
      handle.call(CFITSIO(ffgsv), handle.get(), code, first.data(), last.data(), steps.data(), gap,
                  dense, &has_gaps);
    });
    file_->require_unchanged();
    const Index size = itemsize(dtype);
    if (dense != out)
      copy_box(extent, size, {out, c_strides(chunk_shape(), size)},
               {dense, c_strides(extent, size)});
  }

  FilePtr file_;
  std::string address_;
  bool is_quantized_ = false;
  mutable HandlePool<Handle> handles_;
};

}  // namespace

std::string Hdu::text(const std::string& keyword) const {
  return lone_string(find_attribute(header, keyword));
}

std::optional<long double> Hdu::number_at(const std::string& keyword) const {
  const std::optional<Member> value = find_attribute(header, keyword);
  const SourcePtr numbers = value ? numbers_in(*value) : nullptr;
  return numbers && is_ordinary_real(numbers->type().dtype)
             ? std::optional(read_exactly(*numbers, 0, 1)[0])
             : std::nullopt;
}

Index Hdu::count(const std::string& keyword, std::optional<Index> otherwise) const {
  const std::optional<long double> found = number_at(keyword);
  if (!found && otherwise) return *otherwise;
  if (!found || *found < 0 || *found >= 0x1p62L || *found != std::floor(*found))
    throw Error("the header of HDU {} is damaged: it has no valid {}", number, keyword);
  return static_cast<Index>(*found);
}

std::vector<Hdu> read_hdus(const FilePtr& file) {
  // Opening already reads the first header.
  require_valid_sizes(*file, {});
  const Handle handle(file);
  std::vector<Hdu> all;
  do {
    throw_if_interrupted();
    const Index start = all.empty() ? 0 : all.back().end;
    Hdu& hdu = all.emplace_back(
        Hdu{.number = static_cast<int>(all.size()), .start = start, .end = file->size()});
    try {
      if (hdu.number > 0) require_valid_sizes(*file, hdu);
      std::array<LONGLONG, 3> places{};
      handle.call(CFITSIO(ffmahd), handle.get(), hdu.number + 1, nullptr);
      handle.call(CFITSIO(ffghadll), handle.get(), &places[0], &places[1], &places[2]);
      if (places[1] <= start || places[2] < places[1])
        throw Error("{} is damaged: HDU {} has an impossible size", file->name(), hdu.number);
      hdu.header = read_header(handle, formatted("{}:{}", file->name(), hdu.number));
      hdu.data_start = places[1];
      hdu.end = places[2];
      const std::string kind = hdu.text("XTENSION");
      int ignored = 0;
      hdu.kind = CFITSIO(fits_is_compressed_image)(handle.get(), &ignored) != 0
                     ? Hdu::Kind::compressed_image
                 : is_among(kind, "BINTABLE A3DTABLE") ? Hdu::Kind::binary_table
                 : kind == "TABLE"                     ? Hdu::Kind::ascii_table
                                                       : Hdu::Kind::image;
    } catch (const Error& error) {
      hdu.problem = error.what();
    }
  } while (file->has_at(all.back().end, "XTENSION"));
  file->require_unchanged();
  return all;
}

SourcePtr open_tiles(const FilePtr& file, const Hdu& hdu, const ArrayType& type,
                     const std::string& address) {
  return std::make_shared<TiledImage>(file, hdu, type, chunk_of(hdu, type), address);
}

std::string make_card(const std::string& keyword, const std::string& value,
                      const std::string& comment) {
  std::array<char, FLEN_CARD> card{};
  std::string changeable = value;
  int status = keyword.size() < FLEN_KEYWORD && value.size() < FLEN_VALUE ? 0 : BAD_KEYCHAR;
  CFITSIO(ffmkky)(keyword.c_str(), changeable.data(), comment.c_str(), card.data(), &status);
  std::string text = card.data();
  // The library cuts a string short to make it fit.
  if (status > 0 || text.find(value) == text.npos)
    throw Error("a FITS header cannot hold the keyword '{}' with its value", keyword);
  text.resize(card_bytes, ' ');
  return text;
}

}  // namespace ndc::io::fits
