#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "linkfit/table.h"

namespace linkfit::testing {

/// Columns of each kind under short names, some with gaps: y (counts), p (0 or 1), t (positive),
/// x, z, g and h (text).
inline Table sample_table() {
  constexpr int kRows = 40;
  std::vector<double> y, p, t, x, z;
  std::vector<std::optional<std::string>> g, h;
  for (int i = 0; i < kRows; ++i) {
    y.push_back(i * i % 7 * (i % 3));
    p.push_back(i * i % 5 < 2 || i % 7 == 0 ? 1 : 0);
    t.push_back(1 + (i * 13 % 17));
    x.push_back(std::sin(i));
    z.push_back(i == 5 ? std::nan("") : i % 6);
    g.emplace_back(std::string(1, static_cast<char>('a' + (i % 5))));
    h.emplace_back(i % 4 == 0 ? "u" : "v");
  }
  h[7].reset();
  Table table;
  table.add("y", y).add("p", p).add("t", t).add("x", x).add("z", z).add_text("g", g).add_text("h",
                                                                                              h);
  return table;
}

}  // namespace linkfit::testing
