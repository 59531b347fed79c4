#include "linkfit/spill.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include <cmath>
#include <utility>
#include "base/errors.h"
#include "base/rounding.h"
#include "linkfit/cluster.h"
#include "table/read.h"
#include "table/shared_labels.h"

namespace linkfit {
namespace {

double bytes_in(std::string_view size) {
  constexpr double kLeast = 1e6;
  if (size.empty())
    return 0.8 * static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
           static_cast<double>(sysconf(_SC_PAGESIZE));
  double number = 0;
  std::string unit(std::from_chars(size.data(), size.data() + size.size(), number).ptr,
                   size.data() + size.size());
  std::erase(unit, ' ');
  for (char& letter : unit) letter = static_cast<char>(letter | 0x20);
  if (unit.ends_with('b')) unit.pop_back();
  const bool binary = unit.ends_with('i');
  const std::size_t power = unit.size() == (binary ? 2 : 1) ? std::string_view("kmgt").find(unit[0])
                                                            : std::string_view::npos;
  const double bytes =
      power == std::string_view::npos ? 0 : number * std::pow(binary ? 1024 : 1000, power + 1);
  if (!(bytes >= kLeast))
    refuse("--memory cannot be '{}'. Give a size of 1MB or more, such as 500MB or 4GB.", size);
  return bytes;
}

[[noreturn]] void refuse_spilled(std::string_view what) {
  refuse(
      "The data take over half of --memory, and {} needs them in memory. Raise --memory, or use "
      "fewer rows or columns.",
      what);
}

[[noreturn]] void fail_on_disk() {
  throw std::runtime_error(
      fmt::format("The data could not be spilled to a temporary file ({}). Set TMPDIR to a folder "
                  "with room, or raise --memory.",
                  std::generic_category().message(errno)));
}

std::size_t width_of(const Column& column) {
  return with_values(column, [](const auto* values) { return sizeof(*values); });
}

}  // namespace

/// A file that is written at its end, and read through a mapping.
class SpillFile {
 public:
  explicit SpillFile(std::size_t capacity) : capacity_(capacity) {
    const char* folder = std::getenv("TMPDIR");
    std::string path =
        fmt::format("{}/linkfit-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/tmp");
    file_ = mkostemp(path.data(), O_CLOEXEC);
    if (file_ < 0) fail_on_disk();
    unlink(path.c_str());
    void* const memory = mmap(nullptr, capacity, PROT_READ, MAP_SHARED, file_, 0);
    if (memory == MAP_FAILED) {
      seal();
      fail_on_disk();
    }
    memory_ = static_cast<std::uint8_t*>(memory);
  }
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile() {
    munmap(memory_, capacity_);
    seal();
  }

  [[nodiscard]] std::size_t room() const { return capacity_ - size_; }
  /// No more is to be written. The mapping keeps the file.
  void seal() {
    if (file_ >= 0) close(std::exchange(file_, -1));
  }
  const std::uint8_t* append(const void* bytes, std::size_t count) {
    for (std::size_t done = 0; done < count;) {
      const ssize_t more = pwrite(file_, static_cast<const char*>(bytes) + done, count - done,
                                  static_cast<off_t>(size_ + done));
      if (more < 0 && errno != EINTR) fail_on_disk();
      done += std::max<ssize_t>(more, 0);
    }
    return memory_ + std::exchange(size_, size_ + round_up(count, kAlignment));
  }
  void release() const { madvise(memory_, capacity_, MADV_DONTNEED); }

  static constexpr std::size_t kAlignment = 64;

 private:
  std::size_t capacity_;
  std::size_t size_ = 0;
  int file_;
  std::uint8_t* memory_ = nullptr;
};

struct Spill::State {
  double room = 0;
  std::string needs_memory;
  std::mutex mutex{};
  std::shared_ptr<SpillFile> segment{};
  std::vector<SharedLabels> words{};
  std::vector<std::shared_ptr<const Labels>> counted{};
};

Spill::Spill(std::string_view memory, std::string needs_memory)
    : state_(std::make_unique<State>()) {
  state_->room = bytes_in(memory) / 2;
  state_->needs_memory = std::move(needs_memory);
}

Spill::~Spill() = default;

Batch Spill::keep(Batch batch, std::span<const Field> fields) {
  constexpr std::size_t kSegmentBytes = std::size_t{1} << 27;
  constexpr std::size_t kLabelBytes = 48;
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  state.words.resize(std::max(state.words.size(), batch.columns.size()));
  state.counted.resize(state.words.size());
  for (std::size_t j = 0; j < batch.columns.size(); ++j) {
    const Column& column = batch.columns[j];
    const bool fresh =
        column.labels && std::exchange(state.counted[j], column.labels) != column.labels;
    state.room -= static_cast<double>((batch.rows * width_of(column)) +
                                      (fresh ? column.labels->size() * kLabelBytes : 0));
  }
  if (state.room >= 0 || batch.rows == 0) return batch;
  if (!state.needs_memory.empty()) refuse_spilled(state.needs_memory);

  const std::size_t most =
      batch.columns.size() * ((batch.rows * sizeof(double)) + (2 * SpillFile::kAlignment));
  if (!state.segment || state.segment->room() < most) {
    if (state.segment) state.segment->seal();
    state.segment = std::make_shared<SpillFile>(std::max(most, kSegmentBytes));
  }
  std::vector<double> buffer;
  for (std::size_t j = 0; j < batch.columns.size(); ++j) {
    Column& column = batch.columns[j];
    if (column.labels &&
        (fields.empty() || !fields[j].ordered)) {  // a list for each batch would fill the memory
      const std::vector<std::int32_t> codes = state.words[j].read(column, batch.rows);
      column = {.storage = Storage::int32,
                .values = state.segment->append(codes.data(), batch.rows * sizeof(codes[0])),
                .labels = state.words[j].labels};
    } else if (column.stride != 1 || column.entry_rows != nullptr) {
      buffer.resize(batch.rows);
      column = {Storage::float64,
                state.segment->append(read_numbers(column, {0, batch.rows}, buffer.data()),
                                      batch.rows * sizeof(double))};
    } else {
      column.values = state.segment->append(column.values, batch.rows * width_of(column));
      if (column.validity == nullptr) continue;
      column.validity += column.validity_offset / 8;
      column.validity_offset %= 8;
      column.validity =
          state.segment->append(column.validity, (column.validity_offset + batch.rows + 7) / 8);
    }
  }
  batch.owners = {state.segment};
  batch.release = [segment = state.segment] { segment->release(); };
  return batch;
}

void require_in_memory(const Source& data, std::string_view what) {
  if (data.is_spilled()) refuse_spilled(what);
  if (dynamic_cast<const Cluster*>(&data) != nullptr)
    refuse(
        "The rows are on a cluster, and {} needs them in memory. Collect them, or a sample of "
        "them.",
        what);
}

}  // namespace linkfit
