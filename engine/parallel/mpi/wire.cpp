// The only code that knows MPI. It is a module of its own, which only --mpi loads.

#include "engine/parallel/ranks/wire.h"

#include <mpi.h>

namespace ndc {
namespace {

class MpiWire final : public Wire {
 public:
  MpiWire() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
  ~MpiWire() override { MPI_Finalize(); }
  MpiWire(const MpiWire&) = delete;
  MpiWire& operator=(const MpiWire&) = delete;

  int rank() const override { return rank_; }
  int rank_count() const override { return count_; }

  int start_sending(int to, int tag, const Word* words, int count, bool awaits_receiver) override {
    MPI_Request request = MPI_REQUEST_NULL;
    const auto send = awaits_receiver ? MPI_Issend : MPI_Isend;
    send(words, count, MPI_UINT64_T, to, tag, MPI_COMM_WORLD, &request);
    return MPI_Request_c2f(request);
  }

  bool is_sent(int ticket) override {
    MPI_Request request = MPI_Request_f2c(ticket);
    int is_complete = 0;
    MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete != 0;
  }

  std::optional<Arrival> probe(int from, int tag) override {
    MPI_Status status;
    int is_there = 0;
    // A probe that fails may only then take in what has come, so the next one can succeed.
    for (int attempt = 0; attempt < 2 && is_there == 0; ++attempt)
      MPI_Iprobe(from == anyone ? MPI_ANY_SOURCE : from, tag, MPI_COMM_WORLD, &is_there, &status);
    if (is_there == 0) return std::nullopt;
    Arrival arrival{status.MPI_SOURCE, 0};
    MPI_Get_count(&status, MPI_UINT64_T, &arrival.words);
    return arrival;
  }

  void receive(const Arrival& arrival, int tag, Word* words) override {
    MPI_Recv(words, arrival.words, MPI_UINT64_T, arrival.from, tag, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }

  void add_up(Word* words, int count) override {
    MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  }

  void add_up_earlier(Word* words, int count) override {
    MPI_Exscan(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  }

 private:
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace
}  // namespace ndc

extern "C" ndc::Wire* ndc_open_wire_1() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided >= MPI_THREAD_SERIALIZED) return new ndc::MpiWire();
  MPI_Finalize();
  return nullptr;
}
