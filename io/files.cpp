#include "io/files.h"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <utility>

#include "engine/core/settings.h"
#include "engine/core/warnings.h"
#include "io/hdf5/hdf5.h"
#include "io/npy/npy.h"
#include "io/reopening.h"
#include "io/replacement.h"

namespace ndc {
namespace {

/// A file that holds `start` and then the rest of what comes through the pipe.
FilePtr spooled(const File& pipe, std::string start) {
  const FilePtr spill = File::create_spill();
  const EmitBytes append = writing_to(spill, 0);
  for (std::string& piece = start; !piece.empty();) {
    append(piece);
    piece.resize(mebibyte);
    piece.resize(pipe.read_next(std::as_writable_bytes(std::span(piece))));
  }
  return File::duplicate(spill->descriptor(), pipe.name());
}

/// Only HDF5 files keep the lock, as the library's own readers do.
void require_unlocked(const File& file) {
  file.lock_for_reading();
  file.unlock();
}

const Format& input_format(const File& file, const ReadOptions& options) {
  if (!options.text.encoding.empty()) return *format_by_extension(".csv");
  const Format& format = format_by_content(file);
  if (!options.text.says_anything() || format.is_text) return format;
  throw Error("{} is in {} format, and options for text files do not apply", file.name(),
              format.name);
}

Member open_stream(const File& pipe, const ReadOptions& options) {
  std::string consumed;
  if (SourcePtr array = read_npy_stream(pipe, consumed)) return array;
  const FilePtr file = spooled(pipe, std::move(consumed));
  if (is_hdf5(*file)) throw Error("cannot read HDF5 from a pipe: {} must be a file", file->name());
  return input_format(*file, options).open(file, options);
}

Member open_file(const Address& address, const ReadOptions& options) {
  if (address.is_standard_stream())
    return open_stream(*File::duplicate(STDIN_FILENO, "standard input"), options);
  const FilePtr file = File::open_for_reading(address.path);
  if (!file->is_regular()) return open_stream(*file, options);
  require_unlocked(*file);
  const Format& format = input_format(*file, options);
  Member root = format.open(file, options);
  if (!are_files_scarce(format.has_chunks)) return root;
  return reopening(root, [&format, options, path = address.path, identity = file->identity(),
                          stamp = file->stamp()] {
    const FilePtr again = File::open_for_reading(path);
    if (again->identity() != identity || again->stamp() != stamp) {
      throw Error("{} has changed since it was loaded, among too many others to keep open", path)
          .hint("load it again, or save under another name");
    }
    require_unlocked(*again);
    return format.open(again, options);
  });
}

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
    throw Error("cannot tell a format from the name '{}'", address.path)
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
  return member_at(pending == pending_.end() ? open_file(address, options)
                                             : pending->second.edit->content(options),
                   address.member);
}

void Files::save(const Address& address, std::vector<Item> items, const StoreOptions& options) {
  const Format& format = output_format(address, options);
  if (!format.is_container()) {
    Replacement replacement(address.path);
    if (options.no_clobber && replacement.original()) throw already_exists(address.path);
    format.write(replacement, items.front(), options);
    return replacement.commit();
  }

  const std::string member = joined(split_member_path(address.member), "/");
  for (Item& item : items) {
    item.path = join_member_paths(member, item.path);
    if (item.path.empty() && !item.is_group()) item.path = default_member;
  }
  const std::string key = resolve_output_path(address.path);
  if (const auto pending = pending_.find(key); pending != pending_.end()) {
    pending->second.last_save = ++save_count_;
    return pending->second.edit->save(items, options);
  }
  make_room();
  std::unique_ptr<Edit> edit = format.edit(address.path, options);
  edit->save(items, options);
  if (options.in_place) return edit->commit();
  pending_[key] = {std::move(edit), ++save_count_};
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
  if (std::ssize(pending_) < std::clamp<Index>(descriptor_share() / 4, 1, most_pending)) return;
  const auto oldest =
      std::min_element(pending_.begin(), pending_.end(), [](const auto& left, const auto& right) {
        return left.second.last_save < right.second.last_save;
      });
  pending_.extract(oldest).mapped().edit->commit();
}

void Files::commit() {
  std::exception_ptr failure;
  for (const auto& entry : std::exchange(pending_, {})) {
    try {
      entry.second.edit->commit();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ndc
