#pragma once

#include <deque>
#include <set>

#include "cli/output/printer.h"
#include "engine/interpreter/scope.h"
#include "engine/parallel/io_scheduler.h"
#include "io/glob.h"

namespace ndc::cli {

struct Destination;
struct ValueItem;

/// Thrown by `exit`.
struct Exit {
  int status;
};

/// Where `include` looks for a script. `caller` may be null.
std::string included_path(const Script* caller, const std::string& path);

/// Variables, files and output, for one run of ndc. It gives the language the functions that need
/// those.
class Session {
 public:
  struct Streams {
    Emit text;  ///< What is printed.
    Emit data;  ///< What is saved to `-`. If empty, that is refused.
    std::function<void(const Error&)> warning;
  };

  Session(SessionOptions options, Streams streams);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  Scope& variables() { return variables_; }
  SessionOptions& options() { return options_; }
  const io::Files& files() const { return files_; }

  /// The functions that it adds to the built-in ones.
  const std::vector<Builtin>& functions() const { return functions_; }

  /// Also lets each warning be shown again.
  void redirect(Streams streams);

  /// The tree lives as long as the session, and so does the text that an Error points into.
  const Syntax& parse(std::string name, std::string_view text);

  /// The same for a file, or standard input for `-`.
  const Syntax& parse_file(const std::string& path);

  /// Whether any script so far has that name in it.
  bool mentions(std::string_view name) const;

  /// Runs statements, and gives the value of the last if that is an expression.
  std::optional<Value> run(const Syntax& block);

  /// Runs statements as the REPL does: each expression is shown, and kept in `_`. One that fails
  /// leaves every variable as it was. `finish` is the last part of each.
  using Finish = std::function<void(const Syntax& statement, const Value& value)>;
  void run_showing(const Syntax& block, const Finish& finish = {});

  /// Shows the plans for what the statements would show or save, and changes nothing.
  void explain(const Syntax& block);

  /// Runs a script among the global variables. A relative path starts at the calling script.
  void include(const std::string& path);

  /// A pattern gives its matches, stacked on a new first axis.
  Value load(const std::string& address, const io::ReadOptions& options);
  Value load_exactly(const io::Address& address, const io::ReadOptions& options);
  void save(const std::string& address, const Value& value, const SaveOptions& options);

  void make_folder(const std::string& path);

  /// Answers a question about the file system, once for the run, after making all saves appear.
  Strings look_at_files(const std::string& question, const std::function<Strings()>& answer);

  /// Says that a result will be saved there, so that loading that file first waits for its lock.
  void expect_save(const std::string& address);

  /// What has been replaced since the last call, with resolved paths.
  std::set<std::string> take_replaced() { return std::exchange(replaced_, {}); }

  /// Stops a check if it has passed over saves, since the files are not as a run would find them.
  void require_real_files() const;

  /// Prints a result. None prints nothing.
  void show(const Value& value);
  void print(std::span<const Value> values, std::string_view separator, std::string_view end);

  /// Runs `work`, and then makes its saves into containers appear, even if it failed.
  void with_saves(const std::function<void()>& work);

 private:
  static void printing(const std::function<void()>& print);
  void explain_printing(const Value& value);
  void check_destination(const io::Address& address, const io::Format& format,
                         const io::StoreOptions& options) const;

  Destination destination_at(const io::Address& address, const io::StoreOptions& options) const;

  /// What --check and --explain do instead.
  void simulate_save(const std::string& address, const Value& value,
                     std::span<const ValueItem> found, const io::Format& format,
                     const SaveOptions& options);
  void save_picture(const io::Address& address, const Value& value, const io::Format& format,
                    const SaveOptions& options);

  SessionOptions options_;
  Streams streams_;
  Printer printer_;
  WarningHandler warnings_;
  std::deque<std::unique_ptr<ParsedScript>> scripts_;
  std::set<std::string> running_includes_;
  io::Files files_{parallel::parallel_io()};
  std::map<std::string, Value>
      simulated_saves_;                    ///< What load() finds, though nothing was written.
  std::set<std::string> simulated_files_;  ///< By resolved path.
  bool simulates_folders_ = false;
  bool has_imported_ = false;  ///< If so, later entries count as written for Python too.
  std::set<std::string> replaced_;
  std::vector<Builtin> functions_;
  std::deque<Builtin> functions_by_name_;  ///< For a row with several names, a copy for each.
  Scope host_;
  Scope variables_{&host_};
};

}  // namespace ndc::cli
