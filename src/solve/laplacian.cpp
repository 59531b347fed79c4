#include "solve/laplacian.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "pass/basis.h"

namespace linkfit {

void Laplacian::join(int a, int b, double weight) {
  if (a == b || !(weight > 0)) return;
  for (const auto& [node, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (node == ground()) continue;
    edges_[node].push_back({other, weight});
    ++degrees_[node];
  }
}

/// Neighbours i and j would be joined by w_i w_j / total. Each hands all that it has with the
/// heavier ones to one of them, drawn by weight.
void Laplacian::join_star(SparseVector& edges) {
  consolidate(edges);
  std::ranges::sort(edges, std::greater(),
                    [](const Entry& edge) { return std::pair(edge.value, edge.index); });
  thread_local std::vector<double> running;
  running.clear();
  double total = 0;
  for (const Entry& edge : edges) running.push_back(total += edge.value);
  for (std::ptrdiff_t i = 1; i < std::ssize(edges); ++i) {
    const auto drawn = std::lower_bound(running.begin(), running.begin() + i - 1,
                                        uniform(random_) * running[i - 1]);
    join(edges[i].index, edges[drawn - running.begin()].index,
         edges[i].value * (running[i - 1] / total));
  }
}

void Laplacian::factor() {
  using Waiting = std::pair<int, int>;  // the degree that a node had, and the node
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> queue;
  for (int node = 0; node < ground(); ++node) queue.emplace(degrees_[node], node);
  while (!queue.empty()) {
    const auto [degree, node] = queue.top();
    queue.pop();
    if (degree != degrees_[node]) continue;
    degrees_[node] = -1;
    SparseVector edges = std::move(edges_[node]);
    std::erase_if(edges, [&](const Entry& edge) {
      return edge.index < ground() && degrees_[edge.index] < 0;
    });
    double total = 0;
    for (const auto [other, weight] : edges) {
      total += weight;
      if (other < ground()) --degrees_[other];
    }
    join_star(edges);
    for (const auto [other, weight] : edges) {
      if (other == ground()) continue;
      shares_.push_back({other, weight / total});
      queue.emplace(degrees_[other], other);
    }
    columns_.push_back({node, total > 0 ? 1 / total : 0, shares_.size()});
  }
}

void Laplacian::solve(double* values, int width) const {
  const auto at = [&](int node) { return values + (static_cast<std::ptrdiff_t>(node) * width); };
  const auto add = [&](int from, double share, int to) {
    for (int lane = 0; lane < width; ++lane) at(to)[lane] += share * at(from)[lane];
  };
  std::size_t next = 0;
  for (const auto [node, inverse_pivot, end] : columns_) {
    for (; next < end; ++next) add(node, shares_[next].value, shares_[next].index);
    for (int lane = 0; lane < width; ++lane) at(node)[lane] *= inverse_pivot;
  }
  for (std::size_t j = columns_.size(); j-- > 0;) {
    for (; next > (j > 0 ? columns_[j - 1].end : 0); --next)
      add(shares_[next - 1].index, shares_[next - 1].value, columns_[j].node);
  }
}

}  // namespace linkfit
