// The contents go to a temporary file beside the target, which is renamed once it is on disk.

#include "output_file.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/errors.h"

namespace linkfit::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_of(const std::string& data) {
  std::vector<fs::path> files = {data == "-" ? "/dev/stdin" : data};
  glob_t matches{};
  if (glob(data.c_str(), 0, nullptr, &matches) == 0) {
    files.insert(files.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  globfree(&matches);
  return files;
}

/// Holds back Ctrl-C and its like until the end of a scope. A mask would not do, since another
/// thread would take the signal.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
      previous_[i] = std::signal(kSignals[i], [](int signal) { arrived = signal; });
    }
  }
  ~DeferredSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
    if (const int signal = arrived.exchange(0)) std::raise(signal);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  static inline std::atomic<int> arrived = 0;
  std::array<void (*)(int), kSignals.size()> previous_{};
};

/// Those of the file that is replaced, or else of any new file.
mode_t permissions_for(const fs::path& target) {
  struct stat existing{};
  if (stat(target.c_str(), &existing) == 0) return existing.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

bool write_all(int file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = ::write(file, contents.data(), contents.size());
    if (written < 0) return false;
    contents.remove_prefix(static_cast<std::size_t>(written));
  }
  return fsync(file) == 0;
}

}  // namespace

OutputFile::OutputFile(std::string path, const std::string& data) : path_(std::move(path)) {
  std::error_code error;
  const bool exists = fs::exists(path_, error);
  if (path_.empty() || path_ == "-" || (exists && !fs::is_regular_file(path_, error))) {
    refuse("'{}' is not the name of a plain file. Give one to write to.", path_);
  }
  for (const fs::path& file : files_of(data)) {
    if (fs::equivalent(file, path_, error)) {
      refuse("Writing '{}' would overwrite the data. Choose another name.", path_);
    }
  }
  target_ = fs::weakly_canonical(fs::absolute(path_), error);
  if (error || access(target_.parent_path().c_str(), W_OK | X_OK) != 0 ||
      (exists && access(target_.c_str(), W_OK) != 0)) {
    refuse("'{}' cannot be written: {}. Choose another place.", path_,
           error ? error.message() : std::strerror(errno));
  }
}

void OutputFile::write(std::string_view contents) const {
  const DeferredSignals deferred;
  std::string temporary = target_.parent_path() / ".linkfit-XXXXXX";
  const int file = mkstemp(temporary.data());
  int cause = file < 0 ? errno : 0;
  if (file >= 0) {
    fchmod(file, permissions_for(target_));  // some file systems have none to set
    if (!write_all(file, contents)) cause = errno;
    if (close(file) != 0 && cause == 0) cause = errno;
    if (cause == 0 && std::rename(temporary.c_str(), target_.c_str()) != 0) cause = errno;
    if (cause != 0) unlink(temporary.c_str());
  }
  if (cause != 0) {
    throw Error(fmt::format(
        "'{}' could not be written, and is as it was: {}. Make room, or choose another place.",
        path_, std::strerror(cause)));
  }
}

}  // namespace linkfit::cli
