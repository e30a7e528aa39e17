#include "io/conventions/item_encoding.h"

#include "engine/storage/runs.h"
#include "engine/storage/scratch.h"
#include "engine/types/time_text.h"

namespace ndc::io {
namespace {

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

Item item_copying(const Member& member, std::string path) {
  Item item{.path = std::move(path), .metadata = metadata_of(member)};
  if (const SourcePtr numbers = numbers_in(member)) {
    item.numbers = {numbers->type(), [numbers](Sink& sink) { copy_elements(*numbers, sink); }};
  } else {
    item.records = member;
  }
  return item;
}

Item encoded(Item item) {
  const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
  if (!encoding || !item.numbers || std::exchange(item.is_encoded, true)) return item;
  // Such floats are only ever copied as they are stored.
  if (encoding->kind == ElementEncoding::Kind::other_float) {
    item.metadata = without_element_encoding(std::move(item.metadata));
    return item;
  }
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

Item recoded_as(Item item, DType dtype, decltype(ElementEncoding::encode) encode) {
  item = encoded(
      with_element_encoding(std::move(item), {.dtype = dtype, .encode = std::move(encode)}));
  item.metadata = without_element_encoding(std::move(item.metadata));
  item.is_encoded = false;
  return item;
}

Item recoded_times(Item item, DType time, DType dtype, const std::string& address) {
  const DType from = item.numbers.value().type.dtype;
  return recoded_as(std::move(item), dtype,
                    [=, forth = StepConverter(from, time), back = StepConverter(time, from)](
                        const std::byte* times, Index count, std::byte* out) {
                      auto* next = reinterpret_cast<std::int64_t*>(out);
                      for (const std::int64_t steps :
                           std::span(reinterpret_cast<const std::int64_t*>(times), count)) {
                        const std::optional<std::int64_t> converted = forth(steps);
                        if (!converted || back(*converted) != steps)
                          throw Error("cannot save {}: {} cannot hold {}", address, time,
                                      time_text(steps, from));
                        *next++ = *converted;
                      }
                    });
}

}  // namespace ndc::io
