#include "pass/pass.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "base/targets.h"
#include "family/one_row.h"
#include "family/registry.h"
#include "formula/matrix.h"
#include "model/state.h"

namespace linkfit::testing {
namespace {

double centred(Random& random) { return (2 * uniform(random)) - 1; }

/// Numbers x0, x1...; a float `single`; factors named after their numbers of levels; a weight `w`,
/// a frequency `n`, an offset `o`; and the responses `count`, `yes` and `f3`.
class Data {
 public:
  Data(std::size_t rows, int numbers, std::uint64_t seed) : rows_(rows) {
    Random random = random_stream(seed, 0);
    const auto fill = [&](const std::string& name, const std::function<double(std::size_t)>& at) {
      Values& values = numbers_[name];
      for (std::size_t i = 0; i < rows; ++i) values.push_back(at(i));
    };
    for (int j = 0; j < numbers; ++j) {
      fill(fmt::format("x{}", j), [&](std::size_t) { return centred(random); });
    }
    const Values& x = numbers_["x0"];
    fill("o", [&](std::size_t) { return 0.3 * centred(random); });
    fill("w", [&](std::size_t) { return 0.5 + uniform(random); });
    fill("n", [&](std::size_t) { return static_cast<double>(1 + (random() % 3)); });
    fill("yes", [&](std::size_t i) { return centred(random) < 0.7 * x[i] ? 1 : 0; });
    fill("count", [&](std::size_t i) {
      const double mean = std::exp(0.5 + x[i]) * gamma_draw(2, random);
      return uniform(random) < 0.3 ? 0 : poisson_draw(mean, random);
    });
    for (std::size_t i = 0; i < rows; ++i) single_.push_back(static_cast<float>(centred(random)));
    for (const int levels : {2, 3, 5, 9, 70}) {
      for (std::size_t i = 0; i < rows; ++i) codes_[levels].push_back(random() % levels);
    }
  }

  Values& operator[](const std::string& name) { return numbers_.at(name); }
  std::vector<std::int16_t>& factor(int levels) { return codes_.at(levels); }

  /// A view in batches whose sizes go round `sizes`.
  [[nodiscard]] Table table(const std::vector<std::size_t>& sizes = {1U << 30}) const {
    std::vector<Field> fields;
    std::vector<Batch> batches;
    for (std::size_t first = 0; first < rows_; first += batches.back().rows) {
      const std::size_t count = std::min(sizes[batches.size() % sizes.size()], rows_ - first);
      Table part;
      for (const auto& [name, values] : numbers_) {
        part.add(name, std::span(values).subspan(first, count));
      }
      part.add("single", std::span(single_).subspan(first, count));
      for (const auto& [levels, codes] : codes_) {
        Labels labels;
        for (int level = 0; level < levels; ++level) labels.push_back(fmt::format("l{}", level));
        part.add_factor(fmt::format("f{}", levels), std::span(codes).subspan(first, count), labels);
      }
      fields = part.fields();
      batches.push_back(part.resident()->front());
    }
    return {fields, batches};
  }

 private:
  std::size_t rows_;
  std::map<std::string, Values> numbers_;
  std::vector<float> single_;
  std::map<int, std::vector<std::int16_t>> codes_;
};

std::string sum_of_numbers(int count) {
  std::string terms = "x0";
  for (int j = 1; j < count; ++j) terms += fmt::format(" + x{}", j);
  return terms;
}

/// Random centres and scales, some columns left out and, if asked for, some blended.
BasisPtr random_basis(const Shape& shape, bool with_blends, Random& random) {
  auto basis = std::make_shared<Basis>(Vector::Zero(shape.size()), Vector::Ones(shape.size()));
  std::vector<bool> in_use(shape.size());
  for (int column = 0; column < shape.size(); ++column) {
    in_use[column] = column == 0 || random() % 20 != 0;
    if (shape.is_indicator(column)) continue;
    basis->scale[column] = 0.5 + (0.3 * (shape.group_of_column[column] % 4));
    if (shape.group_of(column).columns->factors.empty()) basis->centre[column] = centred(random);
  }
  basis->use(shape, in_use);
  for (int position = basis->diagonal; with_blends && position < basis->size(); ++position) {
    if (random() % 5 != 0) continue;
    const int own = basis->columns[position];
    const Shape::Part& part = shape.predictors[shape.predictor_of(own)];
    Basis::Blend blend{position, {}};
    for (int column = part.first; column <= own; ++column) {
      if (column == own || (in_use[column] && random() % 3 == 0)) {
        blend.scaled.push_back({column, centred(random)});
      }
    }
    basis->blends.push_back(blend);
  }
  return basis;
}

/// The sums of a pass, from the model matrix and one row at a time.
struct PlainSums {
  PlainSums(const LearntDesign& learnt, const Shape& shape, const Family& family,
            const Request& request, const Values& weights, const Values& freqs)
      : size(request.basis->size()), score(size), extent(size), information(size, Values(size)) {
    const Basis& basis = *request.basis;
    std::vector<Matrix> matrices;
    for (const Shape::Part& part : shape.predictors) {
      const auto& formulas = shape.layout->predictors;
      const auto own = std::ranges::find(formulas, part.layout, [](auto& one) { return &one; });
      matrices.push_back(own == formulas.end() ? Matrix{}  // a plain parameter
                                               : matrix_of(learnt.design, learnt.frames, true,
                                                           own - formulas.begin()));
    }
    for (std::size_t i = 0; i < matrices[0].rows.size(); ++i) {
      const auto scaled = [&](int column) {
        const int k = shape.predictor_of(column);
        const auto& columns = matrices[k].columns;
        const double x = columns.empty() ? 1 : columns[column - shape.predictors[k].first][i];
        return (x - basis.centre[column]) * basis.scale[column];
      };
      Values z;
      for (const int column : basis.columns) z.push_back(scaled(column));
      for (const Basis::Blend& blend : basis.blends) {
        z[blend.position] = 0;
        for (const auto [column, weight] : blend.scaled)
          z[blend.position] += weight * scaled(column);
      }
      Values eta;
      for (const Matrix& matrix : matrices)
        eta.push_back(matrix.offset.empty() ? 0 : matrix.offset[i]);
      std::vector<std::pair<int, int>> present;  // positions, with their predictors
      for (int a = 0; a < size; ++a) {
        if (z[a] == 0) continue;
        present.emplace_back(a, shape.predictor_of(basis.columns[a]));
        eta[present.back().second] += z[a] * request.coefficients[a];
      }
      const std::size_t row = matrices[0].rows[i];
      const TermsOfRows terms = OneRow(family, {matrices[0].first[i], weights[row]}).terms(eta);
      value += freqs[row] * terms.value();
      for (const auto& [a, k] : present) {
        score[a] += freqs[row] * z[a] * terms.score(k);
        extent[a] = std::max(extent[a], std::abs(z[a]));
        for (const auto& [b, l] : present) {
          if (b > a) break;
          information[a][b] += freqs[row] * z[a] * z[b] * terms.information(k, l);
        }
      }
    }
  }

  void expect_in(const Sums& sums, Ask ask) const {
    EXPECT_NEAR(sums.value, value, 1e-12 * std::abs(value));
    EXPECT_TRUE(sums.finite_predictors);
    if (ask == Ask::value) return;
    const double exact = 1e-13 * std::abs(value);  // the value is as large as any sum's terms
    for (int a = 0; a < size; ++a) ASSERT_NEAR(sums.score[a], score[a], exact) << a;
    if (ask == Ask::score) return;
    for (int a = 0; a < size; ++a) {
      // The columns of a sparse group share one extent.
      ASSERT_GE(sums.extent[a], extent[a] * (1 - 1e-6)) << a;
      for (int b = a < sums.information.diagonal.size() ? a : 0; b <= a; ++b) {
        const double rough =
            1e-5 * (1 + std::sqrt(std::abs(information[a][a] * information[b][b])));
        ASSERT_NEAR(sums.information.at(a, b), information[a][b],
                    ask == Ask::information ? exact : rough)
            << a << ", " << b;
      }
    }
  }

  int size;
  double value = 0;
  Values score;
  Values extent;
  std::vector<Values> information;
};

/// The seed's bits choose weights, frequencies, missing rows, blends and batches.
void check_pass(const Spec& spec, std::size_t rows, int numbers, unsigned seed) {
  SCOPED_TRACE(fmt::format("{}, {} {}{} on {} rows, seed {}", spec.family, spec.formula,
                           spec.zero_inflated, spec.dispersion, rows, seed));
  const auto chosen = [&](int bit) { return ((seed >> bit) & 1) != 0; };
  Random random = random_stream(seed, 1);
  Data data(rows, numbers, seed);
  for (std::size_t i = 0; chosen(0) && i < rows / 20; ++i) {
    data["x0"][random() % rows] = kUndefined;
    data.factor(5)[random() % rows] = -1;
    data["w"][random() % rows] = 0;
  }
  const Table table = chosen(1) ? data.table({300, 1, 37}) : data.table();
  DesignSpec text{{spec.formula}, chosen(2) ? "w" : "", chosen(3) ? "n" : ""};
  for (const std::string& formula : {spec.zero_inflated, spec.dispersion}) {
    if (!formula.empty()) text.formulas.push_back(formula);
  }
  text.response_is_class = spec.family == "multinomial";
  Workers workers(2);
  const LearntDesign learnt = Design::learn(text, table, Design::Check::always, workers);
  const FamilyPtr first = family_for(spec, learnt.design.layout(), kUndefined);
  const Shape shape(learnt.design.layout(), *first);
  Request request{.basis = random_basis(shape, chosen(4), random)};
  request.coefficients.resize(request.basis->size());
  for (double& value : request.coefficients) value = centred(random) / (4 + (numbers / 10.0));

  const Values ones(rows, 1);
  const PlainSums plain(learnt, shape, *first, request, chosen(2) ? data["w"] : ones,
                        chosen(3) ? data["n"] : ones);
  const Values classes = text.response_is_class ? Values{0, 1, 2} : Values{};
  on_every_target([&] {
    const FamilyPtr family = family_for(spec, learnt.design.layout(), kUndefined);
    Pass pass(learnt.frames, shape, *family, classes, workers);
    for (const Ask ask : {Ask::rough_information, Ask::value, Ask::information, Ask::score}) {
      request.ask = ask;
      plain.expect_in(pass.evaluate(request), ask);
    }
  });
}

TEST(Pass, AgreesWithTheModelMatrixOnRandomDesigns) {
  for (unsigned seed = 0; seed < 96 && !HasFailure(); ++seed) {
    Random random = random_stream(seed, 2);
    const int numbers = 2 + static_cast<int>(random() % 14);
    const auto terms = [&](std::string sum, unsigned rarity) {
      for (const char* term : {"single", "f2", "f3", "f5", "f9", "f70", "f2:x1", "f9:x0", "f70:x1",
                               "f2:f3", "f5:f9", "x0:x1", "f3:f5:single", "offset(o)"}) {
        if (random() % rarity == 0) sum += fmt::format(" + {}", term);
      }
      return random() % 6 == 0 ? sum + " - 1" : sum;
    };
    const std::string main = terms(sum_of_numbers(numbers), 3);
    const std::array<Spec, 6> specs{{{"count ~ " + main, "poisson"},
                                     {"yes ~ " + main, "binomial", "probit"},
                                     {"count ~ " + main, "negbin"},
                                     {"f3 ~ x0" + terms("", 5), "multinomial"},
                                     {.formula = "count ~ " + main, .dispersion = terms("~ x1", 4)},
                                     {.formula = "count ~ " + main,
                                      .family = "negbin",
                                      .zero_inflated = terms("~ x0", 5),
                                      .dispersion = terms("~ x1", 5)}}};
    Spec spec = specs[random() % specs.size()];
    if (spec.family == "multinomial" && spec.formula.find("f3", 2) != std::string::npos) {
      spec.formula = "f3 ~ f70 + f5 * x1 + " + sum_of_numbers(numbers);
    }
    check_pass(spec, 150 + (random() % 900), numbers, seed);
  }
}

TEST(Pass, AgreesWithTheModelMatrixOnWideDesigns) {
  check_pass({"count ~ " + sum_of_numbers(111), "poisson"}, 777, 111, 0);
  check_pass({"yes ~ f70 + f5 + " + sum_of_numbers(140), "binomial"}, 1203, 140, 31);
  check_pass({.formula = "count ~ " + sum_of_numbers(124),
              .family = "poisson",
              .zero_inflated = "~ f9 + " + sum_of_numbers(19)},
             531, 124, 5);
}

TEST(Pass, AgreesWithTheModelMatrixOnAnyNumberOfRows) {
  for (const std::size_t rows : {1, 2, 15, 16, 17, 255, 256, 257, 511, 513, 1025, 40'003}) {
    check_pass({"count ~ x0 + x1 + offset(o)", "poisson"}, rows, 2, rows % 2 == 0 ? 12 : 0);
  }
}

constexpr std::size_t kManyRows = 100'003;  // for many tasks, and a start from a sample

std::vector<Spec> whole_fits() {
  return {{"yes ~ " + sum_of_numbers(8), "binomial"},
          {.formula = "count ~ f70 + f5 * x0 + single", .family = "poisson", .weights = "w"},
          {.formula = "count ~ x0 + f9", .family = "negbin", .freq = "n", .zero_inflated = "~ x1"},
          {"w ~ x0 + log(n) + f2:f3 + offset(o)"}};
}

Values numbers_of(const Model& model) {
  const Estimates& fit = model.estimates();
  Values numbers{fit.nobs, fit.log_lik, fit.dispersion};
  for (const auto* list : {&fit.coefficients, &fit.zero_coefficients}) {
    for (const Coefficient& one : *list)
      numbers.insert(numbers.end(), {one.estimate, one.std_error});
  }
  return numbers;
}

void expect_same_fit(const Model& a, const Model& b) {
  const Values found = numbers_of(a);
  const Values expected = numbers_of(b);
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t j = 0; j < found.size(); ++j) {
    if (std::isnan(found[j]) && std::isnan(expected[j])) continue;  // aliased in both
    ASSERT_NEAR(found[j], expected[j], 1e-8 * (0.01 + std::abs(expected[j]))) << j;
  }
}

TEST(WholeFit, HasTheSameBitsOnAnyNumberOfThreads) {
  Data data(kManyRows, 8, 1);
  data.factor(5)[70'001] = -1;
  const Table table = data.table({30'000, 1111});
  on_every_target([&] {
    for (const Spec& spec : whole_fits()) {
      const std::string alone = fit(spec, table, {.threads = 1}).save();
      for (const int threads : {2, 7}) {
        EXPECT_TRUE(fit(spec, table, {threads}).save() == alone) << spec.formula << ", " << threads;
      }
    }
  });
}

/// Lends a copy of one batch at a time, and spoils it afterwards.
class Stream final : public Source {
 public:
  explicit Stream(const Table& table) : table_(table) {}
  [[nodiscard]] const std::vector<Field>& fields() const override { return table_.fields(); }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    table_.scan([&](Batch batch) {
      std::deque<Values> copies;
      for (Column& column : batch.columns) {
        if (column.storage != Storage::float64) continue;
        const auto* values = static_cast<const double*>(column.values);
        column.values = copies.emplace_back(values, values + batch.rows).data();
      }
      visit(batch);
      for (Values& copy : copies) std::ranges::fill(copy, kUndefined);
    });
  }

 private:
  const Table& table_;
};

TEST(WholeFit, DoesNotDependOnHowTheRowsArrive) {
  Data data(kManyRows, 8, 2);
  std::fill_n(data["x0"].begin() + 4990, 40, kUndefined);  // takes in whole batches
  const Table uneven = data.table({5000, 1, 15, 0, 257, 20'011});
  for (const Spec& spec : whole_fits()) {
    SCOPED_TRACE(spec.formula);
    const Model whole = fit(spec, data.table());
    EXPECT_EQ(whole.estimates().nobs < kManyRows, spec.freq.empty());
    expect_same_fit(fit(spec, uneven), whole);
    expect_same_fit(fit(spec, Stream(uneven)), whole);
  }
}

TEST(WholeFit, DropsANaNThatASpotCheckMisses) {
  constexpr std::size_t kRow = 54'321;
  Data data(kManyRows, 8, 3);
  const Table table = data.table();
  for (Spec spec : whole_fits()) {
    SCOPED_TRACE(spec.formula);
    spec.formula += " + x7";
    data["x7"][kRow] = kUndefined;
    Workers workers(1);
    ASSERT_TRUE(
        Design::learn({{spec.formula}}, table, Design::Check::on_trust, workers).rows.unchecked);
    const Model hidden = fit(spec, table);
    EXPECT_EQ(std::ranges::count(hidden.estimates().notes, "rows_dropped", &Note::code), 1);

    data["x7"][kRow] = 5;
    spec.where = "x7 < 2";
    expect_same_fit(hidden, fit(spec, table));
  }
}

}  // namespace
}  // namespace linkfit::testing
