#include <latch>
#include <map>
#include <tickd/random.hpp>

#include "sim/tasks/task_master.hpp"
#include "sim/tasks/timer_queue.hpp"
#include "tests/support/errors.hpp"

namespace tickd {
namespace {

TEST(TaskMaster, OneWorkerRunsTasksOnTheCallerAndRequeuesTheUnfinished) {
  TaskMaster tasks(1);
  std::string order;
  tasks.add_task([&] { return (order += 'a').size() < 3 ? Step::again() : Step::done(); });
  tasks.add_task([&] { return order += 'b', Step::done(); });
  EXPECT_EQ(order, "");
  while (tasks.process()) {
  }
  EXPECT_EQ(order, "aba");
}

TEST(TaskMaster, ATaskThatNamesAFutureIsNotPolled) {
  TaskMaster tasks(1);
  int turns = 0;
  int looks = 0;
  const Future slow = tasks.add_tracked_task([&] { return ++turns < 50 ? Step::again() : Step::done(); });
  tasks.wait(tasks.add_tracked_task([&] { return ++looks, slow.ready() ? Step::done() : Step::after(slow); }));
  EXPECT_EQ(turns, 50);
  EXPECT_EQ(looks, 2);
}

TEST(TaskMaster, AnExceptionReachesTheFuture) {
  TaskMaster tasks(3);
  const Future task = tasks.add_tracked_task([]() -> Step { throw std::runtime_error("from a task"); });
  const Future batch = tasks.add_batch(8, [](std::size_t index) {
    if (index == 5) throw std::runtime_error("from a job");
  });
  EXPECT_EQ(error_of([&] { tasks.wait(task); }), "from a task");
  EXPECT_EQ(error_of([&] { tasks.wait(batch); }), "from a job");
}

TEST(TaskMaster, ABatchRunsOnAllWorkersAtOnce) {
  TaskMaster tasks(4);
  std::latch together(4);
  std::array<std::thread::id, 4> threads;
  tasks.wait(tasks.add_batch(4, [&](std::size_t index) {
    threads[index] = std::this_thread::get_id();
    together.arrive_and_wait();
  }));
  EXPECT_TRUE(std::find(threads.begin(), threads.end(), std::this_thread::get_id()) != threads.end());
}

TEST(TaskMaster, ManyTasksThatWaitOnBatchesFinishOnFewWorkers) {
  for (const std::size_t workers : {1U, 2U, 8U}) {
    TaskMaster tasks(workers);
    std::atomic<std::size_t> sum = 0;
    std::vector<Future> batches(200);
    std::vector<Future> parents;
    parents.reserve(batches.size());
    for (Future& batch : batches) {
      parents.push_back(tasks.add_tracked_task([&] {
        if (batch.valid()) return Step::done();
        batch = tasks.add_batch(10, [&](std::size_t index) { sum += index; });
        return Step::after(batch);
      }));
    }
    for (const Future& parent : parents) tasks.wait(parent);
    EXPECT_EQ(sum, 200U * 45);
  }
}

TEST(TaskMaster, ShuttingDownFailsWhatIsLeftAndAllowsARestart) {
  TaskMaster tasks(2);
  const Future endless = tasks.add_tracked_task(Step::again);
  const Future waiting = tasks.add_tracked_task([&] { return Step::after(endless); });
  tasks.shut_down();
  EXPECT_TRUE(contains(error_of([&] { tasks.wait(waiting); }), "shut down"));
  tasks.initialise(2);
  EXPECT_NO_THROW(tasks.wait(tasks.add_batch(3, [](std::size_t /*index*/) {})));
}

TEST(TimerQueue, ClosuresMayScheduleAndCancelWhileTheyRun) {
  TimerQueue<std::function<void()>> timers;
  std::string fired;
  TimerHandle repeating;
  TimerHandle doomed;
  repeating = timers.schedule(1, 2, [&] {
    fired += 'r';
    if (fired.size() > 3) timers.cancel(repeating);
  });
  timers.schedule(2, 0, [&] {
    fired += 'a';
    timers.cancel(doomed);
    timers.schedule(2, 0, [&] { fired += 'b'; });
  });
  doomed = timers.schedule(2, 0, [&] { fired += 'x'; });
  for (Tick now = 1; now < 10; ++now) timers.run_due(now, [](TimerHandle /*timer*/, auto& closure) { closure(); });
  EXPECT_EQ(fired, "rarbr");
  EXPECT_EQ(timers.size(), 0U);
}

TEST(TimerQueue, AgreesWithASortedMap) {
  Random random(7);
  TimerQueue<int> timers;
  std::map<std::pair<Tick, int>, TimerHandle> model;
  int next = 0;
  for (Tick now = 1; now < 500; ++now) {
    for (int i = 0; i < 5; ++i, ++next) {
      const Tick due = now + random.below(40);
      model[{due, next}] = timers.schedule(due, 0, next);
    }
    const auto cancelled = std::next(model.begin(), random.below(static_cast<std::uint32_t>(model.size())));
    timers.cancel(cancelled->second);
    timers.cancel(cancelled->second);
    model.erase(cancelled);
    timers.run_due(now, [&](TimerHandle /*timer*/, int number) {
      ASSERT_EQ(model.begin()->first, std::pair(now, number));
      model.erase(model.begin());
    });
    ASSERT_EQ(timers.size(), model.size());
  }
}

}  // namespace
}  // namespace tickd
