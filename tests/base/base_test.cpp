#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "base/errors.h"
#include "base/workers.h"

namespace linkfit {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::StrEq;
using ::testing::ThrowsMessage;

constexpr std::size_t kTasks = 100;

/// Lets later tasks overtake this one.
void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(3)); }

class OnThreads : public ::testing::TestWithParam<int> {
 protected:
  Workers workers_{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Workers, OnThreads, ::testing::Values(1, 2, 7));

TEST_P(OnThreads, EachTaskRunsOnce) {
  for (const std::size_t count : {0, 1, 2, 1000}) {
    std::vector<int> runs(count);
    workers_.for_each(count, [&](std::size_t task) { ++runs.at(task); });
    EXPECT_THAT(runs, Each(1));
  }
}

TEST_P(OnThreads, MergesFollowTheOrderOfTheTasksAndNoSlotOrThreadIsShared) {
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, std::size_t{3}, kTasks}) {
    std::vector<std::size_t> slots(std::min(workers_.slots(), count));
    std::vector<std::atomic<bool>> busy(workers_.threads());
    std::vector<std::size_t> merged;
    workers_.in_order(
        count,
        [&](Workers::Task task) {
          EXPECT_FALSE(busy.at(task.thread).exchange(true));
          slots.at(task.slot) = task.index;
          if (task.index % 20 == 0) dawdle();
          busy[task.thread] = false;
        },
        [&](Workers::Task task) { merged.push_back(slots.at(task.slot)); });
    std::vector<std::size_t> expected(count);
    std::ranges::iota(expected, 0);
    EXPECT_EQ(merged, expected);
  }
}

TEST_P(OnThreads, TheErrorOfTheFirstTaskArrivesThoughItComesLast) {
  const auto work = [](std::size_t task) {
    if (task == 3) dawdle();
    if (task >= 3) refuse("task {}", task);
  };
  EXPECT_THAT([&] { workers_.for_each(kTasks, work); }, ThrowsMessage<InputError>(StrEq("task 3")));
}

TEST_P(OnThreads, AnErrorEndsTheMergingAndLeavesTheWorkersUsable) {
  const auto fail = [](Workers::Task task) {
    if (task.index == 40) refuse("task {}", task.index);
  };
  const auto nothing = [](Workers::Task) {};
  std::size_t merged = 0;
  const auto count = [&](Workers::Task) { ++merged; };
  EXPECT_THROW(workers_.in_order(kTasks, fail, count), InputError);
  EXPECT_LE(merged, 40);
  EXPECT_THROW(workers_.in_order(kTasks, nothing, fail), InputError);
  merged = 0;
  workers_.in_order(kTasks, nothing, count);
  EXPECT_EQ(merged, kTasks);
}

TEST(Workers, OneTaskStaysOnTheCallersThread) {
  std::thread::id id;
  Workers(7).for_each(1, [&](std::size_t) { id = std::this_thread::get_id(); });
  EXPECT_EQ(id, std::this_thread::get_id());
}

TEST(Workers, RefusesASenselessNumberOfThreads) {
  for (const int threads : {-1, 1025}) {
    EXPECT_THAT([&] { Workers{threads}; }, ThrowsMessage<InputError>(HasSubstr("Give 1 to 1024")));
  }
  EXPECT_GE(Workers(0).threads(), 1);
}

TEST(Suggest, NamesTheNearestChoice) {
  const std::vector<std::string> choices{"dosage", "dose", "weight", "x"};
  for (const char* typed : {"dos", "doses", "dise", "odse", "DOSE"}) {
    EXPECT_EQ(suggest(typed, choices), "Did you mean 'dose'?") << typed;
  }
  EXPECT_EQ(suggest("wieghts", choices), "Did you mean 'weight'?");
}

TEST(Suggest, ListsTheChoicesIfNoneIsNear) {
  const std::vector<std::string> choices{"dose", "weight", "x"};
  for (const std::string& typed : {std::string("colour"), {"y"}, {}, std::string(1 << 20, 'a')}) {
    EXPECT_EQ(suggest(typed, choices), "The choices are dose, weight and x.");
  }
  EXPECT_EQ(suggest("dose", {}), "There are none to choose from.");
}

TEST(ListOf, JoinsAndCutsShort) {
  const std::vector<std::string> items{"a", "b", "c", "d"};
  EXPECT_EQ(list_of(std::span(items).first(1)), "a");
  EXPECT_EQ(list_of(items, 4), "a, b, c and d");
  EXPECT_EQ(list_of(items, 2), "a, b and 2 more");
}

}  // namespace
}  // namespace linkfit
