#pragma once

// An approximate Cholesky factor of a graph's Laplacian (Kyng and Sachdeva, 2016). Eliminating a
// node would join all its neighbours. A random tree with the same expectation joins them instead,
// so the graph never grows, and a chain or a tree is factored exactly.

#include <vector>

#include "base/random.h"
#include "pass/block_matrix.h"

namespace linkfit {

class Laplacian {
 public:
  /// One more node, the *ground*, is held at zero.
  explicit Laplacian(int nodes) : edges_(nodes), degrees_(nodes) {}
  [[nodiscard]] int ground() const { return static_cast<int>(degrees_.size()); }

  void join(int a, int b, double weight);
  /// Eliminates a node outside the graph, which has these edges into it.
  void join_star(SparseVector& edges);
  void factor();

  /// In place, for `width` vectors whose values lie side by side at each node.
  void solve(double* values, int width) const;

 private:
  struct Column {
    int node;
    double inverse_pivot;
    std::size_t end;  ///< of its shares
  };

  std::vector<SparseVector> edges_;
  std::vector<int> degrees_;  ///< -1 once eliminated
  std::vector<Column> columns_;
  std::vector<Entry> shares_;
  Random random_ = random_stream(0, 0);
};

}  // namespace linkfit
