#pragma once

// What partitions must agree on before a formula is compiled: where their rows fall among all the
// rows, what each column holds, and one list of its texts, so that words are numbered alike.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/wire.h"
#include "linkfit/table.h"

namespace linkfit::formula {

struct Roster {
  struct Listing {
    Field field;
    /// It has no value. A host that infers types may then have taken it for any kind.
    bool blank = true;
    std::shared_ptr<const Labels> labels{};  ///< of text
  };

  /// That of one partition.
  static Roster of(const Table& rows);
  /// That of them all. Refuses partitions whose columns differ.
  static Roster join(std::span<const Roster> parts);

  /// The agreed fields, a batch without rows that has every label, and then these rows.
  [[nodiscard]] Table before(const Table& rows) const;

  std::vector<std::size_t> sizes;  ///< the rows of each partition
  std::vector<Listing> columns;
};

void carry(Wire& wire, Roster::Listing& listing);
void carry(Wire& wire, Roster& roster);

}  // namespace linkfit::formula
