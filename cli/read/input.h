#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace arrow {
class Buffer;
}

namespace linkfit::cli {

enum class FileFormat : std::uint8_t { text, gzip, zstd, xlsx, parquet, arrow_file, arrow_stream };

/// Bytes that can be read from their start any number of times.
class Input {
 public:
  /// The file at `path`, the files that it matches as a glob or holds as a folder, or standard
  /// input for "-". What cannot be read twice, such as a pipe, is held in memory.
  static std::vector<Input> find(const std::string& path);
  static Input of_bytes(std::string name, std::string bytes);

  /// For messages: a path in quotes, or "standard input".
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The folders between it and the one that was named.
  [[nodiscard]] const std::string& folders() const { return folders_; }
  /// Told from the first bytes, never from the name.
  [[nodiscard]] FileFormat format() const { return format_; }

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open() const;
  /// Unpacked, and converted to UTF-8 if an encoding is named.
  [[nodiscard]] std::shared_ptr<arrow::io::InputStream> open_text(
      const std::string& encoding) const;

  /// Refuses the input if Arrow failed on it.
  void check(const arrow::Status& status) const;
  template <class T>
  [[nodiscard]] T check(arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

 private:
  Input(std::string name, std::string path, std::shared_ptr<arrow::Buffer> bytes);
  static Input of_path(const std::string& path);
  static std::vector<Input> in_folder(const std::string& path);

  std::string name_;
  std::string path_;
  std::string folders_;
  std::shared_ptr<arrow::Buffer> bytes_;
  FileFormat format_ = FileFormat::text;
};

}  // namespace linkfit::cli
