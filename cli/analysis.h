#pragma once

// A command that asks one question of a model and its data.

#include "arguments.h"

namespace linkfit::cli {

inline std::vector<std::string> if_named(const std::string& column) {
  return column.empty() ? std::vector<std::string>() : std::vector{column};
}

template <class Options>
class Analysis : public Command {
 public:
  using Function = Result (*)(const Spec&, const Source&, const Options&, const Control&);
  explicit Analysis(Function function) : function_(function) {}

  Result run(const Common& common) override {
    if constexpr (requires { options.level; }) options.level = common.level;
    if constexpr (requires { options.voice; }) options.voice.data = arguments.data_path();
    std::vector<std::string> shown;
    if constexpr (requires { options.keep; }) shown = options.keep;
    const Spec spec = arguments.spec();
    if constexpr (requires { options.group; }) shown = if_named(options.group);
    const Data data = arguments.read({spec}, common.control, shown);
    return with_notes(function_(spec, data.table, options, common.control), data.notes);
  }

 protected:
  ModelArguments arguments;
  Options options;

 private:
  Function function_;
};

inline Option group_option(std::string& group) {
  return {"--group", "COL", "Check for dependence within the groups of a column", &group};
}

inline Option seed_option(std::uint64_t& seed) {
  return {"--seed", "S", "The same seed gives the same result (default: 1)", &seed};
}

}  // namespace linkfit::cli
