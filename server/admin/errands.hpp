#pragma once

#include <condition_variable>
#include <deque>
#include <future>

#include "net/reactor.hpp"
#include "server/access/refusal.hpp"

namespace tickd {

class Server;

/// Work that other threads hand to the tick loop, which does a little of it between two ticks.
class Errands {
 public:
  explicit Errands(const Reactor& loop) : loop_(&loop) {}

  /// Waits for the loop to call `work`, and returns its result or rethrows. Throws `Refusal`, with nothing done, if the
  /// loop does not come to it in time.
  template <class Work>
  auto run(const Work& work) {
    std::packaged_task<std::invoke_result_t<Work, Server&>(Server&)> task(work);
    await([&task](Server& server) { task(server); });
    return task.get_future().get();
  }

  /// Sleeps, unless the server stops first.
  void sleep_for(std::chrono::duration<double> time);

  // For the loop.
  bool pending();
  void attend(Server& server);
  void close();

 private:
  struct Errand {
    std::function<void(Server&)> work;
    bool started = false;
    bool done = false;
  };

  void await(std::function<void(Server&)> work);

  const Reactor* loop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Errand*> waiting_;
  bool closed_ = false;
};

}  // namespace tickd
