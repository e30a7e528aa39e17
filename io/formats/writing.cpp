#include "io/formats/writing.h"

#include <algorithm>
#include <set>

#include "engine/base/warnings.h"
#include "io/codecs/filters.h"

namespace ndc::io {
namespace {

void require_array_for(std::span<const Item> items, const Shape& lengths, std::string_view noun) {
  const auto has_axes = [&](const Item& item) {
    return !item.is_group() && item.shape().size() == lengths.size();
  };
  if (lengths.empty() || std::ranges::any_of(items, [&](const Item& item) {
        return has_axes(item) && !is_sparse(item.structure);
      }))
    return;
  if (std::ranges::any_of(items, has_axes))
    throw Error("the {} {} do not apply to a sparse array", noun, lengths)
        .hint("leave them out, or save x.toarray()");
  if (items.size() > 1) throw Error("no array has as many axes as the {} {}", noun, lengths);
  throw Error("the {} {} do not suit shape {}", noun, lengths,
              items[0].is_group() ? Shape() : items[0].shape())
      .hint("give one length for each axis");
}

class EmittingSink final : public Sink {
 public:
  EmittingSink(DType dtype, const EmitBytes& emit) : itemsize_(itemsize(dtype)), emit_(emit) {}

  void write(const Region& region, const std::byte* data) override {
    const std::size_t bytes = element_count(shape_of(region)) * itemsize_;
    emit_({reinterpret_cast<const char*>(data), bytes});
  }

  bool is_sequential() const override { return true; }

 private:
  Index itemsize_;
  const EmitBytes& emit_;
};

}  // namespace

void PendingFills::add(const Item::Numbers& numbers, std::unique_ptr<Sink> sink) {
  // Each array of a pass adds a buffer to its tiles.
  constexpr std::size_t most_at_once = 16;
  if (!numbers.queue_fill) return numbers.fill(*sink);
  writes_.push_back(numbers.queue_fill(*sinks_.emplace_back(std::move(sink))));
  if (writes_.size() == most_at_once) finish();
}

void PendingFills::finish() {
  for (const std::function<void()>& write : writes_) write();
  writes_.clear();
  sinks_.clear();
}

void emit_numbers(const Item::Numbers& numbers, const EmitBytes& emit) {
  EmittingSink sink(numbers.type.dtype, emit);
  numbers.fill(sink);
}

void check_together(std::span<const Item> items, const StoreOptions& options,
                    const std::string& file) {
  std::set<std::string> arrays;
  for (const Item& item : items) {
    if (item.is_group()) continue;
    if (!arrays.insert(item.path).second) throw duplicate_member(file + ":/" + item.path);
  }
  for (const Item& item : items) {
    for (auto end = item.is_group() ? item.path.size() : item.path.rfind('/');
         end != std::string::npos && end > 0; end = item.path.rfind('/', end - 1)) {
      if (arrays.contains(item.path.substr(0, end)))
        throw Error("{}:/{} would be both an array and a group", file, item.path.substr(0, end));
    }
  }
  require_array_for(items, options.chunks, "chunks");
  require_array_for(items, options.shards, "shards");
}

Item::Numbers as_big_endian(Item::Numbers numbers) {
  const DType dtype = numbers.type.dtype;
  const auto swap = [dtype](const std::byte* native, Index count, std::byte* out) {
    std::copy_n(native, count * itemsize(dtype), out);
    FileDType{dtype, true}.decode(out, count);
  };
  return recoded_as({.path = {}, .numbers = std::move(numbers)}, dtype, swap).numbers.value();
}

Item::Numbers cast_exactly(Item::Numbers numbers, DType dtype, const std::string& address,
                           const std::string& reason) {
  const auto cast = [=, from = numbers.type.dtype](const std::byte* given, Index count,
                                                   std::byte* out) {
    ScratchFrame frame;
    const auto as = [&](DType own, const std::byte* values, DType other) {
      std::byte* const converted = frame.take(count * itemsize(other));
      cast_numbers(own, values, count, other, converted);
      return std::span(converted, count * itemsize(other));
    };
    cast_numbers(from, given, count, dtype, out);
    // A change of sign alone would survive the way back.
    if (!std::ranges::equal(as(dtype, out, from), std::span(given, count * itemsize(from))) ||
        !std::ranges::equal(as(dtype, out, DType::float64), as(from, given, DType::float64)))
      throw Error("cannot save {}: a value does not fit {}, and {}", address, dtype, reason);
  };
  return recoded_as({.path = {}, .numbers = std::move(numbers)}, dtype, cast).numbers.value();
}

void warn_of_kept_members(const std::string& address, const Strings& names) {
  if (names.empty()) return;
  warn(Error("{} keeps {}, which the saved group lacks", address, some_names(names))
           .hint("--replace, or replace=True, leaves only what is saved"));
}

Error not_in_format(const std::string& file, std::string_view format) {
  return Error("cannot save into {}: it exists and is not in {} format", file, format);
}

Error duplicate_member(const std::string& address) {
  return Error("two members would both be {}", address);
}

Error no_appending_to_parts(const std::string& address) {
  return Error("cannot append to {}: it is sparse, nullable or a categorical", address)
      .hint("save the concatenation instead");
}

Error already_exists(const std::string& address) {
  return Error("{} exists, and --no-clobber refuses to replace it", address)
      .as(ExceptionClass::file_exists_error);
}

}  // namespace ndc::io
