#pragma once

#include <algorithm>

#include "sim/tasks/probe.hpp"
#include "sim/tasks/task_master.hpp"

namespace tickd {

/// Work that alternates serial parts with parallel ones, as the body of a task. A stage with several jobs is
/// launched as a batch, and the task is queued again when the batch's future is ready. A lone job runs inline.
class StagedWork {
 public:
  StagedWork(const StagedWork&) = delete;
  StagedWork& operator=(const StagedWork&) = delete;

  /// Call until it returns false. While it returns true, the task should return `Step::after(awaited())`.
  bool resume() {
    const Running running(label);
    while (stage_ < stages_) {
      // Stages of one phase share a span, which saves reading the clock.
      const TickPhase phase = phase_of(stage_);
      const Timed timed(probe, phase);
      for (; stage_ < stages_ && phase_of(stage_) == phase; end_stage(stage_++)) {
        if (launch_or_collect()) return true;
      }
    }
    stage_ = 0;
    return false;
  }
  const Future& awaited() const { return batch_; }

  Probe* probe = nullptr;
  /// `running_label` holds this on each thread that is doing the work, so that a crash can be put down to it.
  const char* label = nullptr;
  static inline thread_local const char* running_label = nullptr;

 protected:
  StagedWork(TaskMaster& tasks, int stages) : tasks_(&tasks), stages_(stages) {}
  ~StagedWork() = default;

  /// How many jobs are worth having for `items`, if each should get at least `items_per_job`.
  std::size_t jobs_for(std::size_t items, std::size_t items_per_job) const {
    return items == 0 ? 0 : std::clamp<std::size_t>(items / items_per_job, 1, tasks_->workers());
  }

 private:
  struct Running {
    explicit Running(const char* work) { running_label = work; }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { running_label = nullptr; }
  };

  /// Returns true while the stage's jobs are out, and false once they are done.
  bool launch_or_collect() {
    if (batch_.valid()) {
      if (!batch_.ready()) return true;
      const Future finished = std::move(batch_);
      finished.get();
      return false;
    }
    const std::size_t jobs = begin_stage(stage_);
    if (jobs == 1) run_job(stage_, 0);
    if (jobs <= 1) return false;
    batch_ = tasks_->add_batch(jobs, [this](std::size_t job) {
      const Running in_job(label);
      const Timed timed(probe, phase_of(stage_));
      run_job(stage_, job);
    });
    return true;
  }

  virtual TickPhase phase_of(int stage) const = 0;
  /// Returns the number of jobs.
  virtual std::size_t begin_stage(int stage) = 0;
  virtual void run_job(int stage, std::size_t job) = 0;
  virtual void end_stage(int stage) = 0;

  TaskMaster* tasks_;
  int stages_;
  int stage_ = 0;
  Future batch_;
};

}  // namespace tickd
