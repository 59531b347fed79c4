// Summaries, scale() and poly(): what is learnt from sums over a column.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"
#include "base/sql_math.h"
#include "formula/sample.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

using Values = Sample::Values;

/// The root mean square about `centre`, on n - 1.
double spread_about(const Sample& sample, double centre, double count) {
  const auto squares = [&](Values x, Values freq) {
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += freq[i] * (x[i] - centre) * (x[i] - centre);
    return Sample::Sums{sum, 0};
  };
  return std::sqrt(sample.sums(squares)[0] / std::max(count - 1, 1.0));
}

class Summary final : public Transform {
 public:
  explicit Summary(Statistic statistic) : statistic_(statistic) {}

  void apply(const double* /*x*/, std::size_t count, double* out, std::size_t /*stride*/,
             const Words& /*words*/) const override {
    std::fill_n(out, count, learnt.numbers[0]);
  }
  [[nodiscard]] bool learns() const override { return true; }
  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const Sample::Extent extent = x.extent_for(name);
    switch (statistic_) {
      case Statistic::mean:
        return {{extent.mean()}};
      case Statistic::sd:
        return {{spread_about(x, extent.mean(), extent.count)}};
      case Statistic::median:
        return {x.quantiles(std::array{0.5}, extent.least, extent.greatest)};
      case Statistic::min:
        return {{extent.least}};
      case Statistic::max:
        break;
    }
    return {{extent.greatest}};
  }
  [[nodiscard]] std::vector<Sql> in_sql(const Sql& /*x*/, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    return {learnt.numbers[0]};
  }
  bool prepare(Words& /*words*/) override { return learnt.numbers.size() == 1; }

 private:
  Statistic statistic_;
};

/// Learns the centre, then the scale.
class Scale final : public Transform {
 public:
  Scale(std::optional<double> centre, std::optional<double> scale)
      : centre_(centre), scale_(scale) {}

  void apply(const double* x, std::size_t count, double* out, std::size_t /*stride*/,
             const Words& /*words*/) const override {
    const double centre = learnt.numbers[0];
    const double scale = learnt.numbers[1];
    for (std::size_t i = 0; i < count; ++i) out[i] = (x[i] - centre) / scale;
    classify_nans(x, x, out, count);
  }
  [[nodiscard]] bool learns() const override { return true; }
  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const Sample::Extent extent = x.extent_for(name);
    const double centre = centre_.value_or(extent.mean());
    const double scale = scale_ ? *scale_ : spread_about(x, centre, extent.count);
    if (scale == 0) {
      refuse("'{}' would divide by zero, as its values do not vary. Remove the term.", name);
    }
    return {{centre, scale}};
  }
  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    return {(x - learnt.numbers[0]) / learnt.numbers[1]};
  }
  bool prepare(Words& /*words*/) override {
    return learnt.numbers.size() == 2 && learnt.numbers[1] != 0;
  }

 private:
  std::optional<double> centre_;
  std::optional<double> scale_;
};

class Powers final : public Transform {
 public:
  explicit Powers(int degree) : degree_(degree) {}

  void apply(const double* x, std::size_t count, double* out, std::size_t stride,
             const Words& /*words*/) const override {
    std::copy_n(x, count, out);
    for (int power = 2; power <= degree_; ++power) {
      out += stride;
      // Repeated products would lose digits that an ill-conditioned fit needs.
      for (std::size_t i = 0; i < count; ++i) {
        out[i] = power == 2 ? x[i] * x[i] : std::pow(x[i], power);
      }
      classify_nans(x, x, out, count);
    }
  }
  [[nodiscard]] int width() const override { return degree_; }
  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    std::vector columns{x};
    for (int power = 2; power <= degree_; ++power) columns.push_back(pow(x, power));
    return columns;
  }

 private:
  int degree_;
};

/// Orthonormal polynomials in u = x - mean, by their three-term recurrence
///
///     b[k+1] p[k+1] = (u - a[k]) p[k] - b[k] p[k-1],    p[0] = 1 / b[0],  p[-1] = 0
///
/// where b[k] makes the sum of p[k]^2 one, and a[k] is the sum of u p[k]^2 (Stieltjes).
/// What is learnt is the mean, then b[0], a[0], b[1], a[1], ..., b[degree].
class OrthogonalPolynomials final : public Transform {
 public:
  explicit OrthogonalPolynomials(int degree) : degree_(degree) {}

  void apply(const double* x, std::size_t count, double* out, std::size_t stride,
             const Words& /*words*/) const override {
    recur(learnt.numbers, degree_, {x, count}, [&](int k, const double* p) {
      double* column = out + ((k - 1) * stride);
      std::copy_n(p, count, column);
      classify_nans(x, x, column, count);
    });
  }
  [[nodiscard]] int width() const override { return degree_; }
  [[nodiscard]] bool learns() const override { return true; }

  [[nodiscard]] Learnt learn(const Sample& sample) const override {
    const Sample::Extent extent = sample.extent_for(name);
    if (const auto distinct = std::ssize(sample.distinct(degree_)); distinct <= degree_) {
      refuse("'{}' needs more distinct values than its degree, and has {}. Lower the degree.", name,
             distinct);
    }
    const double mean = extent.mean();
    const auto deviations = [&](Values x, Values freq) {
      double sum = 0;
      for (std::size_t i = 0; i < x.size(); ++i) sum += freq[i] * (x[i] - mean);
      return Sample::Sums{sum, 0};
    };
    std::vector<double> known{mean, std::sqrt(extent.count),
                              sample.sums(deviations)[0] / extent.count};
    for (int degree = 1; degree <= degree_; ++degree) {
      known.push_back(1);  // b[degree], until the sums give it
      const auto [squares, moment] = sample.sums([&](Values x, Values freq) {
        Sample::Sums sums{};
        recur(known, degree, x, [&](int k, const double* p) {
          for (std::size_t i = 0; k == degree && i < x.size(); ++i) {
            const double square = freq[i] * p[i] * p[i];
            sums = {sums[0] + square, sums[1] + (square * (x[i] - mean))};
          }
        });
        return sums;
      });
      known.back() = std::sqrt(squares);
      if (degree < degree_) known.push_back(moment / squares);
    }
    return {known};
  }

  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    const std::vector<double>& known = learnt.numbers;
    std::vector<Sql> p{0, 1 / known[1]};
    const Sql u = x - known[0];
    for (int k = 0; k < degree_; ++k) {
      p.push_back((((u - known[(2 * k) + 2]) * p[k + 1]) - (known[(2 * k) + 1] * p[k])) *
                  (1 / known[(2 * k) + 3]));
    }
    return {p.begin() + 2, p.end()};
  }

  bool prepare(Words& /*words*/) override {
    if (std::ssize(learnt.numbers) != (2 * degree_) + 2) return false;
    for (int k = 0; k <= degree_; ++k) {
      if (learnt.numbers[(2 * k) + 1] <= 0) return false;
    }
    return true;
  }

 private:
  /// Shows p[1] to p[degree] in turn.
  template <class Visit>
  static void recur(const std::vector<double>& known, int degree, Values x, Visit visit) {
    std::array<double, 2 * kBlockRows> room;
    double* current = room.data();
    double* older = current + kBlockRows;
    std::fill_n(current, x.size(), 1 / known[1]);
    std::fill_n(older, x.size(), 0.0);
    const double mean = known[0];
    for (int k = 0; k < degree; ++k) {
      const double b = known[(2 * k) + 1];
      const double a = known[(2 * k) + 2];
      const double shrink = 1 / known[(2 * k) + 3];
      for (std::size_t i = 0; i < x.size(); ++i) {
        older[i] = (((x[i] - mean - a) * current[i]) - (b * older[i])) * shrink;
      }
      std::swap(current, older);
      visit(k + 1, current);
    }
  }

  int degree_;
};

}  // namespace

std::shared_ptr<Transform> make_summary(Statistic statistic) {
  return std::make_shared<Summary>(statistic);
}

std::shared_ptr<Transform> make_scale(std::optional<double> centre, std::optional<double> scale) {
  return std::make_shared<Scale>(centre, scale);
}

std::shared_ptr<Transform> make_polynomials(int degree, bool raw) {
  if (raw) return std::make_shared<Powers>(degree);
  return std::make_shared<OrthogonalPolynomials>(degree);
}

}  // namespace linkfit::formula
