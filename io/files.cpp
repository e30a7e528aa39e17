#include "io/files.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <utility>

#include "engine/base/warnings.h"
#include "io/codecs/chunk_sink.h"
#include "io/opening.h"
#include "io/reopening.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

std::string joined_words(std::string_view words) {
  const std::vector<std::string_view> all = split_text(words);
  return joined({all.begin(), all.end()});
}

std::unique_ptr<Replacement> new_lock(const std::string& path) {
  const Format* const format = format_by_extension(path);
  return std::make_unique<Replacement>(path, format != nullptr && format->is_folder());
}

void check_options(const Format& format, const StoreOptions& options) {
  if (options.compression && options.compression->codec != "none" &&
      !is_among(options.compression->codec, format.codecs)) {
    throw Error("{} files cannot be compressed with {}", format.name, options.compression->codec)
        .hint("{}", format.codecs.empty() ? "save it as HDF5, Zarr or .npz, which can"
                                          : formatted("they take {}", joined_words(format.codecs)));
  }
  if (!options.chunks.empty() && !format.has_chunks)
    throw Error("{} files have no chunks", format.name)
        .hint("--chunks is for HDF5, netCDF and Zarr");
  if ((!options.shards.empty() || options.zarr_format) && !format.is_folder())
    throw Error("{} is for Zarr, and this is {}",
                options.zarr_format ? "--zarr-format" : "--shards", format.name);
  if (options.shard_bytes && !format.has_shards)
    throw Error("{} files have no shards", format.name).hint("--shard-size is for safetensors");
  if (options.in_place && !format.edits_in_place())
    throw Error("{} files cannot be edited in place", format.name).hint("--in-place is for HDF5");
  if (options.append && format.is_picture()) throw Error("a picture cannot be appended to");
  if (options.no_clobber && options.append)
    throw Error("--no-clobber and --append contradict each other");
  if (options.replace && (options.no_clobber || options.append))
    throw Error("--replace and {} contradict each other",
                options.append ? "--append" : "--no-clobber");
}

}  // namespace

Address output_address(const std::string& text, const StoreOptions& options) {
  Address address = Address::parse(text);
  if (is_url(address.path)) throw Error("cannot write {}: a URL can only be read", address.path);
  if (!options.shard_bytes || !lower_case(address.path).ends_with(".safetensors")) return address;
  if (file_exists(address.path))
    throw Error("{} exists, and would be loaded in place of the shards", address.path)
        .hint("remove it, or choose another name");
  address.path += ".index.json";
  return address;
}

const Format& output_format(const Address& address, const StoreOptions& options) {
  const Format* format =
      options.plain_text ? &default_text_format() : format_by_extension(address.path);
  if (format == nullptr) {
    std::vector<std::string> extensions;
    for (const Format& known : all_formats()) {
      extensions.insert(extensions.end(), known.extensions.begin(), known.extensions.end());
    }
    throw Error("the name '{}' does not end as any format that ndc writes", address.path)
        .hint("ndc writes {}", joined(extensions));
  }
  if (!format->is_container() && !address.member.empty()) {
    throw Error("{} can hold one array, so it has no member '{}'", address.path, address.member);
  }
  if (("/" + address.member + "/").find("/../") != std::string::npos) {
    throw Error("'..' does not mean the parent group in '{}'", address.member);
  }
  check_options(*format, options);
  return *format;
}

void check_sparse(const Item& item, const Format& format, const StoreOptions& options) {
  if (!is_sparse(item.structure)) return;
  if (!format.holds_sparse) {
    throw Error("ndc saves no sparse array in {} files", format.name)
        .hint("save asarray(x), with all its zeros, or use .npz, .h5, .zarr or .mtx");
  }
  if (item.numbers && computed_as(item.numbers->type.dtype) != item.numbers->type.dtype &&
      format.is_container())
    warn(Error("SciPy and AnnData cannot read a sparse array of {}", item.numbers->type.dtype)
             .hint("add --dtype float32"));
  if (options.append)
    throw Error("a sparse array cannot be appended").hint("save the concatenation instead");
}

Member Files::load(const Address& address, ReadOptions options) const {
  return open(address, std::move(options), true);
}

bool Files::exists(const std::string& path) const {
  return scheduler_.broadcast("whether a file exists", has_pending(path) || is_input(path));
}

std::unique_ptr<Replacement> Files::lock_for_save(const Address& address) const {
  const std::string file = resolve_output_path(address.path);
  std::unique_ptr<Replacement> held;
  if (!pending_.contains(file)) scheduler_.run_once([&] { held = lock(address, file); });
  return held;
}

GroupPtr Files::peek(const Address& address) const {
  try {
    return exists(address.path) ? plain_group_in(open(address, {}, false)) : nullptr;
  } catch (const Error&) {
    return nullptr;  // If that matters, the save says why.
  }
}

Member Files::open(const Address& address, ReadOptions options, bool is_load) const {
  options.scheduler = &scheduler_;
  if (std::error_code ignored; address.is_standard_stream() || is_url(address.path) ||
                               std::filesystem::is_other(address.path, ignored))
    return member_at(open_path(address.path, options), address.member);
  const std::string file = resolve_output_path(address.path);
  write_queued(file);
  const auto pending = pending_.find(file);
  if (pending == pending_.end()) {
    if (is_load && file == expected_) {
      scheduler_.run_once([&] {
        if (!expected_lock_) expected_lock_ = new_lock(address.path);
      });
    }
    const ReadLog::Version version = ReadLog::Version::at(file);
    const Member root = open_path(address.path, options);
    if (is_load) reads_.note(file, address.plain_member(), version, root, options);
    return member_at(root, address.member);
  }
  const Pending& saved = pending->second;
  if (!saved.copy) {
    saved.copy = scheduler_.share_file(std::filesystem::path(file).parent_path(), address.path,
                                       [&](const File& copy) { saved.edit->copy_to(copy); });
  }
  if (!saved.copy) return member_at(saved.edit->content(options), address.member);
  const Format& format = *format_by_extension(saved.path);
  return member_at(format.is_folder()
                       ? format.open_draft(saved.copy, options)
                       : open_locally(format_by_content(*saved.copy), saved.copy, options),
                   address.member);
}

void Files::expect_save(const std::string& path) {
  expected_lock_ = nullptr;
  expected_ = resolve_output_path(path);
}

std::unique_ptr<Replacement> Files::lock(const Address& address, const std::string& file) const {
  return file == expected_ && expected_lock_ ? std::move(expected_lock_) : new_lock(address.path);
}

void Files::note_commit(const std::string& file, const Replacement& replacement) const {
  if (replacement.original()) reads_.note_own_change(file, ReadLog::Change::made_by(replacement));
}

void Files::write_queued(const std::string& file) const {
  if (const auto queue = append_queues_.extract(file)) queue.mapped().finish(reads_);
}

void Files::write_queued_appends() const {
  while (!append_queues_.empty()) write_queued(append_queues_.begin()->first);
}

void Files::end_due_queues() const {
  for (auto next = append_queues_.begin(); next != append_queues_.end();) {
    if (const auto& [file, queue] = *next++; queue.is_due()) write_queued(file);
  }
}

void Files::save(const Address& address, std::vector<Item> items, StoreOptions options,
                 std::unique_ptr<Replacement> held) {
  options.scheduler = &scheduler_;
  const Format& format = output_format(address, options);
  if (format.is_container())
    return save_in_container(address, format, std::move(items), options, std::move(held));
  const auto write = [&](std::span<const Item> to_write) {
    const std::string file = resolve_output_path(address.path);
    const Item& item = to_write.front();
    // The queue neither compresses, nor could it take a lock that this run already holds.
    const bool compresses = options.compression && options.compression->codec != "none";
    const bool may_wait = options.append && !compresses && !(file == expected_ && expected_lock_);
    if (const auto queue = append_queues_.find(file);
        may_wait && queue != append_queues_.end() && queue->second.try_add(item)) {
      if (queue->second.is_due()) write_queued(file);
      return;
    }
    // A checkpoint must never be ahead of the log that the program wrote before it.
    if (!options.append) write_queued_appends();
    write_queued(file);
    end_due_queues();
    const std::unique_ptr<Replacement> replacement = lock(address, file);
    const AppendQueue::Clock::time_point began = AppendQueue::Clock::now();
    if (options.no_clobber && replacement->original()) throw already_exists(address.path);
    if (!options.append) reads_.require_current(file, address.path, to_write, false);
    std::optional<Appender> appender;
    if (options.append && format.append != nullptr && replacement->replaces_content()) {
      appender = format.append(*replacement, item, options);
    } else {
      format.write(*replacement, item, options);
    }
    replacement->commit();
    note_commit(file, *replacement);
    if (appender && scheduler_.is_only_process())
      append_queues_.try_emplace(file, *replacement, std::move(*appender), began);
  };
  scheduler_.save({std::move(items), write, ChunkSink::deserialize});
}

void Files::save_in_container(const Address& address, const Format& format, std::vector<Item> items,
                              const StoreOptions& options, std::unique_ptr<Replacement> held) {
  const std::string member = address.plain_member();
  for (Item& item : items) {
    item.path = join_member_paths(item.is_beside ? parent_member_path(member) : member, item.path);
    if (item.link_target) item.link_target = join_member_paths(member, *item.link_target);
    if (item.path.empty() && !item.is_group()) item.path = format.array_member;
  }
  // The first item says what is replaced.
  const bool replaces_file = options.replace && member.empty();
  if (replaces_file && !items[0].is_group()) items.insert(items.begin(), Item());
  // Resolving takes a system call for each folder, which counts in a loop of small saves.
  const auto same = std::ranges::find(pending_, address.path,
                                      [](const auto& entry) { return entry.second.path; });
  const std::string file = same != pending_.end() ? same->first : resolve_output_path(address.path);
  const bool is_first_save = !pending_.contains(file);
  if (is_first_save) make_room();
  Pending fresh{address.path};
  // Only an edit in place has anything to keep before its first save has finished.
  if (!options.in_place) fresh.graceful_shutdown = nullptr;
  Pending& pending = is_first_save ? fresh : pending_[file];
  pending.last_save = ++save_count_;
  pending.copy = nullptr;
  const bool commits_now = is_first_save && options.in_place;
  const auto write = [&](std::span<const Item> to_write) {
    if (is_first_save) pending.replacement = held ? std::move(held) : lock(address, file);
    if (!options.append && !options.no_clobber)
      reads_.require_current(file, address.path, to_write, options.replace);
    if (is_first_save && replaces_file) pending.replacement->start_empty();
    if (is_first_save) pending.edit = format.edit(format, *pending.replacement, options);
    pending.edit->save(to_write, options);
    if (!commits_now) return;
    commit(file, pending);
    pending.edit = nullptr;
    pending.replacement = nullptr;
  };
  IoScheduler::Save save{std::move(items), write, ChunkSink::deserialize};
  if (commits_now) {
    save.while_another_writes = [&](const IoScheduler::Work& take_part) {
      format.while_edited_elsewhere(address.path, take_part);
    };
  }
  scheduler_.save(save);
  if (!is_first_save || commits_now) return;
  fresh.graceful_shutdown = std::make_unique<GracefulShutdown>();
  pending_.emplace(file, std::move(fresh));
}

bool Files::has_pending(const std::string& path) const {
  return !pending_.empty() && pending_.contains(resolve_output_path(path));
}

Strings Files::pending_in(const std::string& folder) const {
  Strings names;
  if (pending_.empty()) return names;
  const std::filesystem::path resolved =
      resolve_output_path((folder.empty() ? "." : folder) + "/name");
  for (const auto& entry : pending_) {
    const std::filesystem::path path = entry.first;
    if (path.parent_path() == resolved.parent_path()) names.push_back(path.filename());
  }
  return names;
}

void Files::make_room() {
  constexpr Index most_pending = 64;
  const bool has_room =
      std::ssize(pending_) < std::clamp<Index>(descriptor_share() / 4, 1, most_pending);
  if (scheduler_.broadcast("what to save", has_room)) return;
  const auto oldest =
      std::min_element(pending_.begin(), pending_.end(), [](const auto& left, const auto& right) {
        return left.second.last_save < right.second.last_save;
      });
  const auto entry = pending_.extract(oldest);
  commit(entry.key(), entry.mapped());
}

void Files::commit(const std::string& file, const Pending& pending) {
  write_queued_appends();
  const Uninterruptible uninterruptible;
  scheduler_.run_once([&] {
    pending.edit->commit();
    note_commit(file, *pending.replacement);
  });
}

void Files::commit() {
  expected_.clear();
  expected_lock_ = nullptr;
  reads_.release_files();
  std::exception_ptr failure;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  };
  while (!append_queues_.empty()) attempt([this] { write_queued_appends(); });
  for (const auto& entry : std::exchange(pending_, {}))
    attempt([&] { commit(entry.first, entry.second); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ndc::io
