#include "io/npz/zip.h"

#include <unzip.h>
#include <zip.h>

#include "engine/core/interrupt.h"
#include "engine/core/settings.h"

namespace ndc::zip {
namespace {

Cursor& cursor_of(voidpf stream) { return *static_cast<Cursor*>(stream); }

template <class Move>
uLong move_bytes(voidpf stream, Move move) {
  Cursor& cursor = cursor_of(stream);
  try {
    const Index moved = cursor.failure ? 0 : move(*cursor.file, cursor.position);
    cursor.position += moved;
    return moved;
  } catch (...) {
    cursor.failure = std::current_exception();
    return 0;
  }
}

uLong read_bytes(voidpf /*context*/, voidpf stream, void* out, uLong size) {
  return move_bytes(stream, [&](const File& file, Index position) {
    Cursor& cursor = cursor_of(stream);
    const auto wanted = static_cast<Index>(size);
    // In a damaged directory, the library goes on asking thousands of times.
    if (position >= cursor.end) return Index{0};
    if (position < cursor.window_start ||
        position + wanted > cursor.window_start + std::ssize(cursor.window)) {
      cursor.window = file.bytes_at(position, std::max(wanted, 4 * kibibyte));
      cursor.window_start = position;
      if (cursor.window.empty()) cursor.end = file.size();
      file.require_unchanged();
    }
    return static_cast<Index>(
        cursor.window.copy(static_cast<char*>(out), size, position - cursor.window_start));
  });
}

uLong write_bytes(voidpf /*context*/, voidpf stream, const void* data, uLong size) {
  return move_bytes(stream, [&](const File& file, Index position) {
    file.write_at(position, std::span(static_cast<const std::byte*>(data), size));
    return static_cast<Index>(size);
  });
}

long seek(voidpf /*context*/, voidpf stream, ZPOS64_T offset, int origin) {
  Cursor& cursor = cursor_of(stream);
  if (origin == ZLIB_FILEFUNC_SEEK_SET) cursor.position = 0;
  if (origin == ZLIB_FILEFUNC_SEEK_END) cursor.position = cursor.file->size();
  cursor.position += static_cast<Index>(offset);
  return cursor.position < 0 ? -1 : 0;
}

zlib_filefunc64_def functions_for(Cursor& cursor) {
  return {[](voidpf context, const void* /*name*/, int /*mode*/) { return context; },
          read_bytes,
          write_bytes,
          [](voidpf /*context*/, voidpf stream) -> ZPOS64_T { return cursor_of(stream).position; },
          seek,
          [](voidpf /*context*/, voidpf /*stream*/) { return 0; },
          [](voidpf /*context*/, voidpf stream) { return cursor_of(stream).failure ? 1 : 0; },
          &cursor};
}

}  // namespace

Error bad_checksum(const std::string& address) {
  return Error("{} is damaged: it does not match its checksum", address);
}

Reader::Reader(FilePtr file)
    : cursor_{std::move(file)}, subject_(cursor_.file->name()), archive_(nullptr, unzClose) {
  zlib_filefunc64_def functions = functions_for(cursor_);
  archive_.reset(unzOpen2_64("", &functions));
  check(UNZ_OK);
  if (!archive_) throw Error("{} is truncated or damaged: its zip directory is missing", subject_);
}

void Reader::check(int status) const {
  if (cursor_.failure) std::rethrow_exception(cursor_.failure);
  if (status == UNZ_CRCERROR) throw bad_checksum(subject_);
  if (status < 0) throw Error("{} is damaged: it does not unpack", subject_);
}

std::vector<Entry> Reader::entries() {
  constexpr std::size_t longest_name = 65535;
  unz_global_info64 archive{};
  check(unzGetGlobalInfo64(archive_.get(), &archive));
  std::vector<Entry> all;
  std::string name(longest_name, '\0');
  for (ZPOS64_T number = 0; number < archive.number_entry; ++number) {
    check(number == 0 ? unzGoToFirstFile(archive_.get()) : unzGoToNextFile(archive_.get()));
    unz_file_info64 info{};
    unz64_file_pos place{};
    check(unzGetCurrentFileInfo64(archive_.get(), &info, name.data(), name.size(), nullptr, 0,
                                  nullptr, 0));
    check(unzGetFilePos64(archive_.get(), &place));
    all.push_back({name.substr(0, info.size_filename), static_cast<Index>(info.uncompressed_size),
                   static_cast<Index>(info.compressed_size), static_cast<std::uint32_t>(info.crc),
                   static_cast<int>(info.compression_method), (info.flag & 1) != 0,
                   place.pos_in_zip_directory, place.num_of_file});
  }
  return all;
}

Index Reader::open(const Entry& entry) {
  subject_ = cursor_.file->name() + ":" + entry.name;
  cursor_.file->require_unchanged();
  if (entry.is_encrypted) throw Error("{} is encrypted, and ndc does not read that", subject_);
  if (!entry.is_stored() && entry.method != Z_DEFLATED) {
    throw Error("{} is packed by zip method {}, and ndc reads only stored and deflated members",
                subject_, entry.method);
  }
  const unz64_file_pos place{entry.place_in_directory, entry.number};
  check(unzGoToFilePos64(archive_.get(), &place));
  check(unzOpenCurrentFile(archive_.get()));
  return static_cast<Index>(unzGetCurrentFileZStreamPos64(archive_.get()));
}

std::string Reader::read(Index count) {
  throw_if_interrupted();
  std::string bytes(count, '\0');
  const int got = unzReadCurrentFile(archive_.get(), bytes.data(), static_cast<unsigned>(count));
  check(got);
  bytes.resize(got);
  return bytes;
}

void Reader::verify() { check(unzCloseCurrentFile(archive_.get())); }

Writer::Writer(FilePtr file)
    : cursor_{std::move(file)},
      archive_(nullptr, [](void* archive) { return zipClose(archive, nullptr); }) {
  zlib_filefunc64_def functions = functions_for(cursor_);
  archive_.reset(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
  check(archive_ ? ZIP_OK : ZIP_INTERNALERROR);
}

void Writer::check(int status) const {
  if (cursor_.failure) std::rethrow_exception(cursor_.failure);
  if (status < 0)
    throw Error("cannot write {}: the zip library reports error {}", cursor_.file->name(), status);
}

void Writer::start(const std::string& name, int method, int level, bool is_packed, Index size) {
  constexpr uLong name_is_utf8 = 1 << 11;
  constexpr Index largest_without_zip64 = Index{1} << 31;  // With room for deflate to expand.
  zip_fileinfo info{};  // A fixed date, so that equal arrays give equal files.
  info.tmz_date.tm_mday = 1;
  info.tmz_date.tm_year = 1980;
  check(zipOpenNewFileInZip4_64(archive_.get(), name.c_str(), &info, nullptr, 0, nullptr, 0,
                                nullptr, method, level, is_packed ? 1 : 0, -MAX_WBITS,
                                DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0, 0, name_is_utf8,
                                size >= largest_without_zip64 ? 1 : 0));
}

void Writer::write(const File& from, Index offset, Index size) {
  std::string piece;
  for (Index done = 0; done < size; done += mebibyte) {
    throw_if_interrupted();
    piece.resize(std::min(mebibyte, size - done));
    from.read_at(offset + done, std::as_writable_bytes(std::span(piece)));
    check(zipWriteInFileInZip(archive_.get(), piece.data(), piece.size()));
  }
}

void Writer::add(const std::string& name, const File& from, Index offset, Index size,
                 std::optional<int> level) {
  start(name, level ? Z_DEFLATED : 0, level.value_or(0), false, size);
  write(from, offset, size);
  check(zipCloseFileInZip(archive_.get()));
}

void Writer::copy(const Entry& entry, const File& from, Index offset) {
  start(entry.name, entry.method, Z_DEFAULT_COMPRESSION, true, entry.size);
  write(from, offset, entry.packed_size);
  check(zipCloseFileInZipRaw64(archive_.get(), entry.size, entry.checksum));
}

void Writer::finish() { check(zipClose(archive_.release(), nullptr)); }

}  // namespace ndc::zip
