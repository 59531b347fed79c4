#pragma once

// The container of an xlsx file: XML parts in a zip archive.

#include <cstddef>
#include <functional>
#include <memory>
#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "read/input.h"

struct zip;

namespace linkfit::cli {

/// The limit on a sheet or its shared strings when unpacked, and on the text made of them.
constexpr std::size_t kMostSheetBytes = std::size_t{1} << 30;

/// The name of an element or attribute without its namespace prefix, which writers choose freely.
std::string_view local_name(const char* name);
pugi::xml_node child(pugi::xml_node parent, std::string_view name);

class Workbook {
 public:
  explicit Workbook(const Input& input);

  [[nodiscard]] bool has(const std::string& part) const;
  /// A small part, whole.
  [[nodiscard]] pugi::xml_document document(const std::string& part) const;
  /// Shows each `item` of a large part's `list`. They are parsed a run at a time, since a tree of
  /// them all would take several times the memory of the text.
  void for_each_item(const std::string& part, std::string_view list, std::string_view item,
                     const std::function<void(pugi::xml_node)>& visit) const;

  [[noreturn]] void refuse_damaged(std::string_view reason) const;
  [[noreturn]] void refuse_size(std::string_view what, std::size_t limit) const;

 private:
  [[nodiscard]] std::string unpack(const std::string& part, std::size_t limit) const;
  void parse(std::string_view xml, const std::string& part, pugi::xml_document& document) const;

  std::string name_;
  std::shared_ptr<arrow::Buffer> bytes_;
  std::shared_ptr<zip> archive_;
};

}  // namespace linkfit::cli
