#include "linkfit/many.h"

#include <algorithm>
#include <set>

#include <map>
#include "base/errors.h"
#include "formula/syntax.h"
#include "linkfit/spill.h"
#include "model/fitting.h"
#include "model/rows.h"
#include "model/spec_members.h"
#include "model/split.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Names = std::vector<std::string>;

bool matches(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  const std::size_t last = pattern.rfind('*');
  const std::string_view end = pattern.substr(last + 1);
  if (name.size() < star + end.size() || !name.starts_with(pattern.substr(0, star)) ||
      !name.ends_with(end))
    return false;
  name = name.substr(star, name.size() - star - end.size());
  for (std::size_t at = star + 1; at <= last;) {
    const std::string_view piece = pattern.substr(at, pattern.find('*', at) - at);
    const std::size_t found = name.find(piece);
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + piece.size());
    at += piece.size() + 1;
  }
  return true;
}

Spec with_response(Spec spec, const std::string& name) {
  spec.formula =
      formula::deparse({.text = name}) + ' ' + spec.formula.substr(spec.formula.find('~'));
  return spec;
}

/// The columns that every member reads. Of the `chosen` ones, those are the ones that the spec
/// names: a `.` brings in none of them.
Names shared_columns(Spec spec, bool needs_response, const Names& available,
                     const std::set<std::string>& chosen) {
  std::string words;
  for (const auto& [option, member] : kSpecTexts) words += spec.*member + ' ';
  Names others = available;
  std::erase_if(others, [&](const std::string& name) {
    return chosen.contains(name) && !words.contains(name);
  });
  if (needs_response) {
    std::string stand_in = "the response";
    while (std::ranges::contains(available, stand_in)) stand_in += '_';
    others.push_back(stand_in);
    spec = with_response(std::move(spec), stand_in);
  }
  Names used = columns_used(spec, others);
  std::erase_if(used, [&](const std::string& name) {
    if (!chosen.contains(name)) return false;
    Names without = others;
    std::erase(without, name);
    try {
      columns_used(spec, without);
    } catch (const InputError&) {
      return false;
    }
    return true;
  });
  return used;
}

/// Which columns the members differ in, and which they share, as indices.
struct Roles {
  Roles(const Spec& spec, const ManyOptions& options, const Names& available) {
    if (options.by.empty() == options.responses.empty())
      refuse("Many models need either --by or --responses. Give exactly one.");
    const std::size_t tilde = spec.formula.find_first_not_of(" \t\r\n");
    if (options.by.empty() && (tilde == std::string::npos || spec.formula[tilde] != '~'))
      refuse(
          "With --responses the formula has no response of its own. Start it with ~, as in '~ "
          "dose'.");
    const std::set<std::string> all(available.begin(), available.end());
    std::set<std::string> chosen;
    for (const std::string& pattern : options.by.empty() ? options.responses : Names{options.by}) {
      bool found = all.contains(pattern);
      if (found) chosen.insert(pattern);
      for (const std::string& name :
           found || !options.by.empty() ? std::span<const std::string>() : available) {
        if (!matches(pattern, name)) continue;
        chosen.insert(name);
        found = true;
      }
      if (!found) refuse("The data has no column '{}'. {}", pattern, suggest(pattern, available));
    }

    const Names used = shared_columns(spec, options.by.empty(), available, chosen);
    const std::set<std::string> needed(used.begin(), used.end());
    for (std::size_t j = 0; j < available.size(); ++j) {
      if (needed.contains(available[j])) shared.push_back(j);
      if (chosen.contains(available[j]) && (!options.by.empty() || !needed.contains(available[j])))
        own.push_back(j);
    }
    if (own.empty()) refuse("Every column that --responses names is in the formula. Name others.");
  }

  std::vector<std::size_t> own;
  std::vector<std::size_t> shared;
};

Models by_groups(const Source& data, const Roles& roles, Workers& workers) {
  Split split(data, roles.own[0], roles.shared, workers);
  const std::string& name = data.fields()[roles.own[0]].name;
  if (split.levels.empty())
    refuse("{} has no values, so there are no groups. Choose another column for --by.", name);
  Models models{"group", {}};
  for (std::size_t g = 0; g < split.levels.size(); ++g)
    models.members.push_back({std::move(split.levels[g]), std::move(split.tables[g])});
  if (split.missing > 0)
    models.notes.push_back(
        {"rows_dropped", fmt::format("No group has the {} row{} with a missing value in {}.",
                                     split.missing, split.missing == 1 ? "" : "s", name)});
  return models;
}

Models by_responses(const Source& data, const Roles& roles) {
  if (data.resident() == nullptr)
    refuse("Many responses need the data in memory. Read them into a table first.");
  Models models{"response", {}};
  std::vector<std::size_t> columns = roles.shared;
  columns.emplace_back();
  for (const std::size_t response : roles.own) {
    columns.back() = response;
    const auto view = [&](const Batch& batch) {
      return Batch{batch.rows, cells_of(columns, [&](std::size_t j) { return batch.columns[j]; })};
    };
    std::vector<Batch> batches = cells_of(*data.resident(), view);
    models.members.push_back(
        {data.fields()[response].name,
         Table(cells_of(columns, [&](std::size_t j) { return data.fields()[j]; }),
               std::move(batches))});
  }
  return models;
}

/// What a model's coefficients are measured from.
Labels references_of(const ModelState& model) {
  const Layout& layout = model.design.layout();
  Labels references{model.success};
  if (model.family->traits().support.type == Support::Type::classes)
    references.push_back(layout.levels[layout.response.first][0]);
  for (const PredictorLayout& predictor : layout.predictors) {
    for (const ColumnGroup& group : predictor.groups) {
      for (const int factor : group.factors) references.push_back(layout.levels[factor][0]);
    }
  }
  return references;
}

void note_references(Models& models) {
  std::map<Labels, Names> names;
  for (const Models::Member& member : models.members) {
    if (member.model) names[references_of(member.model->state())].push_back(member.name);
  }
  if (names.size() < 2) return;
  const auto usual =
      std::ranges::max_element(names, {}, [](const auto& own) { return own.second.size(); });
  Names others;
  for (const auto& own : names) {
    if (&own != &*usual) others.append_range(own.second);
  }
  models.notes.push_back(
      {"other_reference",
       fmt::format("For {}, a reference level or the level that counts as success is not that of "
                   "the others, so "
                   "a coefficient of the same name may mean something else there.",
                   list_of(others))});
}

}  // namespace

Names columns_used(const Spec& spec, const ManyOptions& options, const Names& available) {
  Roles roles(spec, options, available);
  std::vector<std::size_t> all;
  std::ranges::set_union(roles.own, roles.shared, std::back_inserter(all));
  return cells_of(all, [&](std::size_t j) { return available[j]; });
}

Models fit_many(const Spec& spec, const Source& data, const ManyOptions& options,
                const Control& control) {
  constexpr std::size_t kLargeRows = 100'000;  // keep all the threads busy by themselves
  require_in_memory(data, "fitting many models");
  const Roles roles(spec, options, cells_of(data.fields(), &Field::name));
  Workers workers(control);
  Models models = options.by.empty() ? by_responses(data, roles) : by_groups(data, roles, workers);
  std::vector<Models::Member>& members = models.members;
  bool wrong_input = false;
  const auto fit_one = [&](Models::Member& member, Workers& own) {
    const Spec model = options.by.empty() ? with_response(spec, member.name) : spec;
    try {
      const auto fitting = Fitting::of(model, design_spec(model), member.data, own);
      member.model.emplace(fitting->model(std::move(fitting->maximum)));
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      member.error = error.what();
      if (!options.by.empty() && member.error.contains("row "))
        member.error += " Rows are counted within the group.";
      if (&member == members.data())
        wrong_input = dynamic_cast<const InputError*>(&error) != nullptr;
    }
    workers.advance();
  };
  const auto is_large = [](const Models::Member& member) {
    return member.data.rows() > kLargeRows;
  };
  workers.begin("Fitting", members.size());
  workers.for_each(members.size(), [&](std::size_t i) {
    Workers alone = workers.alone();
    if (!is_large(members[i])) fit_one(members[i], alone);
  });
  for (Models::Member& member : members) {
    if (is_large(member)) fit_one(member, workers);
  }
  if (std::ranges::none_of(members,
                           [](const Models::Member& member) { return member.model.has_value(); })) {
    const std::string message =
        fmt::format("No {} has a fit. For {}: {}", models.key, members[0].name, members[0].error);
    if (wrong_input) throw InputError(message);
    throw FitError(message);
  }
  note_references(models);
  return models;
}

}  // namespace linkfit
