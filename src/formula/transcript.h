#pragma once

// Learning a design from rows that lie apart, by replay. The driver and every partition run the
// same `Design::learn`, the driver on no rows. Wherever that needs a total over all the rows, the
// driver asks the partitions and writes the total down. A partition starts from the beginning each
// time and reads the totals so far; at the first that is not there, it gives its own part and
// stops.

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "base/wire.h"
#include "formula/tables.h"

namespace linkfit::formula {

/// Thrown in a partition, with its part of the total that is wanted next.
struct Unanswered {
  std::string part;
};

struct Transcript {
  struct Line {
    bool settled = false;  ///< it stands for all the totals that led to it
    std::string bytes;
  };

  /// `add_own` adds this machine's rows to the total, and `merge(total, part)` another's.
  template <class Total, class Add, class Merge>
  void pool(Total& total, Add add_own, Merge merge) {
    if (next < lines.size()) return Wire(lines[next++].bytes)(total);
    add_own();
    if (!poll) throw Unanswered{encoded(total)};
    for (const std::string& part : poll()) merge(total, Wire(part).read<Total>());
    lines.push_back({false, encoded(total)});
    ++next;
  }

  /// Keeps what `find` gives in place of the totals that it pools, so that messages stay short.
  template <class Find>
  auto settle(Find find) {
    using Found = decltype(find());
    if (next < lines.size() && lines[next].settled) return Wire(lines[next++].bytes).read<Found>();
    const std::size_t first = next;
    Found found = find();
    lines.resize(first);
    lines.push_back({true, encoded(found)});
    next = lines.size();
    return found;
  }

  std::vector<Line> lines{};
  std::size_t first_row = 0;  ///< of a partition, among all the rows
  /// On the driver: each partition's part of the next total.
  std::function<std::vector<std::string>()> poll{};
  std::size_t next = 0;
};

inline void carry(Wire& wire, Transcript::Line& line) { wire(line.settled, line.bytes); }

/// As a set: the values are left behind.
inline void carry(Wire& wire, KeyMap& set) {
  std::vector<double> keys = set.keys();
  wire(keys);
  if (!wire.reads()) return;
  set = {};
  for (const double key : keys) set.add(key);
}

}  // namespace linkfit::formula
