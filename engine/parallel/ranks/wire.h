#pragma once

#include <cstdint>
#include <optional>

namespace ndc {

/// All that ndc asks of MPI. The module in mpi/ implements it, and may be built apart from the
/// program, so only plain data crosses it. One thread calls it at a time, and a failure ends the
/// job.
class Wire {
 public:
  using Word = std::uint64_t;
  static constexpr int anyone = -1;

  struct Arrival {
    int from;
    int words;
  };

  /// Ends MPI.
  virtual ~Wire() = default;

  virtual int rank() const = 0;
  virtual int rank_count() const = 0;

  /// Gives a ticket for is_sent(), until which the words must stay. If it `awaits_receiver`, they
  /// are not sent before they are asked for.
  virtual int start_sending(int to, int tag, const Word* words, int count,
                            bool awaits_receiver) = 0;
  /// Once this is true, the ticket is spent.
  virtual bool is_sent(int ticket) = 0;

  /// Does not wait. Messages with one sender and one tag come in order.
  virtual std::optional<Arrival> probe(int from, int tag) = 0;
  virtual void receive(const Arrival& arrival, int tag, Word* words) = 0;

  /// All ranks call these together. Each word becomes its sum over all ranks, or over the earlier
  /// ones, of which the first rank has none and gets anything.
  virtual void add_up(Word* words, int count) = 0;
  virtual void add_up_earlier(Word* words, int count) = 0;
};

/// The module's function that starts MPI, and gives null if that cannot be used from threads. The
/// number changes whenever Wire does.
inline constexpr const char* wire_opener = "ndc_open_wire_1";

}  // namespace ndc
