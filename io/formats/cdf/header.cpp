#include "io/formats/cdf/header.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/conventions/convention.h"
#include "io/store/byte_reader.h"
#include "io/store/segments.h"

namespace ndc::io::cdf {
namespace {

/// By their codes, from 1. The second is `char`, and the last five are in CDF-5 alone.
constexpr std::array dtypes{DType::int8,    DType::uint8,   DType::int16, DType::int32,
                            DType::float32, DType::float64, DType::uint8, DType::uint16,
                            DType::uint32,  DType::int64,   DType::uint64};
constexpr Index char_code = 2;
constexpr Index classic_codes = 6;

enum ListTag : std::uint8_t { dimension_list = 10, variable_list = 11, attribute_list = 12 };

constexpr Index longest_header = 256 * mebibyte;

Index code_of_dtype(DType dtype) {
  return dtypes.rend() - std::find(dtypes.rbegin(), dtypes.rend(), dtype);
}

class HeaderReader {
 public:
  explicit HeaderReader(const FilePtr& file) : file_(file), bytes_(*file, 3, true) {
    contents_.version = static_cast<int>(bytes_.number(1));
  }

  Contents read() {
    const std::string records = bytes_.take(size_bytes());
    const bool is_streamed = records.find_first_not_of('\xff') == records.npos;
    std::set<std::string> names;
    for (Index left = list_length(dimension_list); left > 0; --left) {
      const auto& [own, length] = contents_.dimensions.emplace_back(name(), 0);
      if (!names.insert(own).second) throw damaged("two dimensions have one name");
      contents_.dimensions.back().second = size();
      if (length == 0 && !std::exchange(contents_.unlimited, own).empty())
        throw damaged("it has two unlimited dimensions");
    }
    contents_.metadata = attributes(file_->name() + ":/");
    std::vector<FileExtent> extents;
    names.clear();
    for (Index left = list_length(variable_list); left > 0; --left) {
      extents.push_back(variable());
      if (!names.insert(contents_.variables.back().name).second)
        throw damaged("two variables have one name");
    }
    open_variables(extents,
                   is_streamed ? std::nullopt : std::optional<Index>(number_in(records, true)));
    return std::move(contents_);
  }

 private:
  Error damaged(std::string_view reason) const {
    return Error("{} is damaged: {}", file_->name(), reason);
  }
  Index size_bytes() const { return contents_.version == 5 ? 8 : 4; }
  Index size() { return bytes_.number(size_bytes()); }

  std::string padded(Index count, Index each) {
    if (count > longest_header || count * each > longest_header - bytes_.position())
      throw damaged(
          formatted("its header is past the limit of {}", byte_size_text(longest_header)));
    std::string content = bytes_.take(count * each);
    bytes_.skip(-count * each & 3);
    return content;
  }

  std::string name() {
    std::string text(trimmed_end(padded(size(), 1), std::string_view("\0", 1)));
    if (text.empty()) throw damaged("a name is empty");
    return text;
  }

  Index list_length(ListTag wanted) {
    const Index tag = bytes_.number(4);
    const Index length = size();
    if (tag != wanted && (tag != 0 || length != 0)) throw damaged("its header has an unknown part");
    return length;
  }

  Index type_code() {
    const Index code = bytes_.number(4);
    if (code < 1 || code > std::ssize(dtypes))
      throw damaged(formatted("it has the unknown type {}", code));
    return code;
  }

  Metadata attributes(const std::string& owner) {
    std::vector<std::pair<std::string, Member>> values;
    for (Index left = list_length(attribute_list); left > 0; --left) {
      const std::string own = name();
      const Index code = type_code();
      const DType dtype = dtypes[code - 1];
      const Index count = size();
      const std::string stored = padded(count, itemsize(dtype));
      if (code == char_code) {
        values.emplace_back(
            own,
            text_in_memory(own, {}, {std::string(trimmed_end(stored, std::string_view("\0", 1)))}));
        continue;
      }
      const auto numbers = StoredArray::in_memory({dtype, count == 1 ? Shape() : Shape{count}});
      std::ranges::copy(bytes_of(stored), numbers->data());
      FileDType{dtype, true}.decode(numbers->data(), count);
      values.emplace_back(own, numbers);
    }
    return {attribute_group(owner, std::move(values))};
  }

  /// Until the number of records is known, a record variable has one.
  FileExtent variable() {
    Variable& variable = contents_.variables.emplace_back(Variable{name(), {}, {}, nullptr});
    FileExtent extent{file_, 0, {}, file_->name() + ":/" + variable.name, true};
    for (Index left = checked_ndim(size()); left > 0; --left) {
      const Index number = size();
      if (number >= std::ssize(contents_.dimensions))
        throw damaged("a variable has an unknown dimension");
      const auto& [dimension, length] = contents_.dimensions[number];
      if (length == 0 && !variable.dimensions.empty())
        throw damaged("its unlimited dimension is not a variable's first");
      variable.dimensions.push_back(dimension);
      extent.type.shape.push_back(std::max<Index>(length, 1));
    }
    variable.metadata = attributes(extent.name);
    const Index code = type_code();
    variable.is_characters = code == char_code;
    extent.type.dtype = dtypes[code - 1];
    extent.type.validate();
    bytes_.skip(size_bytes());  // Its size, which is wrong for one past 4 GiB.
    extent.offset = bytes_.number(contents_.version == 1 ? 4 : 8);
    variable.stored = std::make_shared<StoredArray>(extent.type);
    return extent;
  }

  /// A file that was streamed does not say how many records it has.
  void open_variables(std::vector<FileExtent>& extents, std::optional<Index> records) {
    const Index stride = std::max<Index>(contents_.record_bytes(), 1);
    const Index end = file_->size();
    if (records && *records < 0) throw damaged("its number of records is negative");
    for (std::size_t index = 0; index < extents.size(); ++index) {
      Variable& variable = contents_.variables[index];
      FileExtent& extent = extents[index];
      const Index slab = extent.type.nbytes();
      const Index present = end - extent.offset;
      Index count = 1;
      if (contents_.has_records(variable)) {
        if (!records) records = std::max<Index>(present, 0) / stride;
        extent.type.shape[0] = count = *records;
        extent.type.validate();
      }
      if (count == 0) {
        variable.stored = StoredArray::in_memory(extent.type);
      } else if (present < slab || (count > 1 && (present - slab) / stride < count - 1)) {
        // A variable that is cut short spoils no other.
        variable.stored = function_source(
            extent.type, Layout::dense(extent.type, extent.order()), {}, extent.name,
            [error = Error("{} is truncated: the file ends at byte {}", extent.name, end)](
                const Region& /*region*/, std::byte* /*out*/) { throw Error(error); });
        variable.metadata.problem = extent.name + " is truncated";
      } else if (count == 1 || slab == stride) {
        variable.stored = std::make_shared<FileSource>(extent);
      } else {
        variable.stored = segmented_source(
            extent, extent.type.size() / count,
            [first = extent.offset, stride](Index record) { return first + record * stride; });
      }
    }
    for (auto& [dimension, length] : contents_.dimensions) {
      if (dimension == contents_.unlimited) length = records.value_or(0);
    }
  }

  const FilePtr& file_;
  ByteReader bytes_;
  Contents contents_;
};

class HeaderWriter {
 public:
  HeaderWriter(const Contents& contents, const std::string& file)
      : contents_(contents), file_(file) {}

  std::pair<std::string, std::vector<Index>> write() {
    bytes_ = std::string("CDF") + static_cast<char>(contents_.version);
    std::map<std::string, Index> numbers;
    Index records = 0;
    for (const auto& [name, length] : contents_.dimensions) {
      numbers.emplace(name, numbers.size());
      if (name == contents_.unlimited) records = length;
    }
    put_size(records);
    put_list(dimension_list, std::ssize(numbers));
    for (const auto& [name, length] : contents_.dimensions) {
      if (length == 0 && name != contents_.unlimited)
        throw Error(
            "cannot save into {}: in classic netCDF only an unlimited dimension can be empty, and "
            "not '{}'",
            file_, name);
      put_padded(name, std::ssize(name));
      put_size(name == contents_.unlimited ? 0 : length);
    }
    put_attributes(contents_.metadata);
    put_list(variable_list, std::ssize(contents_.variables));
    std::vector<std::size_t> places;
    for (const Variable& variable : contents_.variables) {
      put_padded(variable.name, std::ssize(variable.name));
      put_size(std::ssize(variable.dimensions));
      for (const std::string& dimension : variable.dimensions) put_size(numbers.at(dimension));
      put_attributes(variable.metadata);
      put(variable.is_characters ? char_code : code_of_dtype(variable.stored->type().dtype), 4);
      const Index slab = round_up(contents_.slab_bytes(variable), 4);
      contents_.version == 5 ? put(slab, 8) : put(std::min<Index>(slab, UINT32_MAX), 4);
      places.push_back(bytes_.size());
      put(0, offset_bytes());
    }
    const std::vector<Index> offsets = lay_out();
    for (std::size_t index = 0; index < places.size(); ++index)
      bytes_.replace(places[index], offset_bytes(),
                     number_as_bytes(offsets[index], offset_bytes(), true));
    return {std::move(bytes_), offsets};
  }

 private:
  Index offset_bytes() const { return contents_.version == 1 ? 4 : 8; }

  Error too_large() const {
    return Error("cannot save into {}: that is more than classic netCDF of version {} holds", file_,
                 contents_.version)
        .hint("save to a new .nc file, which is netCDF-4");
  }

  /// Only the very last variable may pass 4 GiB, except in CDF-5.
  std::vector<Index> lay_out() const {
    std::vector<Index> offsets(contents_.variables.size());
    Index next = std::ssize(bytes_);
    bool is_full = false;
    for (const bool with_records : {false, true}) {
      for (std::size_t index = 0; index < offsets.size(); ++index) {
        const Variable& variable = contents_.variables[index];
        if (contents_.has_records(variable) != with_records) continue;
        if (is_full || (contents_.version == 1 && next > INT32_MAX)) throw too_large();
        const Index slab = round_up(contents_.slab_bytes(variable), 4);
        is_full = contents_.version != 5 &&
                  slab > (contents_.version == 1 ? INT32_MAX : UINT32_MAX) - Index{3};
        offsets[index] = std::exchange(next, next + slab);
      }
    }
    return offsets;
  }

  void put(Index number, Index size) { bytes_ += number_as_bytes(number, size, true); }

  void put_size(Index size) {
    if (contents_.version != 5 && size > INT32_MAX) throw too_large();
    put(size, contents_.version == 5 ? 8 : 4);
  }

  void put_list(ListTag tag, Index length) {
    put(length == 0 ? 0 : tag, 4);
    put_size(length);
  }

  void put_padded(std::string_view content, Index count) {
    put_size(count);
    bytes_.append(content).append(-content.size() & 3, '\0');
  }

  void put_attributes(const Metadata& metadata) {
    const Strings names = attribute_names(metadata);
    put_list(attribute_list, std::ssize(names));
    for (const std::string& name : names) {
      const SourcePtr value = std::get<SourcePtr>(metadata.attributes->find(name).value());
      const ArrayType& type = value->type();
      put_padded(name, std::ssize(name));
      put(is_text(type.dtype) ? char_code : code_of_dtype(type.dtype), 4);
      if (is_text(type.dtype)) {
        std::string text = read_strings(*value, 0, 1)[0];
        if (name == "_FillValue") text.resize(1);
        put_padded(text, std::ssize(text));
        continue;
      }
      std::vector<std::byte> numbers(type.nbytes());
      read_run(*value, 0, type.size(), numbers.data());
      FileDType{type.dtype, true}.decode(numbers.data(), type.size());
      put_padded(text_of(numbers), type.size());
    }
  }

  const Contents& contents_;
  const std::string& file_;
  std::string bytes_;
};

}  // namespace

const Variable* Contents::find(const std::string& name) const {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found != variables.end() ? &*found : nullptr;
}

bool Contents::has_dtype(DType dtype) const {
  const Index code = code_of_dtype(dtype);
  return code > 0 && (version == 5 || code <= classic_codes);
}

Index Contents::slab_bytes(const Variable& variable) const {
  const ArrayType& type = variable.stored->type();
  return has_records(variable) ? ArrayType{type.dtype, with_length(type.shape, 0, 1)}.nbytes()
                               : type.nbytes();
}

Index Contents::record_bytes() const {
  Index total = 0;
  Index padding = 0;
  Index count = 0;
  for (const Variable& variable : variables) {
    if (!has_records(variable)) continue;
    // Past this no file could hold one record, and the sum cannot overflow.
    const Index slab = std::min(slab_bytes(variable), Index{1} << 60);
    total = std::min(total + slab, Index{1} << 60);
    padding += -slab & 3;
    ++count;
  }
  return count == 1 ? total : total + padding;
}

Contents read_contents(const FilePtr& file) { return HeaderReader(file).read(); }

std::pair<std::string, std::vector<Index>> header_for(const Contents& contents,
                                                      const std::string& file) {
  return HeaderWriter(contents, file).write();
}

}  // namespace ndc::io::cdf
