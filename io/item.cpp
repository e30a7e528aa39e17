#include "io/item.h"

#include "engine/core/runs.h"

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

}  // namespace

void PendingFills::add(const Item::Numbers& numbers, std::unique_ptr<Sink> sink) {
  // Each array of a pass adds a buffer to its tiles.
  constexpr std::size_t most_at_once = 16;
  if (!numbers.enlist) return numbers.fill(*sink);
  writes_.push_back(numbers.enlist(*sinks_.emplace_back(std::move(sink))));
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

Error already_exists(const std::string& address) {
  return Error("{} exists, and --no-clobber refuses to replace it", address);
}

}  // namespace ndc
