#pragma once

// Data that is larger than memory.

#include <string_view>

#include "linkfit/table.h"

namespace linkfit {

/// Keeps batches in memory while they are few, and the rest in a temporary file. The file has no
/// name, so it goes when its batches do, however the program ends. It lies in the folder of
/// `TMPDIR`.
class Spill {
 public:
  /// `memory` is for the whole program, such as `500MB`; by default, four fifths of the machine's.
  /// The data get half of it. If `needs_memory` names some work, data beyond that are refused.
  explicit Spill(std::string_view memory = {}, std::string needs_memory = {});
  ~Spill();
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;

  /// The same rows, perhaps in the file. Several threads may call it. Columns of text keep their
  /// places from batch to batch, and none is to be read until the last has come. The fields say
  /// which labels are in order.
  Batch keep(Batch batch, std::span<const Field> fields = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Drains and releases a stream of the Arrow C interface. What stays in memory is viewed where it
/// lies.
Table from_arrow(ArrowArrayStream* stream, Spill& spill);

/// Refuses data in a spill's file or on a cluster. `what` is the work that cannot do with that.
void require_in_memory(const Source& data, std::string_view what);

}  // namespace linkfit
