#pragma once

namespace ndc::cli {

inline constexpr int interrupted_status = 130;

/// From now on a signal that ends the process first removes the drafts of unfinished saves, and a
/// closed pipe or a file size limit is a failed write rather than a signal.
void handle_signals();

/// Ends the process by the signal that came during a GracefulShutdown, if one did.
void end_if_signalled();

/// From now on Ctrl-C sets interrupt_requested instead of ending the process.
void make_interrupts_cancel();

}  // namespace ndc::cli
