#include "io/files.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <utility>

#include "engine/core/ranks/job.h"
#include "engine/core/ranks/shared_file.h"
#include "engine/core/warnings.h"
#include "io/hdf5/hdf5.h"
#include "io/led_save.h"
#include "io/opening.h"
#include "io/reopening.h"
#include "io/replacement.h"

namespace ndc {
namespace {

void check_options(const Format& format, const StoreOptions& options) {
  const std::vector<std::string_view> codecs = split_text(format.codecs);
  if (options.compression &&
      std::count(codecs.begin(), codecs.end(), options.compression->codec) == 0) {
    throw Error("{} files cannot be compressed with {}", format.name, options.compression->codec)
        .hint("HDF5 takes gzip, zstd and lzf, and .npz takes gzip");
  }
  if (!options.chunks.empty() && !format.has_chunks)
    throw Error("{} files have no chunks", format.name).hint("--chunks is for HDF5");
  if (options.in_place && !format.has_chunks)
    throw Error("{} files cannot be edited in place", format.name).hint("--in-place is for HDF5");
  if (options.append && format.is_picture) throw Error("a picture cannot be appended to");
  if (options.no_clobber && options.append)
    throw Error("--no-clobber and --append contradict each other");
}

}  // namespace

const Format& output_format(const Address& address, const StoreOptions& options) {
  const Format* format = format_by_extension(address.path);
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
    throw Error("{} files cannot hold a sparse array", format.name)
        .hint("save asarray(x), with all its zeros, or use .npz, .h5 or .mtx");
  }
  if (item.numbers && item.numbers->type.dtype == DType::float16 && format.is_container())
    warn(Error("SciPy and AnnData cannot read a sparse array of float16")
             .hint("add --dtype float32"));
  if (options.append)
    throw Error("a sparse array cannot be appended").hint("save the concatenation instead");
}

Member Files::load(const Address& address, const ReadOptions& options) const {
  const auto pending =
      pending_.empty() ? pending_.end() : pending_.find(resolve_output_path(address.path));
  if (pending == pending_.end()) return member_at(open_path(address.path, options), address.member);
  const Pending& saved = pending->second;
  if (!is_in_step()) return member_at(saved.edit->content(options), address.member);
  if (!saved.copy) {
    const SharedFile copy(std::filesystem::path(pending->first).parent_path(), address.path);
    on_first_rank([&] { saved.edit->copy_to(*copy.writable()); });
    saved.copy = copy.open_for_reading();
  }
  const Alone alone;
  return member_at(format_by_content(*saved.copy).open(saved.copy, options), address.member);
}

void Files::save(const Address& address, std::vector<Item> items, const StoreOptions& options) {
  const Format& format = output_format(address, options);
  if (!format.is_container()) {
    return lead_save(std::move(items), [&](std::span<const Item> led) {
      Replacement replacement(address.path);
      if (options.no_clobber && replacement.original()) throw already_exists(address.path);
      format.write(replacement, led.front(), options);
      replacement.commit();
    });
  }

  const std::string member = address.plain_member();
  for (Item& item : items) {
    item.path = join_member_paths(member, item.path);
    if (item.path.empty() && !item.is_group()) item.path = default_member;
  }
  const std::string key = resolve_output_path(address.path);
  if (const auto found = pending_.find(key); found != pending_.end()) {
    Pending& pending = found->second;
    pending.last_save = ++save_count_;
    pending.copy = nullptr;
    return lead_save(std::move(items),
                     [&](std::span<const Item> led) { pending.edit->save(led, options); });
  }
  const auto is_group = [](const Item& item) { return item.is_group(); };
  if (address.path.ends_with(".h5ad") && std::none_of(items.begin(), items.end(), is_group) &&
      as_on_first_rank("what to save", !file_exists(address.path))) {
    warn(Error("{} will hold only this array, so anndata cannot open it", address.path)
             .hint("save into a copy of a whole .h5ad file"));
  }
  make_room();
  std::unique_ptr<Edit> kept;
  const auto save_first = [&] {
    lead_save(std::move(items), [&](std::span<const Item> led) {
      std::unique_ptr<Edit> edit = format.edit(address.path, options);
      edit->save(led, options);
      if (options.in_place) return edit->commit();
      kept = std::move(edit);
    });
  };
  options.in_place && !is_first_rank() ? while_written_elsewhere(address.path, save_first)
                                       : save_first();
  if (!options.in_place) pending_[key] = {std::move(kept), ++save_count_};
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
  if (as_on_first_rank("what to save", has_room)) return;
  const auto oldest =
      std::min_element(pending_.begin(), pending_.end(), [](const auto& left, const auto& right) {
        return left.second.last_save < right.second.last_save;
      });
  const std::unique_ptr<Edit> edit = std::move(pending_.extract(oldest).mapped().edit);
  on_first_rank([&] { edit->commit(); });
}

void Files::commit() {
  std::exception_ptr failure;
  for (const auto& entry : std::exchange(pending_, {})) {
    try {
      on_first_rank([&] { entry.second.edit->commit(); });
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ndc
