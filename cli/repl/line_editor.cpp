#include "cli/repl/line_editor.h"

#include <histedit.h>
#include <langinfo.h>

#include <algorithm>
#include <clocale>
#include <cstring>

#include "cli/output/grid_text.h"
#include "cli/output/streams.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

namespace ndc::cli {
namespace {

/// libedit drops what is not ASCII unless the locale is UTF-8, as programs are.
EntryHistory history_in_utf8() {
  std::setlocale(LC_CTYPE, "");
  if (std::strcmp(nl_langinfo(CODESET), "UTF-8") != 0) std::setlocale(LC_CTYPE, "C.UTF-8");
  return {};
}

/// Asks the terminal to mark pasted text, or to stop.
void mark_pastes(bool marks) {
  if (status_line_width()) std::fputs(marks ? "\x1b[?2004h" : "\x1b[?2004l", stderr);
}

std::string shared_start(const Strings& texts) {
  std::string_view start = texts.front();
  for (const std::string& text : texts) {
    while (!text.starts_with(start)) start = first_characters(start, character_count(start) - 1);
  }
  return std::string(start);
}

/// In columns, without the folder that all are in.
std::string listing_of(Strings texts) {
  constexpr std::size_t most = 120;
  const std::size_t lead = shared_start(texts).find_last_of("/:") + 1;
  const std::size_t left_out = texts.size() - std::min(texts.size(), most);
  texts.resize(texts.size() - left_out);
  Index longest = 0;
  for (std::string& text : texts)
    longest = std::max(longest, character_count(text.erase(0, lead > 1 ? lead : 0)));
  const Index across = std::max<Index>(status_line_width().value_or(80) / (longest + 2), 1);
  std::vector<io::Row> rows(ceil_div(std::ssize(texts), across));
  for (std::size_t index = 0; index < texts.size(); ++index)
    rows[index % rows.size()].push_back({texts[index]});
  return aligned_lines(rows) + (left_out > 0 ? formatted("and {} more\n", left_out) : "");
}

}  // namespace

LineEditor::LineEditor(Completer completer)
    : completer_(std::move(completer)),
      history_(history_in_utf8()),
      editor_(el_init("ndc", stdin, stderr, stderr)) {
  if (editor_ == nullptr) throw std::bad_alloc();
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, history, history_.list());
  el_set(
      editor_, EL_PROMPT, +[](EditLine* editor) { return owner_of(editor).prompt_.data(); });
  el_set(
      editor_, EL_ADDFN, "ndc-complete", "Complete the word",
      +[](EditLine* editor, int /*key*/) { return owner_of(editor).complete(); });
  el_set(
      editor_, EL_ADDFN, "ndc-paste", "Insert pasted text",
      +[](EditLine* editor, int /*key*/) { return owner_of(editor).paste(); });
  constexpr std::array<std::array<const char*, 2>, 11> keys{{
      {"^I", "ndc-complete"},
      {"\\e[200~", "ndc-paste"},
      {"^R", "em-inc-search-prev"},
      {"^W", "ed-delete-prev-word"},
      {"\\e[1;5C", "em-next-word"},
      {"\\e[1;5D", "ed-prev-word"},
      {"\\e[1;3C", "em-next-word"},
      {"\\e[1;3D", "ed-prev-word"},
      {"\\e[3~", "ed-delete-next-char"},
      {"\\e[1~", "ed-move-to-beg"},
      {"\\e[4~", "ed-move-to-end"},
  }};
  for (const auto& [key, action] : keys) el_set(editor_, EL_BIND, key, action, nullptr);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() { el_end(editor_); }

LineEditor& LineEditor::owner_of(EditLine* editor) {
  LineEditor* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *owner;
}

std::optional<std::string> LineEditor::read(const std::string& prompt) {
  prompt_ = prompt;
  end_terminal_line();
  el_resize(editor_);
  mark_pastes(true);
  interrupt_requested = false;  // Clear an interrupt that came too late to cancel anything.
  int count = 0;
  const char* line = el_gets(editor_, &count);
  mark_pastes(false);
  throw_if_interrupted();
  if (line != nullptr && count > 0) return line;
  write_standard_error("\n");
  return std::nullopt;
}

void LineEditor::remember(const std::string& entry) {
  const std::string text(trimmed_end(entry, " \t\n"));
  if (!text.empty()) history_.add(text);
}

void LineEditor::insert(const std::string& text) { el_insertstr(editor_, text.c_str()); }

unsigned char LineEditor::complete() {
  const LineInfo* line = el_line(editor_);
  std::string before(line->buffer, line->cursor);
  before.erase(0, before.rfind('\n') + 1);
  if (before.find_first_not_of(" \t") == before.npos) {
    insert("    ");
    return CC_REFRESH;
  }
  try {
    const auto [start, candidates] = completer_(before);
    if (candidates.empty()) return CC_ERROR;
    const std::string shared = shared_start(candidates);
    if (shared.size() > start.size()) insert(shared.substr(start.size()));
    if (shared.size() > start.size() || candidates.size() == 1) return CC_REFRESH;
    write_standard_error("\n" + listing_of(candidates));
    return CC_REDISPLAY;
  } catch (...) {
    return CC_ERROR;  // Nothing may be thrown through libedit.
  }
}

unsigned char LineEditor::paste() {
  constexpr std::wstring_view end_mark = L"\x1b[201~";
  std::wstring text;
  for (wchar_t next = 0, open_break = 0; !text.ends_with(end_mark);) {
    if (el_wgetc(editor_, &next) != 1) return CC_ERROR;
    // libedit has the terminal swap CR and LF, so a pair of them comes in either order.
    const bool is_break = next == L'\r' || next == L'\n';
    const bool ends_pair = is_break && open_break != 0 && next != open_break;
    if (!ends_pair) text += is_break ? L'\n' : next;
    open_break = is_break && !ends_pair ? next : 0;
  }
  text.resize(text.size() - end_mark.size());
  text.erase(text.find_last_not_of(L'\n') + 1);
  el_winsertstr(editor_, text.c_str());
  return CC_REFRESH;
}

}  // namespace ndc::cli
