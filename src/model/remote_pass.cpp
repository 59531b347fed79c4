#include "model/remote_pass.h"

#include "base/errors.h"
#include "formula/tables.h"
#include "linkfit/spill.h"
#include "model/estimates.h"
#include "model/spec_members.h"
#include "pass/sums.h"

namespace linkfit {

/// As far as a family and its response depend on it.
void carry(Wire& wire, Spec& spec) {
  for (const auto& [name, member] : kSpecTexts) wire(spec.*member);
  for (const auto& [name, member] : kSpecFlags) wire(spec.*member);
  wire(spec.power);
}

void carry(Wire& wire, FamilyRecipe& recipe) { wire(recipe.power, recipe.held); }

void carry(Wire& wire, Meat& meat) { wire(meat.squares, meat.exact); }

namespace {

enum class Errand : std::uint8_t { sums, meat_of_rows, cluster_scores };
using ClusterScores = std::vector<std::pair<double, SparseVector>>;

/// Clusters' scores and open margins are lists that can grow with the rows. The driver holds those
/// of all the partitions at once, so each partition gets an equal share of this many entries.
constexpr std::size_t kMostListed = 50'000'000;

void check_margins(const Sums& sums, std::size_t most) {
  std::size_t entries = 0;
  for (const auto& [moves, size] : sums.margins) entries += moves.size() + 1;
  if (entries <= most) return;
  refuse(
      "The predictors separate the responses, and in so many different rows that finding the limit "
      "would send over {} numbers to the driver. Fit a sample to see which terms do it, or use "
      "--firth.",
      kMostListed);
}

FamilyPtr family_from(const Spec& spec, const FamilyRecipe& recipe, const LearntDesign& learnt,
                      Workers& workers) {
  FamilyPtr family = family_for(spec, learnt.design.layout(), recipe.power);
  if (!recipe.held.basis) return family;
  const Shape shape(learnt.design.layout(), *family);
  Pass unused(learnt.frames, shape, *family, {}, workers);
  return family_given_parameters({unused, shape, *family, {}, 0}, {recipe.held, {}, {}, {}, {}});
}

/// A partition's answer to what `RemotePass::ask` sends.
std::string run_errand(const LearntDesign& learnt, std::string_view question, Workers& workers) {
  Wire wire(question);
  const auto spec = wire.read<Spec>();
  const FamilyPtr family = family_from(spec, wire.read<FamilyRecipe>(), learnt, workers);
  const Shape shape(learnt.design.layout(), *family);
  const ResponseCoding coding = code_response(spec, *shape.layout, *family);
  Pass pass(learnt.frames, shape, *family, coding.value_of_level, workers);

  const auto most = wire.read<std::size_t>();
  const auto errand = wire.read<Errand>();
  if (errand == Errand::sums) {
    const Sums sums = pass.evaluate(wire.read<Request>());
    check_margins(sums, most);
    return encoded(sums);
  }
  const auto point = wire.read<Point>();
  if (errand == Errand::meat_of_rows) {
    const auto covariance = wire.read<BlockMatrix>();
    return encoded(meat_of_rows(pass, *family, point, covariance, wire.read<int>()));
  }
  std::size_t entries = 0;
  ClusterScores scores;
  for_each_cluster(pass, *family, point, workers, [&](double key, const SparseVector& score) {
    entries += score.size() + 1;
    if (entries > most) {
      refuse(
          "The partitions have too many clusters of '{}': their scores would send over {} numbers "
          "to the driver. Partition the data by that column, or use larger clusters.",
          spec.cluster, kMostListed);
    }
    scores.emplace_back(key, score);
  });
  return encoded(scores);
}

}  // namespace

RemotePass::RemotePass(const Remote& remote, const Spec& spec, const FamilyRecipe& recipe,
                       Workers& workers)
    : remote_(remote), family_(encoded(spec, recipe)), workers_(workers) {
  if (spec.link_distribution)
    refuse("A link of your own cannot be sent to a cluster. Use one that has a name.");
}

template <class... Arguments>
std::vector<std::string> RemotePass::ask(const Arguments&... arguments) const {
  workers_.checkpoint();
  return remote_.ask(family_ + encoded(kMostListed / remote_.partitions(), arguments...));
}

Sums RemotePass::evaluate(const Request& request) {
  const std::vector<std::string> parts = ask(Errand::sums, request);
  auto total = Wire(parts[0]).read<Sums>();
  for (std::size_t i = 1; i < parts.size(); ++i) merge(total, Wire(parts[i]).read<Sums>());
  return total;
}

Meat RemotePass::meat_of_rows(const Point& point, const BlockMatrix& covariance, int power) const {
  Meat total{Matrix::Zero(point.basis->size(), point.basis->size())};
  for (const std::string& bytes : ask(Errand::meat_of_rows, point, covariance, power)) {
    const auto part = Wire(bytes).read<Meat>();
    total.squares += part.squares;
    total.exact += part.exact;
  }
  return total;
}

void RemotePass::for_each_cluster(const Point& point, const UseCluster& use) const {
  formula::KeyMap places;
  ClusterScores all;
  for (const std::string& bytes : ask(Errand::cluster_scores, point)) {
    for (auto& [key, score] : Wire(bytes).read<ClusterScores>()) {
      const std::size_t place = places.number(key);
      if (place == all.size()) {
        all.emplace_back(key, std::move(score));
        continue;
      }
      all[place].second.append_range(score);
      consolidate(all[place].second);
    }
  }
  for (const auto& [key, score] : all) use(key, score);
}

struct Partition::State : Pupil {
  using Pupil::Pupil;
};

Partition::Partition(Table rows, std::size_t index) {
  require_in_memory(rows, "a partition");
  state_ = std::make_shared<State>(std::move(rows), index);
}

std::string Partition::answer(std::string_view message, const Control& control) const {
  Workers workers(control);
  return state_->reply(message, workers,
                       [&](const LearntDesign& learnt, std::string_view question) {
                         return run_errand(learnt, question, workers);
                       });
}

}  // namespace linkfit
