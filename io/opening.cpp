#include "io/opening.h"

#include <unistd.h>

#include <filesystem>

#include "io/formats/zarr/zarr.h"
#include "io/reopening.h"
#include "io/store/paths.h"
#include "io/store/remote/http.h"
#include "io/store/remote/remote_file.h"
#include "io/store/remote/url.h"

namespace ndc::io {
namespace {

/// A file that holds `start` and then the rest of what comes through the pipe.
FilePtr spooled(const File& pipe, std::string start) {
  return spool(pipe.name(), [&](const EmitBytes& append) {
    for (std::string& piece = start; !piece.empty();) {
      append(piece);
      piece.resize(mebibyte);
      piece.resize(pipe.read_next(std::as_writable_bytes(std::span(piece))));
    }
  });
}

/// Only HDF5 files keep the lock, as the library's own readers do.
void require_unlocked(const File& file) {
  file.lock_for_reading();
  file.unlock();
}

const Format& input_format(const File& file, const ReadOptions& options) {
  if (!options.text.encoding.empty() || options.text.plain) return default_text_format();
  const Format& format = format_by_content(file);
  if (!options.text.says_anything() || format.is_text) return format;
  throw Error("{} is in {} format, and options for text files do not apply", file.name(),
              format.name);
}

Member open_stream(const File& pipe, const ReadOptions& options) {
  std::string consumed;
  for (const Format& format : all_formats()) {
    if (format.read_stream == nullptr) continue;
    if (SourcePtr array = format.read_stream(pipe, consumed, *options.scheduler)) return array;
  }
  const FilePtr file = spooled(pipe, std::move(consumed));
  for (const Format& format : all_formats()) {
    if (format.needs_path && format.recognises(*file))
      throw Error("cannot read {} from a pipe or standard input", format.name)
          .hint("name the file");
  }
  return open_locally(input_format(*file, options), file, options);
}

std::optional<Member> open_store(const ObjectStorePtr& store, const std::string& path,
                                 const ReadOptions& options) {
  std::optional<Member> root;
  options.scheduler->run_locally([&] { root = open_zarr_store(store, path, options); });
  if (root && options.text.says_anything())
    throw Error("{} is in Zarr format, and options for text files do not apply",
                store->name_of(""));
  return root;
}

std::optional<Member> open_remote_store(const std::string& url, const ReadOptions& options) {
  // An array inside a group has its coordinates beside it.
  const std::string path(trimmed_end(without_query(url), "/"));
  if (const std::size_t end = path.find(".zarr/");
      end != path.npos && path.find('%', end) == path.npos) {
    const std::string group = path.substr(0, end) + ".zarr" + url.substr(without_query(url).size());
    if (auto member =
            open_store(remote_store(group), path.substr(path.find('/', end) + 1), options))
      return member;
  }
  return open_store(remote_store(url), "", options);
}

/// A server does not say whether a URL is a folder, so its name decides what is tried first.
Member open_url(const std::string& url, const ReadOptions& options) {
  const std::string path = lower_case(without_query(url));
  const Format* const named = format_by_extension(url);
  const bool seems_store = named != nullptr
                               ? named->is_folder()
                               : path.ends_with('/') || path.find(".zarr/") != path.npos;
  if (const auto root = seems_store ? open_remote_store(url, options) : std::nullopt) return *root;
  FilePtr file;
  const Format* format = nullptr;
  try {
    file = find_remote_file(url);
    if (!file)
      throw http_error(without_secrets(url), {404})
          .because(Error::Cause::no_match)
          .as(ExceptionClass::file_not_found_error);
    format = &input_format(*file, options);
  } catch (const Error& error) {
    if (seems_store || named != nullptr || (!file && error.cause() == Error::Cause::general)) throw;
    if (const auto root = open_remote_store(url, options)) return *root;
    throw;
  }
  options.scheduler->require_same_file(*file);
  return open_locally(*format, file, options);
}

}  // namespace

FilePtr open_file_or_input(const std::string& path) {
  return path == "-" ? File::duplicate(STDIN_FILENO, "standard input")
                     : File::open_for_reading(path);
}

Member open_locally(const Format& format, const FilePtr& file, const ReadOptions& options) {
  Member root;
  options.scheduler->run_locally([&] { root = format.open(file, options); });
  return root;
}

Member open_path(const std::string& path, const ReadOptions& options) {
  const IoScheduler& scheduler = *options.scheduler;
  if (is_url(path)) return open_url(path, options);
  if (is_folder(path)) {
    if (const auto root = open_store(std::make_shared<FolderStore>(path), "", options))
      return *root;
    throw Error("cannot read {}: it is a folder, and no Zarr store", path)
        .as(ExceptionClass::is_a_directory_error);
  }
  if (std::error_code ignored; path == "-" || std::filesystem::is_other(path, ignored)) {
    const FilePtr pipe = scheduler.open_pipe(path == "-" ? "standard input" : path,
                                             [&] { return open_file_or_input(path); });
    return open_stream(*pipe, options);
  }
  const FilePtr file = File::open_for_reading(path);
  if (!file->is_regular()) return open_stream(*file, options);
  require_unlocked(*file);
  const Format& format = input_format(*file, options);
  Member root = open_locally(format, file, options);
  scheduler.require_same_file(*file);
  // A plan depends on this, and the process that writes has more files open than the others.
  if (!scheduler.broadcast("the open files", are_files_scarce(format.is_costly_to_keep_open)))
    return root;
  const auto reopen = [path, identity = file->identity(), stamp = file->stamp()] {
    FilePtr again = File::open_for_reading(path);
    if (again->identity() != identity || again->stamp() != stamp) {
      throw Error("{} has changed since it was loaded, among too many others to keep open", path)
          .hint("load it again, or save under another name");
    }
    require_unlocked(*again);
    return again;
  };
  return reopening(root, file->identity(), reopen, [&format, options](const FilePtr& again) {
    return format.open(again, options);
  });
}

}  // namespace ndc::io
