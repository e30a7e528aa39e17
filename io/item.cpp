#include "io/item.h"

#include "engine/base/warnings.h"
#include "engine/storage/runs.h"
#include "engine/storage/scratch.h"

namespace ndc {
namespace {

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

class EncodingSink final : public Sink {
 public:
  EncodingSink(Sink& stored, ElementEncodingPtr encoding)
      : stored_(stored), encoding_(std::move(encoding)) {}

  void write(const Region& region, const std::byte* data) override {
    const Index count = element_count(shape_of(region));
    ScratchFrame frame;
    std::byte* const numbers = frame.take(count * itemsize(encoding_->dtype));
    encoding_->encode(data, count, numbers);
    stored_.write(region, numbers);
  }

  bool is_sequential() const override { return stored_.is_sequential(); }
  Shape chunk() const override { return stored_.chunk(); }

 private:
  Sink& stored_;
  ElementEncodingPtr encoding_;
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

Item item_copying(const Member& member, std::string path) {
  Item item{.path = std::move(path), .metadata = metadata_of(member)};
  if (const auto* numbers = std::get_if<SourcePtr>(&member)) {
    item.numbers = {(*numbers)->type(),
                    [source = *numbers](Sink& sink) { copy_elements(*source, sink); }};
  } else {
    item.records = member;
  }
  return item;
}

Item encoded(Item item) {
  const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
  if (!encoding || !item.numbers || std::exchange(item.is_encoded, true)) return item;
  Item::Numbers& numbers = *item.numbers;
  numbers.type.dtype = encoding->dtype;
  if (!encoding->encode) return item;
  numbers.fill = [encoding, fill = numbers.fill](Sink& stored) {
    EncodingSink sink(stored, encoding);
    fill(sink);
  };
  if (!numbers.queue_fill) return item;
  numbers.queue_fill = [encoding,
                        queue_fill = numbers.queue_fill](Sink& stored) -> std::function<void()> {
    const auto sink = std::make_shared<EncodingSink>(stored, encoding);
    return [sink, write = queue_fill(*sink)] { write(); };
  };
  return item;
}

Item with_element_encoding(Item item, ElementEncoding elements) {
  item.metadata = without_element_encoding(std::move(item.metadata));
  set_element_encoding(item.metadata, std::move(elements));
  item.is_encoded = false;
  return item;
}

void emit_numbers(const Item::Numbers& numbers, const EmitBytes& emit) {
  EmittingSink sink(numbers.type.dtype, emit);
  numbers.fill(sink);
}

EmitBytes writing_to(const FilePtr& file, Index offset) {
  return [file, offset](std::string_view bytes) mutable {
    file->write_at(offset, std::as_bytes(std::span(bytes)));
    offset += std::ssize(bytes);
  };
}

void warn_of_kept_members(const std::string& address, const Strings& names) {
  if (names.empty()) return;
  warn(Error("{} keeps {}, which the saved group lacks", address, some_names(names))
           .hint("--replace, or replace=True, leaves only what is saved"));
}

Error already_exists(const std::string& address) {
  return Error("{} exists, and --no-clobber refuses to replace it", address);
}

}  // namespace ndc
