#include "sim/tasks/task_master.hpp"

#include <cassert>
#include <stdexcept>

namespace tickd {

namespace {

thread_local bool running_job = false;

}  // namespace

bool TaskMaster::in_batch() { return running_job; }

Future::Future(TaskNode* node) : node_(node) {
  if (node_ != nullptr) ++node_->references;
}

Future::~Future() {
  if (node_ != nullptr) node_->owner->release(node_);
}

Future Future::clone() const { return Future(node_); }

bool Future::ready() const { return node_ != nullptr && node_->ready.load(std::memory_order_acquire); }

void Future::get() const {
  assert(ready());
  if (node_->error) std::rethrow_exception(node_->error);
}

void TaskMaster::initialise(std::size_t workers, void (*prepare_thread)()) {
  if (workers < 1 || workers > kWorkersMax) throw std::invalid_argument("a TaskMaster has 1 to 1024 workers");
  if (!threads_.empty()) throw std::logic_error("the TaskMaster is already running");
  workers_ = workers;
  // How many tasks overlap depends on timing. Spares keep a rare overlap from allocating in a steady tick.
  while (nodes_.size() < 4 * workers) {
    TaskNode& spare = nodes_.emplace_back();
    spare.next = std::exchange(free_, &spare);
  }
  for (std::size_t i = 1; i < workers; ++i) {
    threads_.emplace_back([this, prepare_thread] {
      if (prepare_thread != nullptr) prepare_thread();
      work();
    });
  }
}

void TaskMaster::shut_down() {
  Lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  lock.unlock();
  threads_.clear();
  lock.lock();
  while (first_ != nullptr) {
    TaskNode* node = dequeue();
    node->error = std::make_exception_ptr(std::runtime_error("the TaskMaster shut down before the task finished"));
    complete(node, lock);
  }
  stopping_ = false;
  workers_ = 1;
}

void TaskMaster::add_task(std::function<Step()> task) {
  const Lock lock(mutex_);
  TaskNode* node = make_node();
  node->task = std::move(task);
  enqueue(node);
}

Future TaskMaster::add_tracked_task(std::function<Step()> task) {
  const Lock lock(mutex_);
  TaskNode* node = make_node();
  node->task = std::move(task);
  node->tracked = true;
  enqueue(node);
  return Future(node);
}

Future TaskMaster::add_batch(std::size_t count, std::function<void(std::size_t)> job) {
  if (count == 0) return add_tracked_task(Step::done);
  const Lock lock(mutex_);
  TaskNode* node = make_node();
  node->job = std::move(job);
  node->jobs = count;
  enqueue(node);
  if (count > 1) changed_.notify_all();
  return Future(node);
}

bool TaskMaster::process() {
  Lock lock(mutex_);
  if (first_ == nullptr) return false;
  run_next(lock);
  return true;
}

void TaskMaster::wait(const Future& future) {
  Lock lock(mutex_);
  future.node_->thread_waits = true;
  while (!future.ready()) {
    if (first_ != nullptr) {
      run_next(lock);
    } else {
      changed_.wait(lock);
    }
  }
  // This thread may have taken a wake-up that was meant for whoever would run the next task.
  if (first_ != nullptr) changed_.notify_one();
  lock.unlock();
  future.get();
}

TaskNode* TaskMaster::make_node() {
  TaskNode* node = free_ != nullptr ? std::exchange(free_, free_->next) : &nodes_.emplace_back();
  node->owner = this;
  node->jobs = node->jobs_started = 0;
  node->tracked = node->thread_waits = false;
  node->ready = false;
  node->references = 1;  // the pool's own, until the task completes
  return node;
}

void TaskMaster::release(TaskNode* node) {
  if (--node->references != 0) return;
  node->error = nullptr;
  const Lock lock(mutex_);
  node->next = std::exchange(free_, node);
}

void TaskMaster::enqueue(TaskNode* node) {
  node->next = nullptr;
  (first_ != nullptr ? last_->next : first_) = node;
  last_ = node;
  changed_.notify_one();
}

TaskNode* TaskMaster::dequeue() { return std::exchange(first_, first_->next); }

void TaskMaster::run_next(Lock& lock) { first_->jobs != 0 ? run_job(lock) : run_task(lock); }

void TaskMaster::run_job(Lock& lock) {
  TaskNode* node = first_;
  const std::size_t index = node->jobs_started++;
  if (node->jobs_started == node->jobs) dequeue();
  ++node->jobs_running;
  lock.unlock();
  std::exception_ptr error;
  running_job = true;
  try {
    node->job(index);
  } catch (...) {
    error = std::current_exception();
  }
  running_job = false;
  lock.lock();
  if (!node->error) std::swap(node->error, error);
  if (--node->jobs_running == 0 && node->jobs_started == node->jobs) complete(node, lock);
}

void TaskMaster::run_task(Lock& lock) {
  TaskNode* node = dequeue();
  lock.unlock();
  Step step = Step::done();
  try {
    step = node->task();
  } catch (...) {
    if (!node->tracked) std::terminate();
    node->error = std::current_exception();
  }
  lock.lock();
  if (step.done_) return complete(node, lock);
  if (step.awaited_.valid() && !step.awaited_.ready()) {
    node->next = std::exchange(step.awaited_.node_->dependants, node);
  } else {
    enqueue(node);
  }
  // Letting go of a future may take the lock.
  lock.unlock();
  { const Future dropped = std::move(step.awaited_); }
  lock.lock();
}

void TaskMaster::complete(TaskNode* node, Lock& lock) {
  // A closure's destructor is foreign code, and may hold futures.
  lock.unlock();
  node->task = nullptr;
  node->job = nullptr;
  lock.lock();
  node->ready.store(true, std::memory_order_release);
  while (node->dependants != nullptr) enqueue(std::exchange(node->dependants, node->dependants->next));
  if (node->thread_waits) changed_.notify_all();
  if (--node->references != 0) return;
  node->error = nullptr;
  node->next = std::exchange(free_, node);
}

void TaskMaster::work() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (first_ != nullptr) {
      run_next(lock);
    } else {
      changed_.wait(lock);
    }
  }
}

}  // namespace tickd
