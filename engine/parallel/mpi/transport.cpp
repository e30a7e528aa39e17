// The only code that knows MPI. It is a module of its own, which only --mpi loads.

#include "engine/parallel/ranks/transport.h"

#include <mpi.h>

namespace ndc::parallel {
namespace {

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
  ~MpiTransport() override { MPI_Finalize(); }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  int rank() const override { return rank_; }
  int rank_count() const override { return count_; }

  int start_sending(int to, int tag, const Word* words, int count, bool awaits_receiver) override {
    MPI_Request request = MPI_REQUEST_NULL;
    const auto send = awaits_receiver ? MPI_Issend : MPI_Isend;
    send(words, count, MPI_UINT64_T, to, tag, MPI_COMM_WORLD, &request);
    return MPI_Request_c2f(request);
  }

  bool is_sent(int request_id) override {
    MPI_Request request = MPI_Request_f2c(request_id);
    int is_complete = 0;
    MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete != 0;
  }

  std::optional<Arrival> probe(int from, int tag) override {
    MPI_Status status;
    int is_there = 0;
    // MPI may notice a new message only during a probe that fails, so a second one can succeed.
    for (int attempt = 0; attempt < 2 && is_there == 0; ++attempt)
      MPI_Iprobe(from == any_rank ? MPI_ANY_SOURCE : from, tag, MPI_COMM_WORLD, &is_there, &status);
    if (is_there == 0) return std::nullopt;
    Arrival arrival{status.MPI_SOURCE, 0};
    MPI_Get_count(&status, MPI_UINT64_T, &arrival.words);
    return arrival;
  }

  void receive(const Arrival& arrival, int tag, Word* words) override {
    MPI_Recv(words, arrival.words, MPI_UINT64_T, arrival.from, tag, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }

  void all_reduce_sum(Word* words, int count) override {
    MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  }

  void exclusive_sum(Word* words, int count) override {
    MPI_Exscan(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  }

 private:
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace
}  // namespace ndc::parallel

extern "C" ndc::parallel::Transport* ndc_open_transport_2() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided >= MPI_THREAD_SERIALIZED) return new ndc::parallel::MpiTransport();
  MPI_Finalize();
  return nullptr;
}
