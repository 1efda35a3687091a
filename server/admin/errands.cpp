#include "server/admin/errands.hpp"

namespace tickd {
namespace {

constexpr std::chrono::seconds kWaitMax{10};
constexpr std::chrono::microseconds kTimePerTick{500};

}  // namespace

void Errands::await(std::function<void(Server&)> work) {
  Errand errand{std::move(work)};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&errand);
  loop_->wake();
  changed_.wait_for(lock, kWaitMax, [&] { return errand.started || closed_; });
  if (!errand.started) {
    std::erase(waiting_, &errand);
    throw Refusal(CloseCode::shutting_down, closed_ ? "the server is stopping" : "the tick loop is not running");
  }
  changed_.wait(lock, [&] { return errand.done; });
}

void Errands::sleep_for(std::chrono::duration<double> time) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [&] { return closed_; });
}

void Errands::attend(Server& server) {
  std::unique_lock lock(mutex_);
  for (const auto began = std::chrono::steady_clock::now();
       !waiting_.empty() && std::chrono::steady_clock::now() - began < kTimePerTick;) {
    Errand& errand = *waiting_.front();
    waiting_.pop_front();
    errand.started = true;
    lock.unlock();
    errand.work(server);
    lock.lock();
    errand.done = true;
    changed_.notify_all();
  }
}

bool Errands::pending() {
  const std::lock_guard lock(mutex_);
  return !waiting_.empty();
}

void Errands::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace tickd
