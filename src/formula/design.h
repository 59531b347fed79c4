#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/workers.h"
#include "formula/layout.h"
#include "formula/outline.h"
#include "linkfit/coding.h"
#include "linkfit/table.h"

namespace linkfit {

/// 1 for each row of a source that may be used, and 0 for the others. Null allows them all.
using RowMask = std::shared_ptr<const std::vector<std::uint8_t>>;

/// The text that a design is made from. Columns go by name, and an empty string is "none".
struct DesignSpec {
  /// The main formula, then a one-sided formula (`~ z`) for each further predictor.
  std::vector<std::string> formulas;
  std::string weights{};
  std::string freq{};
  std::string offset{};    ///< joins the main formula's offsets
  std::string exposure{};  ///< so does its log
  std::string where{};
  bool response_is_class = false;  ///< also if it is a number
  std::string cluster{};
  /// Factors that interact get contrasts that sum to zero. Such a design is not saved.
  bool sum_contrasts = false;
  RowMask only{};
  bool learn_before_where = false;
  std::vector<External> externals{};
  std::vector<Contrast> contrasts{};
  bool wide = false;   ///< no information will be formed, so the columns may be many more
  RowMask teachers{};  ///< the only rows that knots and centres are learnt from
};

/// The rows of a source as frames. Those of a resident source are evaluated once and kept; any
/// other source is read and evaluated again on each scan. The source and the workers must
/// outlive this.
class Frames {
 public:
  using Visit = std::function<void(std::span<const Frame>)>;
  explicit Frames(std::vector<Frame> resident);
  explicit Frames(std::function<void(const Visit&)> scan) : scan_(std::move(scan)) {}
  /// Shows all the frames in order: at once if they are resident, and otherwise one at a time.
  void scan(const Visit& visit) const { scan_(visit); }
  /// Which of the source's rows are kept.
  [[nodiscard]] std::vector<std::uint8_t> kept() const;
  [[nodiscard]] bool is_resident() const { return resident_; }

 private:
  std::function<void(const Visit&)> scan_;
  bool resident_ = false;
};

/// What became of the source's rows.
struct RowCounts {
  std::size_t kept = 0;
  std::size_t incomplete = 0;  ///< left out for a missing value
  std::size_t weightless = 0;  ///< left out for a weight, frequency or count of trials of zero
  std::size_t excluded = 0;    ///< left out because `where` does not hold
  std::vector<std::string> incomplete_in;  ///< the variables that have missing values
  /// Plain floating-point predictors were not read in full, and may hide NaN or infinities.
  bool unchecked = false;
};

/// Which random effects new rows get.
enum class Groups : std::uint8_t {
  own,
  redrawn,  ///< the rows keep their groups, as if those had never been seen
  fresh,    ///< each row is in a group that was never seen, and needs no label
  none,
};

/// What becomes of a new row with a level that was not fitted.
enum class Unseen : std::uint8_t {
  error,
  missing,
  reference,
  pooled,  ///< as `reference` in a factor that has no pooled level
};

/// The rows that have such levels.
struct UnseenRows {
  std::size_t missing = 0;
  std::size_t reference = 0;
  std::size_t pooled = 0;
  Labels variables{};
};

/// What new data must have besides the fixed terms and the offsets.
struct Use {
  bool trials = false;  ///< the weights and the counts of `cbind`
  Groups groups = Groups::none;
  bool response = false;  ///< all of the left-hand side, with its weights and frequencies
  Unseen unseen = Unseen::error;
  UnseenRows* tally = nullptr;  ///< each reading of the rows adds to it
};

struct LearntDesign;
class Remote;
namespace formula {
struct Transcript;
struct Plan;
}  // namespace formula

/// Formulas frozen on the data they were learnt from (levels, contrasts, knots, centres), so that
/// any later batch gives the same columns. Copies share their state.
class Design {
 public:
  /// Reading every predictor only to find nothing missing costs as much as a Newton step. With
  /// `on_trust`, a large source's plain floating-point predictors are only spot-checked. Whoever
  /// then meets a value that is not finite learns the design again with `always`.
  enum class Check : std::uint8_t { always, on_trust };
  /// With a `transcript`, the source is one part of a cluster's rows.
  static LearntDesign learn(const DesignSpec& spec, const Source& source, Check check,
                            Workers& workers, formula::Transcript* transcript = nullptr);

  [[nodiscard]] const DesignSpec& spec() const;
  [[nodiscard]] const Layout& layout() const;
  [[nodiscard]] Outline outline() const;
  [[nodiscard]] const formula::Plan& plan() const;
  /// The columns that the main formula would have with only some of its terms, on the same frames.
  [[nodiscard]] PredictorLayout columns_with(const std::vector<bool>& terms) const;

  /// A text has a `doubt` if numbers cannot stand in for it.
  [[nodiscard]] std::vector<Field> inputs(Use use = {}) const;
  /// Frames of new data, with the same indices as those of the fit. Nothing else is read, and rows
  /// with a missing value are left out.
  [[nodiscard]] Frames apply(const Source& source, Workers& workers, Use use = {},
                             const RowMask& only = nullptr) const;

  [[nodiscard]] nlohmann::json to_json() const;
  static Design from_json(const nlohmann::json& saved);

 private:
  struct State;
  explicit Design(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

struct LearntDesign {
  Design design;
  Frames frames;
  RowCounts rows;
  std::vector<std::string> unmet{};        ///< see `Reader::unmet`
  std::shared_ptr<const Remote> remote{};  ///< the way to the rows, if they are on a cluster
};

/// Whether the text is an expression of these fields that can be a variable.
bool compiles(const std::string& expression, const std::vector<Field>& fields);

/// Those of `available` that the design would read, in their order.
std::vector<std::string> columns_used(const DesignSpec& spec,
                                      const std::vector<std::string>& available);

}  // namespace linkfit
