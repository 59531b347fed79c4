// Runs a command, prints its result, and turns a failure into one message and an exit status.

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <iostream>
#include <new>

#include "advice/call.h"
#include "command.h"
#include "linkfit/error.h"
#include "linkfit/named.h"
#include "terminal.h"

namespace linkfit::cli {
namespace {

enum Status : std::uint8_t { kResult = 0, kMachineFailed = 1, kWrongInput = 2, kNoFit = 3 };

Status fail(Status status, std::string_view message, std::string_view more = {}) {
  std::cerr << "linkfit: " << message << more << '\n';
  return status;
}

void run(int argc, const char* const* argv) {
  const std::array commands = {
      fit_command(),       suggest_command(), check_command(),   explain_command(),
      plot_command(),      report_command(),  predict_command(), simulate_command(),
      anova_command(),     drop1_command(),   confint_command(), effects_command(),
      residuals_command(), compare_command(), select_command(),  permute_command(),
      boxcox_command(),    surface_command(), sample_command(),  path_command(),
      validate_command(),  export_command()};
  Common common;
  Command* command = parse(argc, argv, commands, common);
  if (command == nullptr) return;
  common.call = "linkfit";
  for (const char* word : std::span(argv + 1, argv + argc)) common.call += ' ' + for_shell(word);
  const Format format = format_named(common.format);
  const Result result = [&] {
    const Terminal terminal(common.control);
    return command->run(common);
  }();
  write(std::cout, result, format);
  std::cout.flush();
  if (format == Format::csv) write(std::cerr, {.notes = result.notes});
}

Status run_and_report(int argc, const char* const* argv) {
  try {
    std::cout.exceptions(std::ios::badbit);
    run(argc, argv);
    std::cout.flush();
    return kResult;
  } catch (const InputError& error) {
    return fail(kWrongInput, error.what());
  } catch (const FitError& error) {
    return fail(kNoFit, error.what());
  } catch (const std::bad_alloc&) {
    return fail(
        kMachineFailed,
        "There is not enough memory. Use fewer rows, terms or levels, or a larger machine.");
  } catch (const std::exception& error) {
    const int cause = errno;
    if (!std::cout.bad()) return fail(kMachineFailed, error.what());
    std::cout.exceptions(std::ios::goodbit);
    if (cause == EPIPE) return kMachineFailed;  // a reader such as `head` has seen enough
    return fail(kMachineFailed, "The output could not be written: ", std::strerror(cause));
  }
}

}  // namespace
}  // namespace linkfit::cli

int main(int argc, char** argv) {
  // A write that fails is then an error to handle, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return linkfit::cli::run_and_report(argc, argv);
}
