#pragma once

// Data from known models, and the count of how often a method errs on it.

#include <cstdio>
#include <cstdlib>
#include <functional>

#include "linkfit/analysis.h"
#include "model/sample.h"

namespace linkfit::test::simulated {

/// The standard library's generators, so that no draw rests on the code under test.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return std::uniform_real_distribution<>()(engine_); }
  double normal() { return normal_(engine_); }
  double chance(double p) { return uniform() < p ? 1 : 0; }
  double logistic(double log_odds) { return chance(1 / (1 + std::exp(-log_odds))); }
  double poisson(double mean) { return std::poisson_distribution<>(mean)(engine_); }
  double gamma(double mean, double shape) {
    return std::gamma_distribution<>(shape, mean / shape)(engine_);
  }
  double negbin(double mean, double theta) { return poisson(gamma(mean, theta)); }
  std::uint64_t seed() { return engine_() >> 1; }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<> normal_;
};

/// One row's predictors.
struct Unit {
  int row;
  double z;  ///< standard normal
  double x;  ///< standard normal, with correlation 0.7 to z
  int g;     ///< 0, 1 and 2 in turn: the levels a, b and c
  int h;     ///< 0 or 1, the levels u and v; v is commoner at the higher levels of g
};

/// The columns x, z, g and h, `site` for each five rows, and y as `response` draws it.
inline Table rows_of(int count, Dice& dice, const std::function<double(const Unit&)>& response) {
  std::map<std::string, Numbers> numbers;
  std::vector<std::optional<std::string>> g;
  std::vector<std::optional<std::string>> h;
  for (int row = 0; row < count; ++row) {
    const double z = dice.normal();
    const int site = row / 5;
    const Unit unit{row, z, (0.7 * z) + (std::sqrt(0.51) * dice.normal()), row % 3,
                    row / 3 % 4 <= row % 3 ? 1 : 0};
    numbers["z"].push_back(z);
    numbers["x"].push_back(unit.x);
    numbers["site"].push_back(site);
    numbers["y"].push_back(response(unit));
    g.emplace_back(std::string(1, "abc"[unit.g]));
    h.emplace_back(std::string(1, "uv"[unit.h]));
  }
  Table table;
  for (auto& [name, values] : numbers) table.add(name, std::move(values));
  table.add_text("g", g).add_text("h", h);
  return table;
}

inline std::span<const double> numbers_of(const Table& table, const std::string& name) {
  const auto index = std::ranges::find(table.fields(), name, &Field::name) - table.fields().begin();
  return {static_cast<const double*>(table.resident()->at(0).columns.at(index).values),
          table.rows()};
}

/// The numbers under `key` in the table of that name.
inline Numbers column_of(const Result& result, const std::string& table, const std::string& key) {
  return cells({.tables = {*std::ranges::find(result.tables, table, &ResultTable::key)}}, key);
}

/// The chance of a binomial count this far out, on its own side of the mean.
inline double binomial_tail(int count, int trials, double chance) {
  const int step = count < trials * chance ? -1 : 1;
  double tail = 0;
  for (int k = count; k >= 0 && k <= trials; k += step) {
    tail += std::exp(std::lgamma(trials + 1) - std::lgamma(k + 1) - std::lgamma(trials - k + 1) +
                     (k * std::log(chance)) + ((trials - k) * std::log1p(-chance)));
  }
  return tail;
}

/// Counts events over independent trials, and holds each count against the chance it should have.
class Tally {
 public:
  /// A conservative method may err less often than its level says.
  enum class Claim : std::uint8_t { exactly, at_most };

  void add(const std::string& name, bool happened, double chance, Claim claim = Claim::exactly) {
    Count& count = counts_.try_emplace(name, Count{chance, claim}).first->second;
    count.events += happened ? 1 : 0;
    ++count.trials;
  }
  /// A test at 5% of a hypothesis that is true.
  void test(const std::string& name, double p_value, Claim claim = Claim::exactly) {
    EXPECT_FALSE(std::isnan(p_value)) << name;
    add(name, p_value <= 0.05, 0.05, claim);
  }
  /// The 95% interval in one row of the result's first table.
  void interval(const std::string& name, const Result& result, std::size_t row, double truth,
                Claim claim = Claim::exactly) {
    const double lower = cells(result, "lower").at(row);
    const double upper = cells(result, "upper").at(row);
    EXPECT_LE(lower, upper) << name;
    add(name, truth < lower || truth > upper, 0.05, claim);
  }

  void check(bool print) const {
    constexpr double kByChance = 1e-4;
    for (const auto& [name, count] : counts_) {
      const double rate = static_cast<double>(count.events) / count.trials;
      if (print)
        std::printf("%-50s %5.2f%% of %d, for %g%%\n", name.c_str(), 100 * rate, count.trials,
                    100 * count.chance);
      if (count.claim == Claim::at_most && rate <= count.chance) continue;
      EXPECT_GT(binomial_tail(count.events, count.trials, count.chance), kByChance)
          << name << ": " << count.events << " of " << count.trials << ", at a chance of "
          << count.chance;
    }
  }

 private:
  struct Count {
    double chance;
    Claim claim;
    int events = 0;
    int trials = 0;
  };
  std::map<std::string, Count> counts_;
};

/// Runs a trial on 500 / `cost` data sets. LINKFIT_CASES replaces the 500, and prints the rates.
inline void repeat(int cost, const std::function<void(Dice&, Tally&)>& trial) {
  const char* asked = std::getenv("LINKFIT_CASES");
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::seed_seq seed(name.begin(), name.end());
  Dice dice(std::mt19937_64{seed}());
  Tally tally;
  for (int left = (asked != nullptr ? std::stoi(asked) : 500) / cost; left > 0; --left)
    trial(dice, tally);
  tally.check(asked != nullptr);
}

}  // namespace linkfit::test::simulated
