#include "io/formats/writing.h"

#include "engine/base/warnings.h"

namespace ndc::io {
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

Error already_exists(const std::string& address) {
  return Error("{} exists, and --no-clobber refuses to replace it", address);
}

}  // namespace ndc::io
