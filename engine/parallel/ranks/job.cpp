#include "engine/parallel/ranks/job.h"

#include "engine/parallel/ranks/meeting.h"
#include "engine/parallel/workers.h"
#include "engine/storage/buffer.h"

namespace ndc {
namespace {

struct State {
  Post post;
  int depth = 0;
  /// A failure that all ranks know of, on its way out to the together() of that depth.
  std::exception_ptr failure = nullptr;
  int failure_depth = 0;
  Index bytes_in_use = 0;
  std::mutex chores_mutex = {};
  std::vector<std::function<void()>> chores = {};

  explicit State(std::unique_ptr<Wire> wire) : post(std::move(wire)) {}
};

State* job = nullptr;
std::atomic<int> alone_count = 0;

void do_chores() {
  const std::lock_guard lock(job->chores_mutex);
  for (const auto& chore : std::exchange(job->chores, {})) chore();
}

Round new_round(std::string_view subject, std::string_view facts, Message news = {},
                Round::Intake intake = {}) {
  if (job->failure) std::rethrow_exception(job->failure);
  const std::hash<std::string_view> hash;
  return {job->post,
          subject,
          {.purpose = hash(subject) * 31 + hash(facts),
           .bytes_in_use = buffer_bytes_in_use(),
           .depth = job->depth,
           .news = std::move(news)},
          std::move(intake)};
}

/// What this rank throws for the failure that all have heard of.
std::exception_ptr exception_for(Statement& verdict, const std::exception_ptr& own,
                                 bool names_rank) {
  Error& error = verdict.failure.value();
  try {
    if (own) std::rethrow_exception(own);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the verdict stands for it
  } catch (...) {
    // It ends the program in its own way, as `exit` does.
    if (verdict.failed_rank == 0) return own;
  }
  if (names_rank && verdict.failed_rank > 0) error.about(formatted("rank {}", verdict.failed_rank));
  return std::make_exception_ptr(error);
}

/// Outside of shared work all ranks do the same, so a failure of only some is theirs to be named
/// for.
Message finish(Round& round, bool names_rank = true) {
  Statement verdict = round.finish();
  job->bytes_in_use = verdict.bytes_in_use;
  if (!verdict.failure) {
    do_chores();
    return std::move(verdict.news);
  }
  job->failure = exception_for(verdict, round.own_exception(), names_rank);
  job->failure_depth = verdict.depth;
  std::rethrow_exception(job->failure);
}

Message meet(std::string_view subject, std::string_view facts, Message news = {}) {
  Round round = new_round(subject, facts, std::move(news));
  return finish(round);
}

class Deeper {
 public:
  Deeper() { ++job->depth; }
  ~Deeper() {
    if (job->failure_depth >= job->depth) job->failure = nullptr;
    --job->depth;
  }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
};

}  // namespace

Job::Job(std::unique_ptr<Wire> wire) { job = new State(std::move(wire)); }

Job::~Job() {
  const std::vector<std::function<void()>> chores = std::move(job->chores);
  delete std::exchange(job, nullptr);  // Which waits for the other ranks.
  for (const auto& chore : chores) chore();
}

bool Job::is_running() { return job != nullptr; }

LocalScope::LocalScope() { ++alone_count; }
LocalScope::~LocalScope() { --alone_count; }

CollectiveScope::CollectiveScope() { --alone_count; }
CollectiveScope::~CollectiveScope() { ++alone_count; }

int rank_count() {
  return job == nullptr || alone_count > 0 || is_inside_task() ? 1 : job->post.rank_count();
}

int rank_number() { return is_collective() ? job->post.rank() : 0; }

void together(const std::function<void()>& work) {
  if (!is_collective()) return work();
  const Deeper deeper;
  std::exception_ptr exception;
  try {
    work();
  } catch (...) {
    exception = std::current_exception();
  }
  Round round = new_round("where the program has got to", {});
  if (exception) round.fail(exception);
  finish(round);
}

bool is_job_over() { return job != nullptr && job->failure; }

void agree_on(std::string_view subject, std::string_view facts) {
  if (is_collective()) meet(subject, facts);
}

void on_first_rank(const std::function<void()>& work) {
  if (!is_collective()) return work();
  agree_on("where the program has got to", "on the first rank");
  together([&] {
    if (!is_first_rank()) return;
    const LocalScope local;
    work();
  });
}

Message from_first_rank(std::string_view subject, Message message) {
  if (!is_collective()) return message;
  // The first rank would send a copy of its own to each.
  constexpr std::size_t most_words_with_verdict = 512;
  const std::size_t own_count = is_first_rank() ? message.words().size() : 0;
  Message news = Message().put(own_count);
  if (own_count > 0 && own_count <= most_words_with_verdict) news.put_rest_of(message);
  news = meet(subject, {}, std::move(news));
  const auto count = news.take<std::size_t>();
  if (count <= most_words_with_verdict) return Message().put_rest_of(news);
  if (!is_first_rank()) message.words().assign(count, 0);
  add_up(std::as_writable_bytes(std::span(message.words())));
  return message;
}

void add_up(std::span<std::byte> bytes) {
  if (!is_collective()) return;
  // After this no rank can fail to come.
  agree_on("the size of a result", std::to_string(bytes.size()));
  job->post.add_up(bytes);
}

void add_up_earlier(std::span<Index> numbers) {
  if (!is_collective()) return std::fill(numbers.begin(), numbers.end(), 0);
  agree_on("the size of a table", std::to_string(numbers.size()));
  job->post.add_up_earlier(numbers);
}

Index common_bytes_in_use() { return is_collective() ? job->bytes_in_use : buffer_bytes_in_use(); }

bool fits_in_memory_on_all_ranks(Index bytes) {
  if (!is_collective()) return fits_in_memory(bytes);
  const auto has_room = [&] { return fits_in_memory(bytes, job->bytes_in_use); };
  if (!has_room()) agree_on("where to keep a result", std::to_string(bytes));
  if (!has_room()) return false;
  job->bytes_in_use += bytes;
  return true;
}

void work_in_round(const std::function<void(Round&)>& work, Round::Intake intake) {
  const Deeper deeper;
  Round round = new_round("shared work", {}, {}, std::move(intake));
  const LocalScope local;
  round.work([&] { work(round); });
  finish(round, false);
}

void when_all_are_here(std::function<void()> chore) {
  if (job == nullptr) return chore();
  const std::lock_guard lock(job->chores_mutex);
  job->chores.push_back(std::move(chore));
}

}  // namespace ndc
