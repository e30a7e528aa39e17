#pragma once

#include <functional>
#include <optional>

#include "cli/repl/history.h"
#include "engine/storage/text_source.h"

struct editline;

namespace ndc::cli {

struct Completions {
  std::string start;  ///< The end of the text, with which each candidate begins.
  Strings candidates;
};

/// Reads lines from the terminal, with editing, history, completion and bracketed paste.
class LineEditor {
 public:
  /// Takes the text before the cursor.
  using Completer = std::function<Completions(const std::string&)>;

  explicit LineEditor(Completer completer);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// A line with its newline, or several if they were pasted. Nothing for Ctrl-D. Throws
  /// Interrupted for Ctrl-C.
  std::optional<std::string> read(const std::string& prompt);

  void remember(const std::string& entry);

 private:
  static LineEditor& owner_of(editline* editor);
  unsigned char complete();
  unsigned char paste();
  void insert(const std::string& text);

  Completer completer_;
  std::string prompt_;
  EntryHistory history_;
  editline* editor_;
};

}  // namespace ndc::cli
