#include "formula/remote.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "formula/roster.h"
#include "formula/syntax.h"
#include "formula/transcript.h"
#include "linkfit/spill.h"

namespace linkfit {

void carry(Wire& wire, External& external) {
  auto& [name, suffixes] = external;
  wire(name, suffixes);
}

void carry(Wire& wire, Contrast& contrast) {
  auto& [variable, levels, suffixes, values] = contrast;
  wire(variable, levels, suffixes, values);
}

void carry(Wire& wire, DesignSpec& spec) {
  auto& [formulas, weights, freq, offset, exposure, where, response_is_class, cluster,
         sum_contrasts, only, learn_before_where, externals, contrasts, wide, teachers] = spec;
  wire(formulas, weights, freq, offset, exposure, where, response_is_class, cluster, sum_contrasts,
       only, learn_before_where, externals, contrasts, wide, teachers);
}

namespace {

using formula::Roster;
using formula::Syntax;
using formula::Transcript;

/// The last byte of a reply. After an error, the rest is its message.
enum Outcome : char { kAnswered = 'A', kInputError = 'I', kFitError = 'F' };

/// By the text alone, since the first round may have to load all the data.
bool has_random_term(const Syntax& syntax) {
  using enum formula::Operator;
  if (syntax.form == Syntax::Form::call) return false;
  if (syntax.form == Syntax::Form::group && syntax.parts[0].form == Syntax::Form::chain) {
    const formula::Operator joint = syntax.parts[0].parts.back().joint;
    if (joint == bar || joint == double_bar) return true;
  }
  return std::ranges::any_of(syntax.parts, has_random_term);
}

}  // namespace

LearntDesign Remote::learn(const DesignSpec& spec, const Cluster& cluster, Workers& workers) {
  for (const std::string& text : spec.formulas) {
    if (has_random_term(formula::parse_formula(text).right))
      require_in_memory(cluster, "a model with random effects");
  }
  const auto remote = std::make_shared<Remote>();
  remote->exchange_ = cluster.connect();
  std::vector<Roster> parts;
  for (const std::string& part : remote->ask({})) parts.push_back(Wire(part).read<Roster>());
  remote->partitions_ = parts.size();
  const Roster roster = Roster::join(parts);

  Transcript transcript;
  const auto write_lesson = [&] { remote->lesson_ = encoded(spec, roster, transcript.lines); };
  transcript.poll = [&] {
    write_lesson();
    return remote->ask({});
  };
  LearntDesign learnt =
      Design::learn(spec, roster.before({}), Design::Check::always, workers, &transcript);
  write_lesson();
  learnt.frames = Frames([&cluster](const Frames::Visit& /*visit*/) { cluster.scan({}); });
  learnt.remote = remote;
  return learnt;
}

std::vector<std::string> Remote::ask(const std::string& question) const {
  std::vector<std::string> replies =
      exchange_(encoded(std::string(LINKFIT_VERSION), lesson_, question));
  if (!lesson_.empty() && replies.size() != partitions_) {
    refuse("The data had {} partitions, and now {} have answered. Keep them as they are in a fit.",
           partitions_, replies.size());
  }
  for (std::string& reply : replies) {
    const char outcome = reply.empty() ? '\0' : reply.back();
    reply.resize(std::max<std::size_t>(reply.size(), 1) - 1);
    if (outcome == kInputError) throw InputError(reply);
    if (outcome == kFitError) throw FitError(reply);
    if (outcome != kAnswered) refuse("A partition's answer is damaged. Pass it on unchanged.");
  }
  return replies;
}

std::string Pupil::reply(std::string_view message, Workers& workers, const Answer& answer) {
  const auto ending = [](std::string bytes, char outcome) { return std::move(bytes) + outcome; };
  try {
    Wire wire(message);
    if (const auto version = wire.read<std::string>(); version != LINKFIT_VERSION) {
      refuse("The driver has linkfit {}, and a worker {}. Install the same version on all.",
             version, LINKFIT_VERSION);
    }
    const auto lesson = wire.read<std::string>();
    if (lesson.empty()) return ending(encoded(Roster::of(rows_)), kAnswered);
    return ending(answer(*learn(lesson, workers), wire.read<std::string>()), kAnswered);
  } catch (formula::Unanswered& unanswered) {
    return ending(std::move(unanswered.part), kAnswered);
  } catch (const InputError& error) {
    return ending(error.what(), kInputError);
  } catch (const FitError& error) {
    return ending(error.what(), kFitError);
  }
}

std::shared_ptr<const LearntDesign> Pupil::learn(const std::string& lesson, Workers& workers) {
  const std::scoped_lock lock(mutex_);
  if (lesson == lesson_) return learnt_;
  DesignSpec spec;
  Roster roster;
  Transcript transcript;
  Wire{lesson}(spec, roster, transcript.lines);
  if (index_ >= roster.sizes.size() || roster.sizes[index_] != rows_.rows()) {
    refuse(
        "Partition {} was loaded again, and its rows have changed. Store the data, or make them "
        "the "
        "same each time that they are computed.",
        index_);
  }
  transcript.first_row = std::reduce(roster.sizes.data(), roster.sizes.data() + index_);
  learnt_ = std::make_shared<const LearntDesign>(
      Design::learn(spec, roster.before(rows_), Design::Check::always, workers, &transcript));
  lesson_ = lesson;
  return learnt_;
}

}  // namespace linkfit
