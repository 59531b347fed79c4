#pragma once

#include <gmock/gmock.h>

#include <limits>
#include <string>
#include <vector>

#include "formula/design.h"
#include "formula/matrix.h"
#include "linkfit/error.h"

namespace linkfit::testing {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

inline constexpr double kNA = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

inline Workers& one_thread() {
  static Workers workers(1);
  return workers;
}

inline DesignSpec spec_of(const std::string& formula) { return {{formula}}; }

inline LearntDesign learn(const DesignSpec& spec, const Source& data) {
  return Design::learn(spec, data, Design::Check::always, one_thread());
}
inline LearntDesign learn(const std::string& formula, const Source& data) {
  return learn(spec_of(formula), data);
}

inline Matrix matrix_of(const LearntDesign& learnt, std::size_t formula = 0) {
  return matrix_of(learnt.design, learnt.frames, true, formula);
}

inline Matrix predicted(const Design& design, const Source& data) {
  return matrix_of(design, design.apply(data, one_thread()), false);
}

/// The message of the `InputError` that `call` throws.
template <class Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(not refused)";
}

template <class Spec>
std::string refusal(const Spec& spec, const Source& data) {
  return refusal_of([&] { learn(spec, data); });
}

inline Table six_rows() {
  static constexpr bool kFlags[] = {false, false, true, true, true, true};
  Table data;
  data.add("y", {3, 1, 4, 1, 5, 9})
      .add_text("a", {"p", "q", "p", "q", "p", "q"})
      .add_text("b", {"u", "u", "v", "v", "w", "w"})
      .add("x", {1, 2, 3, 4, 5, 6})
      .add("z", {1, 4, 9, 16, 25, 36})
      .add("l", std::span<const bool>(kFlags));
  return data;
}

}  // namespace linkfit::testing
