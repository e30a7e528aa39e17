#pragma once

#include <cstdint>
#include <optional>

namespace ndc::parallel {

/// All that ndc asks of MPI. The module in mpi/ implements it, and may be built apart from the
/// program, so only plain data crosses it. One thread calls it at a time, and a failure ends the
/// job.
class Transport {
 public:
  using Word = std::uint64_t;
  static constexpr int any_rank = -1;

  struct Arrival {
    int from;
    int words;
  };

  /// Ends MPI.
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int rank_count() const = 0;

  /// Returns a request for is_sent(). The words must stay valid until that is true. With
  /// `awaits_receiver` the send is synchronous: it completes only when the receiver asks for it.
  virtual int start_sending(int to, int tag, const Word* words, int count,
                            bool awaits_receiver) = 0;
  /// Once this is true, the request is no longer valid.
  virtual bool is_sent(int request_id) = 0;

  /// Does not wait. Messages with one sender and one tag come in order.
  virtual std::optional<Arrival> probe(int from, int tag) = 0;
  virtual void receive(const Arrival& arrival, int tag, Word* words) = 0;

  /// These are collective. Each word becomes its sum over all ranks, or over the earlier
  /// ones, which leaves it undefined on rank 0.
  virtual void all_reduce_sum(Word* words, int count) = 0;
  virtual void exclusive_sum(Word* words, int count) = 0;
};

/// The module's function that starts MPI, and gives null if that cannot be used from threads. The
/// number changes whenever Transport does.
inline constexpr const char* transport_entry_point = "ndc_open_transport_2";

}  // namespace ndc::parallel
