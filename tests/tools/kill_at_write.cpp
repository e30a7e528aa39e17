// Preloaded, this sends the process signal KILL_WITH (by default SIGKILL) just before its
// KILL_AT-th call that changes a file. Kills at random times would rarely hit the moments that
// matter.

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace {

std::atomic<long> calls = 0;

template <class Result, class... Arguments>
Result call_next(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 10) : otherwise;
}

template <class Result, class... Arguments>
Result counted_call(const char* name, Arguments... arguments) {
  if (++calls == setting("KILL_AT", 0)) std::raise(static_cast<int>(setting("KILL_WITH", SIGKILL)));
  return call_next<Result>(name, arguments...);
}

}  // namespace

extern "C" {

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return counted_call<ssize_t>("pwrite", file, data, size, offset);
}

ssize_t pwrite64(int file, const void* data, size_t size, off_t offset) {
  return counted_call<ssize_t>("pwrite64", file, data, size, offset);
}

ssize_t copy_file_range(int from, off_t* from_offset, int to, off_t* to_offset, size_t size,
                        unsigned flags) {
  return counted_call<ssize_t>("copy_file_range", from, from_offset, to, to_offset, size, flags);
}

int posix_fallocate(int file, off_t offset, off_t size) {
  return counted_call<int>("posix_fallocate", file, offset, size);
}

int fsync(int file) { return counted_call<int>("fsync", file); }

int rename(const char* from, const char* to) noexcept {
  return counted_call<int>("rename", from, to);
}

}  // extern "C"
