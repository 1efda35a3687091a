// The data directory: what is restored from it, what is deleted from it, and the real disk under it.
#include <sys/stat.h>

#include <filesystem>

#include "tests/server/journal_rig.hpp"

namespace tickd::tally {
namespace {

using Names = std::set<std::string>;

Names names_in_folder(const Rig& rig) {
  Names names;
  for (const FileInfo& file : rig.disk->list(kFolder)) names.insert(file.name);
  names.erase("lock");
  return names;
}

void put_files(const Rig& rig, const Names& names, std::string_view bytes = kJournalMagic) {
  const std::string prefix = kFolder + '/';
  for (const std::string& name : names) rig.write(prefix + name, bytes);
}

TEST(Archives, FindTheLastLivePartOfEachMatchAndTidyTheRest) {
  Rig rig;
  rig.open_archive();
  put_files(rig, {"z.1.9.live.tickd", "z.1.10.live.tickd", "z.1.11.draft", "a.2.1.live.tickd", "b.3.1.live.tickd",
                  "b.3.2.tickd", "c.4.1.set-aside", "copy of a.2.1.live.tickd", "novel.draft"});
  std::vector<std::string> found;
  for (const LiveFile& live : rig.archive->find_live()) found.push_back(live.match + ' ' + live.path);
  EXPECT_EQ(found, (std::vector<std::string>{"1 data/z.1.10.live.tickd", "2 data/a.2.1.live.tickd"}));
  EXPECT_EQ(names_in_folder(rig), (Names{"z.1.9.tickd", "z.1.10.live.tickd", "a.2.1.live.tickd", "b.3.1.tickd",
                                         "b.3.2.tickd", "c.4.1.set-aside", "copy of a.2.1.live.tickd", "novel.draft"}));

  const std::vector<LiveFile> live = rig.archive->find_live();
  rig.archive->set_aside(live.at(0));
  EXPECT_TRUE(names_in_folder(rig).contains("z.1.10.set-aside"));
  EXPECT_FALSE(rig.archive->restore(live.at(1), rig.tasks, nullptr)) << "it has no header";
  EXPECT_TRUE(rig.archive->find_live().empty());
}

TEST(Archives, StartAndRestoreMatchesOnManyThreadsAtOnce) {
  Rig rig({}, 2);
  rig.open_archive();
  std::vector<std::future<void>> started(8);
  for (std::size_t match = 0; match < started.size(); ++match) {
    started[match] = std::async(std::launch::async, [&rig, match] {
      EXPECT_FALSE(rig.archive->start(rig.blueprint, rig.header(std::to_string(match)))->broken());
    });
  }
  for (std::future<void>& start : started) start.get();
  rig.kill();
  rig.open_archive();

  std::vector<std::future<RestoredMatch>> restoring;
  for (const LiveFile& live : rig.archive->find_live()) {
    restoring.push_back(std::async(std::launch::async, [&rig, live] {
      TaskMaster tasks(1);
      return rig.archive->restore(live, tasks, nullptr).value();
    }));
  }
  ASSERT_EQ(restoring.size(), 8U);
  const RestoredMatch first = restoring[0].get();
  for (std::size_t match = 1; match < restoring.size(); ++match) {
    const RestoredMatch other = restoring[match].get();
    EXPECT_EQ(other.journal->header().match, std::to_string(match));
    EXPECT_EQ(other.blueprint, first.blueprint) << "rooms of one level share it";
  }
}

TEST(Archives, ShowAProbeTheTicksThatTheyReplay) {
  struct CountingProbe final : Probe {
    std::chrono::nanoseconds enter(TickPhase /*phase*/, std::size_t /*entity_type*/) override {
      ++spans;
      return {};
    }
    void leave(TickPhase /*phase*/, std::size_t /*entity_type*/, std::chrono::nanoseconds /*began*/) override {}
    int spans = 0;
  };
  Rig rig({"journal.checkpoint_seconds=600"});
  rig.start();
  rig.play(30);
  rig.kill();
  rig.open_archive();
  CountingProbe probe;
  EXPECT_TRUE(rig.archive->restore(rig.archive->find_live().at(0), rig.tasks, &probe));
  EXPECT_GE(probe.spans, 27);
}

TEST(Retention, DeletesOnlyOldFilesThatTickdMade) {
  Rig rig({"journal.keep_days=2"});
  rig.open_archive();
  const Names kept = {"r.1.1.live.tickd", "r.2.1.set-aside", "best.tickd", "my best.3.1.tickd", "r.4.1.tickd.bak"};
  const Names foreign = {"notes.5.1.tickd", "notes.5.1.draft", "notes.5.1.damaged"};
  put_files(rig, kept);
  put_files(rig, foreign, "somebody's work");
  put_files(rig, {"r.6.1.tickd", "r.6.1.damaged", "r.6.2.draft"});
  put_files(rig, {"r.7.1.tickd"}, "");
  rig.disk->pass_time(std::chrono::hours(49));
  const Names recent = {"r.8.1.tickd", "r.8.1.damaged", "r.8.2.draft"};
  put_files(rig, recent);

  rig.archive->prune();
  Names expected = kept;
  expected.insert(foreign.begin(), foreign.end());
  expected.insert(recent.begin(), recent.end());
  EXPECT_EQ(names_in_folder(rig), expected);
}

TEST(Retention, DeletesTheOldestUntilTheRestFit) {
  Rig rig({"journal.keep_bytes_max=3000"});
  rig.open_archive();
  for (const char* name : {"r.9.1.live.tickd", "r.3.1.tickd", "r.2.1.tickd", "r.1.1.tickd", "r.4.1.tickd"}) {
    put_files(rig, {name}, std::string(kJournalMagic) + std::string(980, 'x'));
    rig.disk->pass_time(std::chrono::seconds(1));
  }
  rig.archive->prune();
  EXPECT_EQ(names_in_folder(rig), (Names{"r.9.1.live.tickd", "r.1.1.tickd", "r.4.1.tickd"}));
}

TEST(Retention, KeepsExactlyTheNewestWhateverTheirSizesAndTheOrderOfTheirNames) {
  Random random(1);
  for (std::size_t bytes_max = 0; bytes_max < 30'000; bytes_max += 1000) {
    Rig rig({"journal.keep_days=1", "journal.keep_bytes_max=" + std::to_string(bytes_max)});
    rig.open_archive();
    std::vector<FileInfo> files;
    for (int hours_old = 40; hours_old > 0; --hours_old) {
      const FileInfo file{fmt::format("r.{}.{}.tickd", random.below(1000), hours_old),
                          kJournalMagic.size() + random.below(2000), std::chrono::hours(hours_old)};
      put_files(rig, {file.name}, std::string(kJournalMagic) + std::string(file.bytes - kJournalMagic.size(), 'x'));
      rig.disk->pass_time(std::chrono::hours(1));
      files.push_back(file);
    }

    Names expected;
    std::size_t bytes = 0;
    for (auto file = files.rbegin(); file->age <= std::chrono::days(1); ++file) {
      bytes += file->bytes;
      if (bytes <= bytes_max) expected.insert(file->name);
    }
    rig.archive->prune();
    EXPECT_EQ(names_in_folder(rig), expected) << bytes_max << " bytes";
  }
}

TEST(Retention, DoesNotBringBackAMatchWhoseEarlierPartStayedLive) {
  Rig rig({"journal.keep_bytes_max=0"});
  rig.open_archive();
  put_files(rig, {"r.1.1.live.tickd", "r.1.2.tickd", "r.1.3.tickd"});
  rig.archive->prune();
  EXPECT_EQ(names_in_folder(rig), (Names{"r.1.1.live.tickd", "r.1.3.tickd"}));
  EXPECT_TRUE(rig.archive->find_live().empty());
}

TEST(SystemDisks, LockListAndRefuseToReadAPipe) {
  const std::string folder = testing::TempDir() + "disk-" + std::to_string(getpid());
  SystemDisk disk;
  disk.make_folder(folder);
  File lock = disk.lock(folder + "/lock");
  EXPECT_EQ(disk.lock(folder + "/lock"), nullptr);
  lock.reset();
  EXPECT_NE(disk.lock(folder + "/lock"), nullptr);
  EXPECT_TRUE(contains(error_of([&] { disk.lock(folder); }), "Is a directory"));
  disk.remove(folder + "/lock");

  const std::string path = folder + "/file";
  const File file = disk.open(path, 0);
  disk.append(file, "abcdef");
  disk.append(disk.open(path, 3), "x");
  EXPECT_EQ(disk.read(path, 4), "abcx");
  EXPECT_EQ(disk.read_start(path, 2), "ab");
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(2));
  const FileInfo listed = disk.list(folder).at(0);
  EXPECT_EQ(listed.name, "file");
  EXPECT_EQ(listed.bytes, 4U);
  EXPECT_NEAR(listed.age.count(), 7200, 600);

  EXPECT_TRUE(disk.is_at(file, path));
  disk.remove(path);
  EXPECT_FALSE(disk.exists(path));
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_FALSE(disk.is_at(file, path));
  EXPECT_TRUE(contains(error_of([&] { disk.read(path, 4); }), "it is not a regular file"));
  EXPECT_TRUE(contains(error_of([&] { disk.read_start(path, 4); }), "it is not a regular file"));
  std::filesystem::remove_all(folder);
  EXPECT_TRUE(contains(error_of([&] { disk.list(folder); }), "No such file or directory"));
}

TEST(FakeDisks, IgnoreADeadProcessAndReleaseItsLock) {
  FakeDisk disk;
  const File lock = disk.lock("lock");
  const File file = disk.open("file", 0);
  disk.append(file, "a");
  disk.crash();
  disk.remove("file");
  disk.restart();
  disk.append(file, "b");
  EXPECT_EQ(disk.read("file", 9), "a");
  EXPECT_NE(disk.lock("lock"), nullptr);
}

TEST(FakeDisks, LoseOnlyWhatWasNotSyncedInAPowerCut) {
  const std::string page(FakeDisk::kPageBytes, 'x');
  Names outcomes;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    FakeDisk disk;
    const File file = disk.open("old", 0);
    disk.append(file, page);
    disk.sync(file);
    disk.sync_folder_of("old");
    disk.append(file, page + page);
    disk.rename("old", "new");
    disk.open("made", 0);
    Random random(seed);
    disk.power_cut(random);
    disk.restart();

    ASSERT_NE(disk.exists("old"), disk.exists("new"));
    const std::string name = disk.exists("old") ? "old" : "new";
    const std::string bytes = disk.read(name, 3 * page.size());
    ASSERT_TRUE(bytes.starts_with(page));
    outcomes.insert(name);
    outcomes.insert(disk.exists("made") ? "made" : "not made");
    if (bytes.size() < 3 * page.size()) outcomes.insert("shorter");
    if (bytes.find('\0') != std::string::npos && bytes.ends_with('x')) outcomes.insert("hole");
  }
  EXPECT_EQ(outcomes, (Names{"old", "new", "made", "not made", "shorter", "hole"}));
}

}  // namespace
}  // namespace tickd::tally
