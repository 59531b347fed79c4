#include "linkfit/report.h"

#include <algorithm>
#include <functional>
#include <set>
#include <sstream>

#include "advice/call.h"
#include "advice/examination.h"
#include "advice/explain.h"
#include "analysis/anova.h"
#include "base/errors.h"
#include "figure/plot.h"
#include "present/canvas.h"
#include "present/formats.h"

namespace linkfit {
namespace {

using present::html_escaped;

// The policy lets nothing run and nothing load.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 16px/1.55 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid #ccc }
.linkfit { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; overflow-wrap: normal }
caption { text-align: left; font-weight: 600; white-space: nowrap }
th, td { padding: .15rem .7rem } thead { border-bottom: 1px solid #444 } tbody tr:nth-child(even) { background: #f4f4f4 }
code { background: #f0f0f0; padding: .1rem .3rem }
svg { display: block; max-width: 100%; margin: 1.2rem 0; break-inside: avoid }
</style>
)";

std::string call_for(const Spec& spec, const ReportOptions& options) {
  const ReportOptions usual;
  std::vector<CallOption> own;
  if (!options.check.group.empty()) own.push_back({"group", options.check.group});
  if (options.level != usual.level) own.push_back({"level", fmt::to_string(options.level), false});
  if (options.check.seed != usual.check.seed)
    own.push_back({"seed", fmt::to_string(options.check.seed), false});
  return options.call.empty() ? call_of("report", spec, options.check.voice, own) : options.call;
}

class Page {
 public:
  Page(const Study& study, const ReportOptions& options) : study_(study), options_(options) {
    out << kHead
        << fmt::format("<title>{0}</title>\n<h1>{0}</h1>\n",
                       html_escaped(study.model().spec.formula));
  }

  void head(std::string_view title) { out << "<h2>" << title << "</h2>\n"; }

  /// Without the lines and notes that the page already has.
  void add(const std::function<Result()>& ask) {
    attempt([&] {
      Result result = ask();
      std::erase_if(result.heading,
                    [&](const Line& line) { return !said_.insert(line.label).second; });
      std::erase_if(result.notes,
                    [&](const Note& note) { return !said_.insert(note.message).second; });
      write(out, result, Format::html);
    });
  }

  void add_figure(const std::string& kind) {
    attempt([&] {
      out << present::svg_of(
          plot(study_, {.kind = kind, .level = options_.level, .seed = options_.check.seed}), kind);
    });
  }

  std::ostringstream out;

 private:
  /// A part that this model can't have says why, and the page goes on.
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      out << "<p><b>Left out:</b> " << html_escaped(error.what()) << "</p>\n";
    }
  }

  const Study& study_;
  const ReportOptions& options_;
  std::set<std::string> said_;
};

}  // namespace

std::string report(const Spec& spec, const Source& data, const ReportOptions& options,
                   const Control& control) {
  const Study study(spec, data, control);
  const Model model = study.as_model();
  const Result summary = model.summary({.level = options.level});
  const Family::Traits& traits = model.state().family->traits();
  const std::size_t terms = model.state().design.outline().terms[0].size();
  const std::string& group = options.check.group;
  if (!group.empty() && !std::ranges::contains(data.fields(), group, &Field::name))
    refuse("The data have no column '{}' to be the --group. Name one that they have.", group);

  Page page(study, options);
  page.head("What the model says");
  page.add([&] { return explain(study, {options.level}); });
  if (terms > 0) page.add_figure("fit");
  if (terms > 1) page.add_figure("effects");
  page.head("Estimates");
  page.add([&] { return Result(summary); });
  if (model.state().effects) page.add_figure("groups");
  if (terms > 0) {
    page.add_figure("coefficients");
    page.head("Tests of the terms");
    page.add([&] { return anova_of_type_2(study); });
  }
  page.head("Whether it holds");
  page.add([&] {
    return spec.firth || !group.empty() ? check(spec, data, options.check, control)
                                        : check_all({spec, study.by_likelihood(), options.check});
  });
  page.add_figure("diagnostics");
  if (traits.support.type != Support::Type::classes) page.add_figure("observed");
  if (traits.support.type == Support::Type::count && traits.has_likelihood)
    page.add_figure("rootogram");
  page.head("How it was made");
  page.out << fmt::format("<p>With linkfit {}:</p>\n<p><code>{}</code></p>\n</html>\n", version(),
                          html_escaped(call_for(spec, options)));
  return std::move(page.out).str();
}

}  // namespace linkfit
