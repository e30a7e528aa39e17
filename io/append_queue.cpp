#include "io/append_queue.h"

#include <filesystem>

#include "engine/storage/file_array.h"
#include "engine/storage/runs.h"

namespace ndc::io {
namespace {

/// A shorter file takes no longer to copy than to sync.
constexpr Index smallest_file_to_wait_for = 256 * kibibyte;
/// Rows wait for up to so many times as long as the last write took.
constexpr int waits_for_each_write = 20;
constexpr std::size_t most_waiting = 1 << 15;

std::string form_of(const std::string& kind, const Shape& shape) {
  return shape.empty() ? kind : formatted("{} {}", kind, with_length(shape, 0, 0));
}

/// Empty for text, which is not queued.
std::string form_of(const Item& item) {
  if (item.numbers)
    return form_of(std::string(info_of(item.numbers->type.dtype).name), item.shape());
  const GroupPtr table = table_in(item.records.value());
  std::string form;
  for (const std::string& name : table ? table->names() : Strings()) {
    const Member column = member_at(*item.records, name);
    form +=
        formatted("{} {} {}, ", name.size(), name, form_of(kind_name(column), shape_of(column)));
  }
  return form;
}

Index first_length_of(const Item& item) { return item.shape().empty() ? 1 : item.shape()[0]; }

}  // namespace

bool AppendQueue::try_add(const Item& item, const Format& format) {
  if (Clock::now() >= deadline_ || items_.size() == most_waiting ||
      (item.records && !format.is_text) || form_.empty() || form_of(item) != form_ ||
      (!takes_any_length_ && first_length_of(item) != length_))
    return false;
  Item kept{.path = {}, .records = item.records};
  if (item.numbers) {
    if (!scratch_) scratch_ = File::create_unnamed(folder_, "the rows to append");
    const FileExtent extent{scratch_, scratch_->size(), item.numbers->type, scratch_->name()};
    FileSink sink(extent, false);
    item.numbers->fill(sink);
    kept.numbers = {extent.type, [extent](Sink& out) { copy_elements(FileSource(extent), out); }};
  }
  items_.push_back(std::move(kept));
  if (!graceful_shutdown_) graceful_shutdown_ = std::make_unique<GracefulShutdown>();
  return true;
}

void AppendQueue::note_written(const Item& item, const StoreOptions& options,
                               const Replacement& replacement, Clock::time_point began) {
  const std::string form = form_of(item);
  // Two lengths in a row show that the file takes the first axis for rows, and not for one row.
  takes_any_length_ = form == form_ && (takes_any_length_ || first_length_of(item) != length_);
  form_ = form;
  length_ = first_length_of(item);
  options_ = options;
  folder_ = std::filesystem::path(replacement.draft_path()).parent_path();
  const Clock::time_point now = Clock::now();
  const bool is_large = replacement.current()->size() >= smallest_file_to_wait_for;
  deadline_ = is_large ? now + waits_for_each_write * (now - began) : now;
}

std::vector<Item> AppendQueue::take_items() {
  scratch_ = nullptr;
  graceful_shutdown_ = nullptr;
  return std::exchange(items_, {});
}

}  // namespace ndc::io
