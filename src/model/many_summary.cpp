// The summaries of many models, as long tables.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/ranges.h>
#include "base/errors.h"
#include "base/probability.h"
#include "base/workers.h"
#include "linkfit/many.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Texts = std::vector<std::string>;

ResultColumn name_column(const Models& models, Texts names) {
  return {models.key, models.key == "group" ? "Group" : "Response", std::move(names)};
}

/// Adds the rows of one member's table to those of the members before it.
void stack_table(const Models& models, const std::string& name, const ResultTable& table,
                 std::vector<ResultTable>& all) {
  auto whole = std::ranges::find(all, table.key, &ResultTable::key);
  const bool is_new = whole == all.end();
  if (is_new) {
    whole = all.insert(whole, table);
    for (ResultColumn& column : whole->columns) {
      // A table of random effects has a `group` of its own.
      if (column.key == models.key)
        std::tie(column.key, column.label) = std::pair("grouping", "Grouping");
    }
    whole->columns.insert(whole->columns.begin(), name_column(models, {}));
  }
  for (std::size_t j = 0; j < table.columns.size(); ++j) {
    std::visit(
        [&](auto& cells) {
          const auto& more = std::get<std::decay_t<decltype(cells)>>(table.columns[j].cells);
          if (!is_new) cells.append_range(more);
          std::get<Texts>(whole->columns[0].cells).resize(cells.size(), name);
        },
        whole->columns.at(j + 1).cells);
  }
}

void add_adjusted(ResultTable& table) {
  const auto column = [&](const char* key) {
    return std::ranges::find(table.columns, key, &ResultColumn::key);
  };
  if (column("p_value") == table.columns.end()) return;
  std::vector<double> adjusted = std::get<0>(column("p_value")->cells);
  const Texts& terms = std::get<Texts>(column("term")->cells);
  const Texts& classes =
      column("level") == table.columns.end() ? terms : std::get<Texts>(column("level")->cells);
  std::map<std::pair<std::string_view, std::string_view>, std::vector<double*>> tests;
  for (std::size_t row = 0; row < adjusted.size(); ++row) {
    if (!std::isnan(adjusted[row])) tests[{terms[row], classes[row]}].push_back(&adjusted[row]);
  }
  for (auto& [term, own] : tests) adjust_for_discoveries(std::move(own));
  table.columns.insert(column("p_value") + 1,
                       {"p_adjusted", "FDR", std::move(adjusted), column("p_value")->style});
}

ResultTable table_of_fits(const Models& models) {
  using Style = ResultColumn::Style;
  const auto of = [&](double Estimates::* value) {
    return cells_of(models.members, [&](const Models::Member& own) {
      return own.model ? own.model->estimates().*value : kUndefined;
    });
  };
  const auto codes = [](const Models::Member& own) {
    return own.model ? fmt::to_string(
                           fmt::join(cells_of(own.model->estimates().notes, &Note::code), ", "))
                     : "failed";
  };
  return {"fits",
          "Fits",
          {name_column(models, cells_of(models.members, &Models::Member::name)),
           {"nobs", "Observations", of(&Estimates::nobs), Style::data},
           {"df_residual", "Residual df", of(&Estimates::df_residual), Style::data},
           {"deviance", "Deviance", of(&Estimates::deviance)},
           {"dispersion", "Dispersion", of(&Estimates::dispersion)},
           {"log_lik", "Log-lik.", of(&Estimates::log_lik), Style::hidden},
           {"aic", "AIC", of(&Estimates::aic), Style::statistic},
           {"notes", "Notes", cells_of(models.members, codes)},
           {"error", "Error", cells_of(models.members, &Models::Member::error), Style::hidden}}};
}

/// One note for each code, with the members that have it and the first one's words.
class GatheredNotes {
 public:
  void add(const std::string& name, const Note& note) {
    Texts& names = found_.try_emplace(note.code, note.message, Texts()).first->second.second;
    if (names.empty() || names.back() != name) names.push_back(name);
  }

  void append_to(std::vector<Note>& notes) const {
    for (const auto& [code, own] : found_) {
      const auto& [message, names] = own;
      notes.push_back({code, names.size() == 1
                                 ? fmt::format("For {}: {}", names[0], message)
                                 : fmt::format("For {}: {} Notes of this kind are on {}.", names[0],
                                               message, list_of(names))});
    }
  }

 private:
  std::map<std::string, std::pair<std::string, Texts>> found_;
};

Result summary_part(const Models& models, const Models::Member& member,
                    const SummaryOptions& options) {
  Result part;
  if (member.model) {
    part = member.model->summary(options);
  } else {
    part.values.push_back({"error", member.error});
    part.notes.push_back({"failed", "There is no fit. " + member.error});
  }
  part.values.insert(part.values.begin(), {models.key, member.name});
  return part;
}

Result summary_of(const Models& models, const SummaryOptions& options, const Control& control,
                  bool with_parts) {
  constexpr std::size_t kAtOnce = 512;  // parts that are not kept then stay in the cache
  const auto& [key, members, own_notes] = models;
  Result result{.notes = own_notes, .parts_key = with_parts ? key + 's' : ""};
  GatheredNotes notes;
  Workers workers(control);
  for (std::size_t first = 0; first < members.size(); first += kAtOnce) {
    std::vector<Result> parts(std::min(kAtOnce, members.size() - first));
    workers.for_each(parts.size(), [&](std::size_t i) {
      parts[i] = summary_part(models, models.members[first + i], options);
    });
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::string& name = members[first + i].name;
      if (result.heading.empty()) result.heading = parts[i].heading;
      for (const ResultTable& table : parts[i].tables)
        stack_table(models, name, table, result.tables);
      for (const Note& note : parts[i].notes) notes.add(name, note);
      if (with_parts) result.parts.push_back(std::move(parts[i]));
    }
  }
  std::erase_if(result.heading, [](const Line& line) {
    return line.label == "Observations" || line.label == "Std. errors";
  });
  if (key == "response" && !result.heading.empty())
    result.heading[0].text.erase(0, result.heading[0].text.rfind('~'));
  result.heading.push_back({"Models", fmt::format("{}, one for each {}", members.size(), key)});
  std::ranges::for_each(result.tables, add_adjusted);
  result.tables.push_back(table_of_fits(models));
  notes.append_to(result.notes);
  return result;
}

}  // namespace

Result Models::summary(const SummaryOptions& options, const Control& control) const {
  return summary_of(*this, options, control, true);
}

Result Models::overview(const SummaryOptions& options, const Control& control) const {
  return summary_of(*this, options, control, false);
}

}  // namespace linkfit
