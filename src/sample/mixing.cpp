#include "sample/mixing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "base/probability.h"

namespace linkfit {
namespace {

using Complex = std::complex<double>;

/// The discrete Fourier transform of a length that is a power of 2, in Stockham's order.
class Fourier {
 public:
  explicit Fourier(std::size_t size) : roots_(size / 2), spare_(size) {
    for (std::size_t k = 0; k < roots_.size(); ++k) {
      roots_[k] = std::polar(1.0, -std::numbers::pi * k / roots_.size());
    }
  }

  void transform(std::vector<Complex>& values) {
    const std::size_t half = roots_.size();
    for (std::size_t run = 1; run <= half; run *= 2) {
      for (std::size_t start = 0; start < half; start += run) {
        for (std::size_t i = start; i < start + run; ++i) {
          spare_[start + i] = values[i] + values[i + half];
          spare_[start + i + run] = (values[i] - values[i + half]) * roots_[start];
        }
      }
      values.swap(spare_);
    }
  }

 private:
  std::vector<Complex> roots_;
  std::vector<Complex> spare_;
};

/// Sums over an even number of columns of x[t] x[t + lag], for every lag. Two columns make one
/// complex series, the real part of whose lagged products is the sum of theirs.
Vector all_lagged_products(const Matrix& x) {
  const std::size_t size = std::bit_ceil(static_cast<std::size_t>(2 * x.rows()));
  Fourier fourier(size);
  std::vector<Complex> power(size);
  std::vector<Complex> series;
  for (Index j = 0; j < x.cols(); j += 2) {
    series.assign(size, 0);
    for (Index t = 0; t < x.rows(); ++t) series[t] = {x(t, j), x(t, j + 1)};
    fourier.transform(series);
    for (std::size_t k = 0; k < size; ++k) power[k] += std::norm(series[k]);
  }
  fourier.transform(power);
  Vector products(x.rows());
  for (Index lag = 0; lag < x.rows(); ++lag) products[lag] = power[lag].real() / size;
  return products;
}

/// A series in half-chains, one to a column.
class Halves {
 public:
  explicit Halves(Matrix values) : centred_(std::move(values)) {
    const double length = centred_.rows();
    const Eigen::RowVectorXd means = centred_.colwise().mean();
    centred_.rowwise() -= means;
    within_ = centred_.squaredNorm() / (centred_.size() - centred_.cols());
    const double between = (means.array() - means.mean()).square().sum() / (means.size() - 1);
    pooled_ = (within_ * (length - 1) / length) + between;
  }

  [[nodiscard]] double rhat() const { return std::sqrt(pooled_ / within_); }

  /// Geyer's initial monotone sequence: correlations are added in pairs while those are positive.
  double effective_size() {
    const double size = centred_.size();
    if (pooled_ == 0) return size;
    double time = -1;
    double even = 1;
    double pair = even + correlation(1);
    double least = pair;
    for (Index lag = 2; lag < centred_.rows() - 2 && pair > 0; lag += 2) {
      least = std::min(least, pair);
      time += 2 * least;
      even = correlation(lag);
      pair = even + correlation(lag + 1);
    }
    // Half of the next pair steadies the estimate for antithetic chains.
    if (even > 0 || pair >= 0) time += even;
    return size / std::max(time, 1 / std::log10(size));
  }

 private:
  double correlation(Index lag) {
    return 1 - ((within_ - (lagged_product(lag) / centred_.size())) / pooled_);
  }

  double lagged_product(Index lag) {
    constexpr Index kDirectLags = 64;  // these cost about as much as all lags by transform
    if (lag >= kDirectLags) {
      if (products_.size() == 0) products_ = all_lagged_products(centred_);
      return products_[lag];
    }
    double sum = 0;
    const Index overlap = centred_.rows() - lag;
    for (const auto& half : centred_.colwise()) sum += half.head(overlap).dot(half.tail(overlap));
    return sum;
  }

  Matrix centred_;
  Vector products_;
  double within_;
  double pooled_;
};

/// The middle draw of an odd chain is left out.
Matrix split(const Eigen::Ref<const Matrix>& draws) {
  const Index half = draws.rows() / 2;
  Matrix halves(half, 2 * draws.cols());
  halves << draws.topRows(half), draws.bottomRows(half);
  return halves;
}

/// The elements with their positions, by rising value.
std::vector<Entry> in_order(const Matrix& values) {
  std::vector<Entry> entries(values.size());
  for (int i = 0; i < values.size(); ++i) entries[i] = {i, values(i)};
  std::ranges::sort(entries, {}, &Entry::value);
  return entries;
}

/// Distances from the median, in rising order too. The count is even.
std::vector<Entry> folded(std::vector<Entry> sorted) {
  const auto middle = sorted.begin() + (std::ssize(sorted) / 2);
  const double median = (middle[-1].value + middle->value) / 2;
  for (Entry& entry : sorted) entry.value = std::abs(entry.value - median);
  std::reverse(sorted.begin(), middle);
  std::ranges::inplace_merge(sorted, middle, {}, &Entry::value);
  return sorted;
}

/// Ties share the score of their mean rank.
Halves normalised(const std::vector<Entry>& sorted, const std::vector<double>& scores, Index rows) {
  Matrix normal(rows, std::ssize(sorted) / rows);
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].value == sorted[first].value) ++end;
    for (std::size_t i = first; i < end; ++i) normal(sorted[i].index) = scores[first + end - 1];
  }
  return Halves(std::move(normal));
}

/// The values of the halves, with the middle draws that they left out.
std::vector<double> all_sorted(const std::vector<Entry>& halves,
                               const Eigen::Ref<const Matrix>& draws) {
  std::vector<double> sorted(halves.size());
  std::ranges::transform(halves, sorted.begin(), &Entry::value);
  if (draws.rows() % 2 == 0) return sorted;
  for (const double middle : draws.row(draws.rows() / 2)) {
    sorted.insert(std::ranges::upper_bound(sorted, middle), middle);
  }
  return sorted;
}

/// The sd's error comes from that of the mean square, by the delta method.
double error_of_sd(const Matrix& squares) {
  const double variance = squares.mean();
  const double spread = (squares.array() - variance).square().mean();
  return std::sqrt(spread / Halves(split(squares)).effective_size() / (4 * variance));
}

}  // namespace

double sorted_quantile(std::span<const double> sorted, double p) {
  if (sorted.empty() || !(p >= 0 && p <= 1)) return Mixing::kUnknown;
  const double place = p * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - below);
}

MixingGauge::MixingGauge(Index draws, Index chains) {
  const Index count = draws / 2 * 2 * chains;
  scores_.resize(std::max<Index>((2 * count) - 1, 0));
  for (Index i = 0; i < count; ++i) {
    const double rank = 1 + (0.5 * i);
    scores_[i] = normal_quantile((rank - 0.375) / (count + 0.25));  // Blom's offsets
    scores_[scores_.size() - 1 - i] = -scores_[i];
  }
}

Mixing MixingGauge::measure(const Eigen::Ref<const Matrix>& draws) const {
  Mixing mixing;
  if (draws.size() == 0 || !draws.allFinite()) return mixing;
  const Matrix halves = split(draws);
  const std::vector<Entry> order = in_order(halves);
  mixing.sorted = all_sorted(order, draws);
  const bool constant = mixing.sorted.front() == mixing.sorted.back();
  mixing.mean = constant ? mixing.sorted.front() : draws.mean();
  const Matrix squares = (draws.array() - mixing.mean).square();
  mixing.sd = std::sqrt(squares.sum() / (draws.size() - 1));
  if (constant || draws.rows() < 4) return mixing;

  Halves bulk = normalised(order, scores_, halves.rows());
  mixing.rhat = std::fmax(bulk.rhat(), normalised(folded(order), scores_, halves.rows()).rhat());
  mixing.ess_bulk = bulk.effective_size();
  const auto size_at = [&](double p) {
    return Halves((halves.array() <= mixing.quantile(p)).cast<double>()).effective_size();
  };
  mixing.ess_tail = std::min(size_at(0.05), size_at(0.95));
  mixing.mcse_mean = mixing.sd / std::sqrt(Halves(halves).effective_size());
  mixing.mcse_sd = error_of_sd(squares);
  return mixing;
}

}  // namespace linkfit
