// The one thread pool.
//
//   TaskMaster tasks;
//   tasks.initialise(4);
//   Future first = tasks.add_batch(100, [](std::size_t index) { ... });
//   Future second = tasks.add_tracked_task([&] { return first.ready() ? Step::done() : Step::after(first); });
//   tasks.wait(second);
//
// No worker blocks on a future: a task that must wait returns, and is queued again when the future is ready.
// Tasks are recycled, so one whose closure is two pointers or less allocates nothing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tickd {

struct TaskNode;

/// The outcome of a tracked task or a batch. It must not outlive its TaskMaster.
class Future {
 public:
  Future() = default;
  Future(Future&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Future& operator=(Future&& other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Future();

  Future clone() const;
  bool valid() const { return node_ != nullptr; }
  bool ready() const;
  /// Rethrows what the task threw. The future is ready.
  void get() const;

 private:
  friend class TaskMaster;
  explicit Future(TaskNode* node);

  TaskNode* node_ = nullptr;
};

/// What a task returns.
class Step {
 public:
  static Step done() { return {true, {}}; }
  /// Not done: run again after the tasks that are ready now.
  static Step again() { return {false, {}}; }
  /// Not done: run again once `future` is ready.
  static Step after(const Future& future) { return {false, future.clone()}; }

 private:
  friend class TaskMaster;
  Step(bool done, Future awaited) : done_(done), awaited_(std::move(awaited)) {}

  bool done_;
  Future awaited_;
};

class TaskMaster;

/// Guarded by its owner's mutex, except where atomic.
struct TaskNode {
  TaskMaster* owner = nullptr;
  std::function<Step()> task;
  std::function<void(std::size_t)> job;
  std::size_t jobs = 0;
  std::size_t jobs_started = 0;
  std::size_t jobs_running = 0;
  bool tracked = false;
  bool thread_waits = false;
  std::exception_ptr error;
  std::atomic<bool> ready = false;
  std::atomic<int> references = 0;
  /// The next in the ready queue, among a future's dependants, or in the free list.
  TaskNode* next = nullptr;
  TaskNode* dependants = nullptr;
};

class TaskMaster {
 public:
  static constexpr std::size_t kWorkersMax = 1024;

  TaskMaster() = default;
  explicit TaskMaster(std::size_t workers, void (*prepare_thread)() = nullptr) { initialise(workers, prepare_thread); }
  TaskMaster(const TaskMaster&) = delete;
  TaskMaster& operator=(const TaskMaster&) = delete;
  ~TaskMaster() { shut_down(); }

  /// `workers` counts the thread that calls `wait` or `process`, so 1 starts no thread. Each thread that
  /// starts first calls `prepare_thread`.
  void initialise(std::size_t workers, void (*prepare_thread)() = nullptr);
  /// Lets running tasks return, and fails the futures of the rest. `initialise` may follow.
  void shut_down();
  std::size_t workers() const { return workers_; }
  /// Whether this thread is in one of a batch's jobs.
  static bool in_batch();

  /// As with a thread, an exception that leaves this task ends the program.
  void add_task(std::function<Step()> task);
  Future add_tracked_task(std::function<Step()> task);
  /// Calls `job` with each index below `count`, in parallel, under one future. It keeps the first exception.
  Future add_batch(std::size_t count, std::function<void(std::size_t)> job);

  /// Runs one ready task on this thread. Returns false if there was none.
  bool process();
  /// Runs ready tasks, or sleeps, until the future is ready, and rethrows what its task threw. Not for use in a task.
  void wait(const Future& future);

 private:
  friend class Future;
  using Lock = std::unique_lock<std::mutex>;

  TaskNode* make_node();
  void release(TaskNode* node);
  void enqueue(TaskNode* node);
  TaskNode* dequeue();
  void run_next(Lock& lock);
  void run_job(Lock& lock);
  void run_task(Lock& lock);
  void complete(TaskNode* node, Lock& lock);
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<TaskNode> nodes_;
  TaskNode* free_ = nullptr;
  TaskNode* first_ = nullptr;
  TaskNode* last_ = nullptr;
  bool stopping_ = false;
  std::size_t workers_ = 1;
  std::vector<std::jthread> threads_;
};

}  // namespace tickd
