#pragma once

// Small data sets made to be awkward: few rows, ties, rare levels, steep effects, aliased columns,
// and columns on wild scales.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "base/probability.h"
#include "base/random.h"
#include "linkfit/linkfit.h"
#include "solve/simplex.h"

namespace linkfit::testing {

struct Awkward {
  explicit Awkward(std::uint64_t seed) : random(random_stream(seed, 0)) {
    rows = 6 + below(below(3) == 0 ? 60 : 20);
    matrix.assign(rows, Numbers{1});
    signal.assign(rows, normal());
    const double strength = std::pow(3, below(3)) / 3;
    const int numbers = below(4);
    for (int j = 0; j < numbers; ++j) add_number("x" + std::to_string(j), strength);
    if (numbers == 0 || below(2) == 0) add_factor(strength);
  }

  int below(int end) { return static_cast<int>(random() % end); }
  double normal() { return normal_quantile(uniform(random)); }

  /// The response is added to the table as y.
  Model fit(Spec spec, const std::string& left = "y") {
    table.add("y", y);
    spec.formula = left + " ~ " + terms;
    return linkfit::fit(spec, table);
  }

  /// The data as CSV, for a failure's message.
  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    out.precision(17);
    out << "y ~ " << terms << "\ny";
    for (std::size_t j = 1; j < matrix[0].size(); ++j) out << ",c" << j;
    for (int i = 0; i < rows; ++i) {
      out << '\n' << y[i];
      for (std::size_t j = 1; j < matrix[i].size(); ++j)
        out << ',' << (matrix[i][j] + shifts[j]) * scales[j];
    }
    return out.str();
  }

  Random random;
  int rows = 0;
  Table table;
  std::string terms = "1";
  /// Column j of the model is (matrix[.][j] + shifts[j]) * scales[j], without rounding.
  std::vector<Numbers> matrix;
  Numbers shifts{0};
  Numbers scales{1};
  std::vector<double> signal;  ///< a linear predictor to draw y from
  std::vector<double> y;

 private:
  void add_column(const std::vector<double>& values, double effect, double shift, double scale) {
    for (int i = 0; i < rows; ++i) {
      matrix[i].push_back(values[i]);
      signal[i] += effect * values[i];
    }
    shifts.push_back(shift);
    scales.push_back(scale);
  }

  void add_number(const std::string& name, double strength) {
    const int kind = below(8);
    std::vector<double> values;
    for (int i = 0; i < rows; ++i) {
      const double smooth = std::round(normal() * 64) / 64;
      const auto sum = static_cast<double>(matrix[i].back() + matrix[i][matrix[i].size() / 2]);
      const double choices[] = {smooth,
                                smooth,
                                smooth,
                                std::round(smooth),
                                std::round(smooth),
                                smooth > 1 ? 1.0 : 0.0,
                                smooth * smooth * smooth,
                                sum};
      values.push_back(choices[kind]);
    }
    const double shift = below(5) == 0 ? 2048 : 0;
    const double scale = below(4) == 0 ? std::ldexp(1, below(70) - 30) : 1;
    add_column(values, strength * normal(), shift, scale);
    for (double& value : values) value = (value + shift) * scale;
    table.add(name, values);
    terms += " + " + name;
  }

  void add_factor(double strength) {
    const int levels = 2 + below(5);
    std::vector<int> codes;
    std::vector<std::optional<std::string>> labels;
    for (int i = 0; i < rows; ++i) {
      codes.push_back(i < levels ? i : std::min(below(levels), below(levels + 2)));
      labels.emplace_back(std::string(1, static_cast<char>('a' + codes.back())));
    }
    for (int level = 1; level < levels; ++level) {
      std::vector<double> values(rows);
      for (int i = 0; i < rows; ++i) values[i] = codes[i] == level ? 1 : 0;
      add_column(values, strength * normal(), 0, 1);
    }
    table.add_text("g", labels);
    terms += " + g";
  }
};

inline bool has_note(const Model& model, const std::string& code) {
  return std::ranges::contains(model.estimates().notes, code, &Note::code);
}

inline std::vector<double> predicted(const Model& model, const Table& table,
                                     const std::string& type) {
  const Result result = model.predict(table, {.type = type});
  const auto& columns = result.tables[0].columns;
  return std::get<std::vector<double>>(
      std::ranges::find(columns, "fit", &ResultColumn::key)->cells);
}

}  // namespace linkfit::testing
