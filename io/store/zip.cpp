#include "io/store/zip.h"

#include "engine/base/shared_library.h"
#include "io/store/byte_stream.h"
#include "io/store/zip_stream.h"

namespace ndc::io::zip {
namespace {

/// Debian has only a shared libzip, and linking it would double the time of the shortest runs.
void* libzip_symbol(const char* name) {
  static const SharedLibrary library(NDC_LIBZIP);
  return library.required_symbol(name, "zip files");
}

#define LIBZIP(function) NDC_LOADED(libzip_symbol, function)

constexpr Index end_record_bytes = 22;

Index number_at(std::string_view bytes, Index offset, Index size) {
  return static_cast<Index>(number_in(bytes.substr(offset, size), false));
}

/// minizip, and so ndc 0.1, wrote a count of 65,535 for any more entries than that, with no zip64
/// record. NumPy reads such a file whole. libzip does if it is shown the count modulo 65,536.
void mend_saturated_count(Stream& stream) {
  constexpr Index header_bytes = 46;
  const File& file = *stream.input();
  const Index end = file.size() - end_record_bytes;
  if (end < 0 || !file.has_at(end, "PK\x05\x06") || !file.has_at(end + 8, "\xff\xff\xff\xff"))
    return;
  const std::string record = file.bytes_at(end, end_record_bytes);
  const Index start = number_at(record, 16, 4);
  if (start + number_at(record, 12, 4) != end) return;
  std::uint16_t count = 0;
  for (Index at = start; at + header_bytes <= end; ++count) {
    const std::string header = file.bytes_at(at, header_bytes);
    at += header_bytes;
    for (const Index length : {28, 30, 32}) at += number_at(header, length, 2);
  }
  const std::string low_bits{static_cast<char>(count), static_cast<char>(count >> 8)};
  stream.overlay(end + 8, low_bits + low_bits);
}

}  // namespace

Error bad_checksum(const std::string& address) {
  return Error("{} is damaged: it does not match its checksum", address);
}

Archive::Archive(const FilePtr& content, const FilePtr& output)
    : name_((output ? output : content)->name()) {
  Stream& stream = *streams_.emplace_back(
      std::make_unique<Stream>(content, 0, content ? content->size() : 0, output,
                               output ? 256 * kibibyte : 4 * kibibyte, failure_));
  if (content) mend_saturated_count(stream);
  zip_source_t* const source = LIBZIP(zip_source_function_create)(Stream::serve, &stream, nullptr);
  archive_ = LIBZIP(zip_open_from_source)(source,
                                          !content ? ZIP_TRUNCATE
                                          : output ? 0
                                                   : ZIP_RDONLY,
                                          nullptr);
  if (archive_ != nullptr) return;
  LIBZIP(zip_source_free)(source);
  check(true);
  throw Error("{} is truncated or damaged: its zip directory is missing", name_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): libzip is loaded by now.
Archive::~Archive() {
  if (archive_ != nullptr) LIBZIP(zip_discard)(archive_);
}

void Archive::check(bool is_fine) {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (is_fine) return;
  throw Error("cannot {} {}: {}", streams_[0]->output() ? "write" : "read", name_,
              LIBZIP(zip_strerror)(archive_));
}

std::vector<Entry> Archive::entries() {
  const std::lock_guard lock(mutex_);
  const auto describe = LIBZIP(zip_stat_index);
  std::vector<Entry> all(LIBZIP(zip_get_num_entries)(archive_, 0));
  for (std::uint64_t index = 0; index < all.size(); ++index) {
    zip_stat_t status;
    check(describe(archive_, index, 0, &status) == 0);
    all[index] = {status.name,
                  index,
                  static_cast<Index>(status.size),
                  static_cast<Index>(status.comp_size),
                  status.crc,
                  status.comp_method,
                  status.encryption_method != ZIP_EM_NONE};
    if (all[index].size < 0 || all[index].packed_size < 0)
      throw Error("{} is damaged: the size of {} is past 64 bits", name_, status.name);
  }
  return all;
}

Index Archive::offset_of(const Entry& entry) {
  // The library has no call for this, but reads packed bytes only as they are asked for.
  EntryReader reader(*this, entry, false);
  const std::lock_guard lock(mutex_);
  const Index bytes_read = std::ssize(reader.read(1));
  return streams_[0]->position() - bytes_read;
}

void Archive::put(const std::string& name, const Entry* old, const FilePtr& from, Index offset,
                  Index size, int level) {
  Stream& stream = *streams_.emplace_back(
      std::make_unique<Stream>(from, offset, size, nullptr, 256 * kibibyte, failure_));
  zip_source_t* const source = LIBZIP(zip_source_function)(archive_, Stream::serve, &stream);
  check(source != nullptr);
  const zip_int64_t index =
      old == nullptr ? LIBZIP(zip_file_add)(archive_, name.c_str(), source, ZIP_FL_ENC_UTF_8)
      : LIBZIP(zip_file_replace)(archive_, old->index, source, 0) == 0
          ? static_cast<zip_int64_t>(old->index)
          : -1;
  if (index < 0) LIBZIP(zip_source_free)(source);
  check(index >= 0);
  constexpr zip_uint16_t first_day_of_1980 = 1 << 5 | 1;  // So that equal arrays give equal files.
  check(LIBZIP(zip_file_set_dostime)(archive_, index, 0, first_day_of_1980, 0) == 0);
  check(LIBZIP(zip_set_file_compression)(archive_, index, level > 0 ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                         level) == 0);
}

void Archive::remove(const Entry& entry) {
  check(LIBZIP(zip_delete)(archive_, entry.index) == 0);
  ++removed_;
}

void Archive::finish() {
  const bool is_empty =
      streams_.size() == 1 && LIBZIP(zip_get_num_entries)(archive_, 0) == removed_;
  if (LIBZIP(zip_close)(archive_) == 0) archive_ = nullptr;
  check(archive_ == nullptr);
  // The library writes nothing for an archive that is empty or unchanged.
  const File& output = *streams_[0]->output();
  if (is_empty) {
    std::string record = "PK\x05\x06";
    record.resize(end_record_bytes);
    output.write_at(0, std::as_bytes(std::span(record)));
  } else if (output.size() == 0) {
    output.copy_from(*streams_[0]->input(), 0, 0, streams_[0]->input()->size());
  }
}

EntryReader::EntryReader(Archive& archive, const Entry& entry, bool unpacks)
    : archive_(archive), address_(archive.name_ + ":" + entry.name) {
  archive.streams_[0]->input()->require_unchanged();
  if (entry.is_encrypted) throw Error("{} is encrypted, and ndc does not read that", address_);
  if (!entry.is_stored() && entry.method != ZIP_CM_DEFLATE) {
    throw Error("{} is packed by zip method {}, and ndc reads only stored and deflated members",
                address_, entry.method);
  }
  const std::lock_guard lock(archive.mutex_);
  file_ = LIBZIP(zip_fopen_index)(archive.archive_, entry.index, unpacks ? 0 : ZIP_FL_COMPRESSED);
  if (file_ != nullptr) return;
  archive.check(true);
  throw Error("{} is damaged: it does not unpack", address_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): libzip is loaded by now.
EntryReader::~EntryReader() {
  const std::lock_guard lock(archive_.mutex_);
  LIBZIP(zip_fclose)(file_);
}

std::string EntryReader::read(Index count) {
  std::string bytes(count, '\0');
  const std::lock_guard lock(archive_.mutex_);
  const zip_int64_t got = LIBZIP(zip_fread)(file_, bytes.data(), count);
  archive_.check(true);
  if (got < 0 && LIBZIP(zip_error_code_zip)(LIBZIP(zip_file_get_error)(file_)) == ZIP_ER_CRC)
    throw bad_checksum(address_);
  if (got < 0) throw Error("{} is damaged: it does not unpack", address_);
  bytes.resize(got);
  return bytes;
}

}  // namespace ndc::io::zip
