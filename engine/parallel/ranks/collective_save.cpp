#include "engine/parallel/ranks/collective_save.h"

#include <map>

#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_sink.h"

namespace ndc::parallel {
namespace {

/// Something that the root rank asks of an item.
struct Request {
  enum class Kind : std::uint8_t { end, fill, queue_fill, write_queued, sparse_parts, coordinates };

  Kind kind = Kind::end;
  std::size_t item = 0;
  std::size_t detail = 0;  ///< A scheme, or an axis.
};

class CollectiveSave {
 public:
  explicit CollectiveSave(const IoScheduler::Save& save) : save_(save) {}

  void run_writer() {
    std::vector<Item> proxies = save_.items;
    for (std::size_t number = 0; number < proxies.size(); ++number)
      redirect(proxies[number], number);
    {
      const LocalScope local;
      save_.write(proxies);
    }
    broadcast_request({});
  }

  void serve_requests() {
    for (Request request; (request = broadcast_request({})).kind != Request::Kind::end;) {
      try {
        answer(request, nullptr);
      } catch (const Error&) {  // the root rank decides what follows
      }
    }
  }

 private:
  using Kind = Request::Kind;

  struct Answer {
    std::optional<SparseParts> parts;
    std::optional<Member> coordinates;
  };

  static Request broadcast_request(const Request& request) {
    return broadcast_value("the next step of a save", request);
  }

  /// Makes the item's functions broadcast a request before they compute.
  void redirect(Item& item, std::size_t number) {
    const auto ask = [this, number](Kind kind, Sink* sink = nullptr, std::size_t detail = 0) {
      const CollectiveScope collective;
      return answer(broadcast_request({kind, number, detail}), sink);
    };
    if (item.numbers) item.numbers->fill = [ask](Sink& sink) { ask(Kind::fill, &sink); };
    if (item.numbers && item.numbers->queue_fill) {
      item.numbers->queue_fill = [ask](Sink& sink) {
        ask(Kind::queue_fill, &sink);
        return [ask] { ask(Kind::write_queued); };
      };
    }
    if (!item.structure) return;
    const auto structure = std::make_shared<Structure>(*item.structure);
    if (structure->sparse_parts) {
      structure->sparse_parts = [ask](SparseParts::Scheme scheme) {
        return ask(Kind::sparse_parts, nullptr, static_cast<std::size_t>(scheme)).parts.value();
      };
    }
    for (std::size_t axis = 0; axis < structure->dimensions.size(); ++axis) {
      auto& open = structure->dimensions[axis].open_coordinates;
      if (open) open = [ask, axis] { return ask(Kind::coordinates, nullptr, axis).coordinates; };
    }
    item.structure = structure;
  }

  /// Only the root rank has the sink, if the request needs one.
  Answer answer(const Request& request, Sink* sink) {
    const Item& item = save_.items[request.item];
    Answer found;
    run_collectively([&] {
      if (request.kind == Kind::sparse_parts) {
        found.parts =
            item.structure->sparse_parts(static_cast<SparseParts::Scheme>(request.detail));
      } else if (request.kind == Kind::coordinates) {
        found.coordinates = item.structure->dimensions[request.detail].coordinates();
      } else if (request.kind == Kind::write_queued) {
        const auto due = std::exchange(queued_, {});
        writes_.at(request.item)();
        for (const auto& shared : due) shared->finish();
      } else {
        const Item::Numbers& numbers = item.numbers.value();
        std::unique_ptr<SharedSink> shared =
            share_sink(sink, numbers.type.dtype, save_.make_chunk_encoder);
        if (request.kind == Kind::queue_fill) {
          writes_[request.item] = numbers.queue_fill(*queued_.emplace_back(std::move(shared)));
          return;
        }
        numbers.fill(*shared);
        shared->finish();
      }
    });
    return found;
  }

  const IoScheduler::Save& save_;
  std::vector<std::unique_ptr<SharedSink>> queued_;
  std::map<std::size_t, std::function<void()>> writes_;
};

}  // namespace

void save_collectively(const IoScheduler::Save& save) {
  const auto take_part = [&] {
    CollectiveSave collective(save);
    // This barrier also ensures that every rank has opened its inputs before any is replaced.
    agree_on("what to save");
    run_collectively(
        [&] { is_root_rank() ? collective.run_writer() : collective.serve_requests(); });
  };
  save.while_another_writes && !is_root_rank() ? save.while_another_writes(take_part) : take_part();
}

}  // namespace ndc::parallel
