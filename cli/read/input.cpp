#include "read/input.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/io/transform.h>
#include <arrow/util/compression.h>
#include <glob.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <span>
#include <system_error>

#include <algorithm>
#include "base/errors.h"

namespace linkfit::cli {
namespace {

[[noreturn]] void refuse_with_errno(const std::string& name) {
  refuse("Cannot read {}: {}. Check the path and its permissions.", name,
         std::generic_category().message(errno));
}

[[noreturn]] void refuse_folder(const std::string& path) {
  refuse(
      "'{}' is a folder, and not one of Parquet files alone. Name a file in it, or several with a "
      "glob such as '{}'.",
      path, (std::filesystem::path(path) / "*.csv").string());
}

std::string drain(std::FILE* file, const std::string& name) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file) != 0) refuse_with_errno(name);
  }
  return bytes;
}

FileFormat format_of(std::string_view start, const std::string& name) {
  using enum FileFormat;
  if (start.starts_with("\x1f\x8b")) return gzip;
  if (start.starts_with("\x28\xb5\x2f\xfd")) return zstd;
  if (start.starts_with("PK\x03\x04")) return xlsx;
  if (start.starts_with("PAR1\x15")) return parquet;  // PAR1 alone could be a column's name
  if (start.starts_with(std::string_view("ARROW1\0", 7))) return arrow_file;
  if (start.starts_with("\xff\xff\xff\xff")) return arrow_stream;
  if (start.starts_with("\xd0\xcf\x11\xe0")) {
    refuse("{} is an old or password-protected Excel file. Save it as plain xlsx or CSV.", name);
  }
  return text;
}

/// Converts a stream's chunks to UTF-8. An empty chunk is the end.
class ToUtf8 {
 public:
  ToUtf8(std::string encoding, std::string name)
      : encoding_(std::move(encoding)), name_(std::move(name)) {
    iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      refuse("--encoding '{}' is not known. Give a name such as windows-1252, latin1 or utf-16.",
             encoding_);
    }
    converter_ = std::shared_ptr<void>(converter, iconv_close);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> operator()(
      const std::shared_ptr<arrow::Buffer>& chunk) {
    pending_ += std::string_view(*chunk);
    std::string text(4 * (pending_.size() + 4), '\0');
    char* in = pending_.data();
    char* out = text.data();
    std::size_t in_left = pending_.size();
    std::size_t out_left = text.size();
    const bool stopped =
        iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
    if (stopped && (errno == EILSEQ || chunk->size() == 0)) {
      refuse("{} is not {} text. Give --encoding the name of the encoding that it was saved in.",
             name_, encoding_);
    }
    pending_.erase(0, pending_.size() - in_left);
    text.resize(text.size() - out_left);
    return arrow::Buffer::FromString(std::move(text));
  }

 private:
  std::string encoding_;
  std::string name_;
  std::shared_ptr<void> converter_;
  std::string pending_;  ///< a character that the last chunk cut short
};

}  // namespace

Input::Input(std::string name, std::string path, std::shared_ptr<arrow::Buffer> bytes)
    : name_(std::move(name)), path_(std::move(path)), bytes_(std::move(bytes)) {
  std::array<char, 8> start{};
  const std::int64_t size = check(open()->Read(start.size(), start.data()));
  format_ = format_of({start.data(), static_cast<std::size_t>(size)}, name_);
}

Input Input::of_bytes(std::string name, std::string bytes) {
  return {std::move(name), "", arrow::Buffer::FromString(std::move(bytes))};
}

Input Input::of_path(const std::string& path) {
  const std::string name = fmt::format("'{}'", path);
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse_with_errno(name);
  if (std::filesystem::is_directory(path)) refuse_folder(path);
  if (std::filesystem::is_regular_file(path)) return {name, path, nullptr};
  return of_bytes(name, drain(file.get(), name));
}

/// Writers keep their notes in files whose names start with a dot or an underscore.
std::vector<Input> Input::in_folder(const std::string& path) {
  namespace fs = std::filesystem;
  std::vector<Input> inputs;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || (name.starts_with('_') && !name.contains('='))) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      if (!entry->is_regular_file() ||
          inputs.emplace_back(of_path(entry->path())).format() != FileFormat::parquet)
        refuse_folder(path);
      inputs.back().folders_ = entry->path().parent_path().lexically_relative(path);
    }
  }
  if (error) refuse("Cannot read all of '{}': {}. Check its permissions.", path, error.message());
  if (inputs.empty()) refuse_folder(path);
  std::ranges::sort(inputs, {}, &Input::path_);
  return inputs;
}

std::vector<Input> Input::find(const std::string& path) {
  if (path == "-") return {of_bytes("standard input", drain(stdin, "standard input"))};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return in_folder(path);
  if (path.find_first_of("*?[") == std::string::npos || std::filesystem::exists(path, ignored)) {
    return {of_path(path)};
  }
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  if (glob(path.c_str(), 0, nullptr, &matches) != 0) {
    refuse("No file matches '{}'. Check the folder and the pattern.", path);
  }
  std::vector<Input> inputs;
  for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) {
    inputs.push_back(of_path(match));
  }
  return inputs;
}

std::shared_ptr<arrow::io::RandomAccessFile> Input::open() const {
  if (bytes_) return std::make_shared<arrow::io::BufferReader>(bytes_);
  return check(arrow::io::ReadableFile::Open(path_));
}

std::shared_ptr<arrow::io::InputStream> Input::open_text(const std::string& encoding) const {
  std::shared_ptr<arrow::io::InputStream> stream = open();
  if (format_ == FileFormat::gzip || format_ == FileFormat::zstd) {
    const std::shared_ptr<arrow::util::Codec> codec = check(arrow::util::Codec::Create(
        format_ == FileFormat::gzip ? arrow::Compression::GZIP : arrow::Compression::ZSTD));
    const auto unpacked = check(arrow::io::CompressedInputStream::Make(codec.get(), stream));
    stream = {unpacked.get(), [unpacked, codec](auto*) {}};  // the codec must outlive the stream
  }
  if (encoding.empty()) return stream;
  return std::make_shared<arrow::io::TransformInputStream>(stream, ToUtf8(encoding, name_));
}

void Input::check(const arrow::Status& status) const {
  if (status.ok()) return;
  if (status.IsOutOfMemory()) {
    refuse("{} needs more memory than there is, or is damaged. Use fewer rows or columns.", name_);
  }
  const std::string& reason = status.message();
  refuse("Cannot read {} ({}). If it is damaged or cut short, save or copy it again.", name_,
         reason.substr(0, reason.find('\n')));
}

}  // namespace linkfit::cli
