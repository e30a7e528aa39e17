#include "io/led_save.h"

#include <map>

#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_sink.h"
#include "io/formats/hdf5/hdf5.h"

namespace ndc {
namespace {

/// Something that the first rank asks of an item.
struct Request {
  enum class Kind : std::uint8_t { end, fill, enlist, write_enlisted, sparse_parts, coordinates };

  Kind kind = Kind::end;
  std::size_t item = 0;
  std::size_t detail = 0;  ///< A scheme, or an axis.
};

class LedSave {
 public:
  explicit LedSave(std::vector<Item> items) : items_(std::move(items)) {}

  void lead(const std::function<void(std::span<const Item>)>& save) {
    std::vector<Item> led = items_;
    for (std::size_t number = 0; number < led.size(); ++number) redirect(led[number], number);
    {
      const LocalScope local;
      save(led);
    }
    announced({});
  }

  void follow() {
    for (Request request; (request = announced({})).kind != Request::Kind::end;) {
      try {
        answer(request, nullptr);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first rank decides what follows
      }
    }
  }

 private:
  using Kind = Request::Kind;

  struct Answer {
    std::optional<SparseParts> parts;
    std::optional<Member> coordinates;
  };

  static Request announced(const Request& request) {
    return broadcast_value("the next step of a save", request);
  }

  void redirect(Item& item, std::size_t number) {
    const auto ask = [this, number](Kind kind, Sink* sink = nullptr, std::size_t detail = 0) {
      const CollectiveScope in_step;
      return answer(announced({kind, number, detail}), sink);
    };
    if (item.numbers) item.numbers->fill = [ask](Sink& sink) { ask(Kind::fill, &sink); };
    if (item.numbers && item.numbers->enlist) {
      item.numbers->enlist = [ask](Sink& sink) {
        ask(Kind::enlist, &sink);
        return [ask] { ask(Kind::write_enlisted); };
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

  /// Only the first rank has the sink, if the request needs one.
  Answer answer(const Request& request, Sink* sink) {
    const Item& item = items_[request.item];
    Answer found;
    run_collectively([&] {
      if (request.kind == Kind::sparse_parts) {
        found.parts =
            item.structure->sparse_parts(static_cast<SparseParts::Scheme>(request.detail));
      } else if (request.kind == Kind::coordinates) {
        found.coordinates = item.structure->dimensions[request.detail].coordinates();
      } else if (request.kind == Kind::write_enlisted) {
        const auto due = std::exchange(enlisted_, {});
        writes_.at(request.item)();
        for (const auto& shared : due) shared->finish();
      } else {
        const Item::Numbers& numbers = item.numbers.value();
        std::unique_ptr<SharedSink> shared = share_sink(sink, numbers.type.dtype);
        if (request.kind == Kind::enlist) {
          writes_[request.item] = numbers.enlist(*enlisted_.emplace_back(std::move(shared)));
          return;
        }
        numbers.fill(*shared);
        shared->finish();
      }
    });
    return found;
  }

  std::vector<Item> items_;
  std::vector<std::unique_ptr<SharedSink>> enlisted_;
  std::map<std::size_t, std::function<void()>> writes_;
};

}  // namespace

void lead_save(std::vector<Item> items, const std::function<void(std::span<const Item>)>& save) {
  if (!is_collective()) return save(items);
  LedSave led(std::move(items));
  // Also so that every rank has opened its inputs before any is replaced.
  agree_on("what to save");
  run_collectively([&] { is_root_rank() ? led.lead(save) : led.follow(); });
}

}  // namespace ndc
