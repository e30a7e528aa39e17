#include "parser/liveness.h"

#include <algorithm>
#include <map>
#include <vector>

#include "parser/names.h"

namespace ndc::parser {
namespace {

/// The reads and writes of the variables of one function, or of a script's own.
class Uses {
 public:
  /// `locals` are the variables that nothing else can read.
  Uses(Names locals, Names parameter_names, ChangesReceiver changes_receiver)
      : locals_(std::move(locals)),
        parameters_(std::move(parameter_names)),
        changes_receiver_(changes_receiver) {}

  /// The value of `result`, which may be null, is used.
  void mark_dead_writes(const Syntax& body, const Syntax* result) {
    result_ = result;
    add_statement(body);
    for (const auto& [variable, from, until, is_item] : writes_) {
      const std::vector<std::uint32_t>& reads = reads_[variable->text()];
      const auto next = std::ranges::lower_bound(reads, from);
      if ((next != reads.end() && *next < until) || captured_.contains(variable->text())) continue;
      if (is_item || (locals_.contains(variable->text()) && !copies_.contains(variable->text())))
        variable->liveness = is_item                                  ? Liveness::dead_loop_item
                             : parameters_.contains(variable->text()) ? Liveness::dead_parameter
                                                                      : Liveness::dead;
    }
  }

 private:
  /// A write that is seen by any read between the offsets `from` and `until` of the text.
  struct PendingWrite {
    const Syntax* variable;
    std::uint32_t from;
    std::uint32_t until;
    bool is_item;
  };

  struct Loop {
    const Syntax* syntax;
    Names items;
  };

  void add_statement(const Syntax& statement) {
    if (statement.is(SyntaxKind::definition)) return add_captures(statement);
    if (statement.is(SyntaxKind::for_loop) || statement.is(SyntaxKind::while_loop)) {
      Loop loop{&statement, {}};
      if (statement.is(SyntaxKind::for_loop) && !statement[1].is_call_of("range"))
        loop.items = names_in_target(statement[0]);
      const auto parts = statement.children.subspan(statement.is(SyntaxKind::for_loop) ? 1 : 0);
      add_reads(parts[0], {});
      loops_.push_back(std::move(loop));
      add_statement(parts[1]);
      loops_.pop_back();
      if (parts.size() > 2) add_statement(parts[2]);
      return;
    }
    const auto is_block = [](const Syntax& part) { return part.is(SyntaxKind::block); };
    if (is_block(statement) || std::ranges::any_of(statement.children, is_block)) {
      for (const Syntax& child : statement.children)
        child.is_statement() || is_block(statement) ? add_statement(child) : add_reads(child, {});
      return;
    }
    const bool assigns = statement.is(SyntaxKind::assignment) || statement.is(SyntaxKind::update) ||
                         statement.is(SyntaxKind::deletion);
    const std::size_t targets = !assigns ? 0
                                : statement.is(SyntaxKind::assignment)
                                    ? statement.children.size() - 1
                                : statement.is(SyntaxKind::update) ? 1
                                                                   : statement.children.size();
    if (statement.is(SyntaxKind::assignment) && statement[0].is(SyntaxKind::name) &&
        statement.children.back().is(SyntaxKind::name))
      copies_.insert(statement[0].text());
    // What a statement reads of the variable that it changes goes no further than that variable.
    std::string_view changed;
    for (const Syntax& target : statement.children.first(targets)) {
      const std::string_view written = add_target(target, statement);
      if (targets == 1) changed = written;
    }
    if (statement.is(SyntaxKind::postfix) && &statement != result_ &&
        statement.children.back().is(SyntaxKind::call)) {
      // Any function may write into its receiver or an argument.
      if (changes_receiver_(statement)) changed = add_write(statement[0], statement);
      for (const Syntax& argument : statement.children.back().children) {
        const Syntax& value = argument.is(SyntaxKind::keyword) ? argument[1] : argument;
        if (value.is_place()) add_write(value.label(), statement);
      }
    }
    if (!assigns) return add_reads(statement, changed);
    for (const Syntax& value : statement.children.subspan(targets)) add_reads(value, changed);
  }

  /// Gives the variable of which it changes a part, if there is just one.
  std::string_view add_target(const Syntax& target, const Syntax& statement) {
    if (target.is(SyntaxKind::name))
      return statement.is(SyntaxKind::update) ? add_write(target, statement) : "";
    if (!target.is(SyntaxKind::postfix)) {
      for (const Syntax& item : target.children) add_target(item, statement);
      return {};
    }
    add_reads(target, target[0].text());
    return add_write(target[0], statement);
  }

  std::string_view add_write(const Syntax& variable, const Syntax& statement) {
    PendingWrite write{&variable, statement.span.end, UINT32_MAX, false};
    for (auto loop = loops_.rbegin(); loop != loops_.rend() && !write.is_item; ++loop) {
      write.is_item = loop->items.contains(variable.text());
      (write.is_item ? write.until : write.from) =
          write.is_item ? loop->syntax->span.end : loop->syntax->span.begin;
    }
    writes_.push_back(write);
    return variable.text();
  }

  void add_captures(const Syntax& function) {
    for_each_free_name(function, [&](const Syntax& free) { captured_.insert(free.text()); });
  }

  void add_reads(const Syntax& node, std::string_view ignored) {
    if (node.is(SyntaxKind::lambda)) {
      add_captures(node);
      return add_reads(node[1], {});
    }
    if (node.is(SyntaxKind::name) && node.text() != ignored)
      reads_[node.text()].push_back(node.span.begin);

    for (const Syntax& child : node.children.subspan(
             node.is(SyntaxKind::attribute) || node.is(SyntaxKind::keyword) ? 1 : 0))
      add_reads(child, ignored);
  }

  Names locals_;
  Names parameters_;
  /// Bound as in `b = a`, which is how ndc copies a value. Reading `a` after a write to `b` warns.
  Names copies_;
  ChangesReceiver changes_receiver_;
  const Syntax* result_ = nullptr;
  std::vector<Loop> loops_;
  std::vector<PendingWrite> writes_;
  std::map<std::string_view, std::vector<std::uint32_t>> reads_;  ///< In order.
  Names captured_;  ///< A function that is defined here may read these at any time.
};

}  // namespace

void mark_dead_writes_in_function(const Syntax& definition, ChangesReceiver changes_receiver) {
  Names parameter_names;
  for (const Syntax& parameter : definition[1].children) {
    // The dict of further keywords is new, and so not the caller's.
    if (!parameter.is(SyntaxKind::double_starred)) parameter_names.insert(parameter.label().text());
  }
  Uses(names_bound_in(definition), std::move(parameter_names), changes_receiver)
      .mark_dead_writes(definition[2], nullptr);
}

void mark_dead_writes_in_script(const Syntax& script, bool globals_escape,
                                ChangesReceiver changes_receiver) {
  if (script.children.empty()) return;
  Uses(globals_escape ? Names() : names_bound_in(script), {}, changes_receiver)
      .mark_dead_writes(script, &script.children.back());
}

}  // namespace ndc::parser
