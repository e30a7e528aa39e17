#include <malloc.h>
#include <sys/resource.h>

#include "cli/command.h"
#include "cli/signals.h"

int main(int argc, char** argv) {
  // Each lazy array keeps its file open, and the usual soft limit is only 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
#ifdef M_TRIM_THRESHOLD
  // Otherwise each step of a loop gives its buffers back to the system, and faults them in again.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
  ndc::cli::handle_signals();
  const int status = ndc::cli::run_command(std::vector<std::string>(argv + 1, argv + argc));
  ndc::cli::end_if_signalled();
  return status;
}
