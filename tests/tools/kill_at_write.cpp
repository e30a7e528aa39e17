// Preloaded, this stands between a process and the calls that change files.
//
//   KILL_AT=N    sends the signal KILL_WITH (by default SIGKILL) just before the Nth. Kills at
//                random times would rarely hit the moments that matter.
//   FULL_AT=N    fails the Nth and all later ones, as a full disk would.
//   NO_LOCKS=1   fails every attempt to lock, as some network file systems do.
//   ON_NFS=1     makes every file system pass for NFS: it cannot copy by itself or exchange two
//                names, and an exclusive flock needs a file that is open for writing.
//   QUOTA=1      fails the closing of any file that is open for writing, as a full quota may.
//   NO_EXEC=1    refuses to make memory executable, as SELinux or systemd may.
//   LOG_CALLS=1  writes each call's name to standard error.

#include <dlfcn.h>
#include <linux/fcntl.h>
#include <linux/magic.h>
#include <linux/mman.h>
#include <sys/types.h>
#include <sys/vfs.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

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

int fail_with(int code) {
  errno = code;
  return -1;
}

bool is_writable(int file) {
  return (call_next<int>("fcntl", file, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

template <class Result, class... Arguments>
Result counted_call(const char* name, Arguments... arguments) {
  const long number = ++calls;
  if (setting("LOG_CALLS", 0) != 0) std::fprintf(stderr, "%s\n", name);
  // Sent to the process, as a user would: raise() picks the calling thread, which may block it.
  if (number == setting("KILL_AT", 0))
    kill(call_next<pid_t>("getpid"), static_cast<int>(setting("KILL_WITH", SIGKILL)));
  if (number < setting("FULL_AT", number + 1)) return call_next<Result>(name, arguments...);
  return fail_with(ENOSPC);
}

template <class... Arguments>
int lock_call(const char* name, Arguments... arguments) {
  if (setting("NO_LOCKS", 0) == 0) return call_next<int>(name, arguments...);
  return fail_with(ENOLCK);
}

}  // namespace

extern "C" {

int fstatfs(int file, struct statfs* system) noexcept {
  const int result = call_next<int>("fstatfs", file, system);
  if (setting("ON_NFS", 0) != 0) system->f_type = NFS_SUPER_MAGIC;
  return result;
}

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return counted_call<ssize_t>("pwrite", file, data, size, offset);
}

ssize_t pwrite64(int file, const void* data, size_t size, off_t offset) {
  return counted_call<ssize_t>("pwrite64", file, data, size, offset);
}

ssize_t copy_file_range(int from, off_t* from_offset, int to, off_t* to_offset, size_t size,
                        unsigned flags) {
  if (setting("ON_NFS", 0) != 0) return fail_with(EOPNOTSUPP);
  return counted_call<ssize_t>("copy_file_range", from, from_offset, to, to_offset, size, flags);
}

int posix_fallocate(int file, off_t offset, off_t size) {
  const int result = counted_call<int>("posix_fallocate", file, offset, size);
  return result < 0 ? errno : result;
}

int ftruncate(int file, off_t size) { return counted_call<int>("ftruncate", file, size); }

// Under its own name it would clash with struct flock.
int lock_whole_file(int file, int operation) __asm__("flock");
int lock_whole_file(int file, int operation) {
  if (setting("ON_NFS", 0) != 0 && (operation & LOCK_EX) != 0 && !is_writable(file))
    return fail_with(EBADF);
  return lock_call("flock", file, operation);
}

int close(int file) {
  const bool fails = setting("QUOTA", 0) != 0 && is_writable(file);
  const int result = call_next<int>("close", file);
  return fails ? fail_with(EDQUOT) : result;
}

int fcntl(int file, int command, ...) {
  std::va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return command == F_OFD_SETLK ? lock_call("fcntl", file, command, argument)
                                : call_next<int>("fcntl", file, command, argument);
}

int mprotect(void* memory, size_t size, int protection) noexcept {
  const bool fails = setting("NO_EXEC", 0) != 0 && (protection & PROT_EXEC) != 0;
  return fails ? fail_with(EACCES) : call_next<int>("mprotect", memory, size, protection);
}

int fsync(int file) { return counted_call<int>("fsync", file); }

int rename(const char* from, const char* to) noexcept {
  return counted_call<int>("rename", from, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  if (setting("ON_NFS", 0) != 0) return fail_with(EINVAL);
  return counted_call<int>("renameat2", from_folder, from, to_folder, to, flags);
}

// MPI makes folders of its own as it starts.
int mkdir(const char* path, mode_t mode) noexcept {
  return std::strstr(path, ".ndc-draft") != nullptr ? counted_call<int>("mkdir", path, mode)
                                                    : call_next<int>("mkdir", path, mode);
}

}  // extern "C"
