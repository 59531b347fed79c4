#include "read/workbook.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <zip.h>

#include <algorithm>

#include "base/errors.h"
#include "read/cells.h"

namespace linkfit::cli {
namespace {

/// The limit on XML that becomes one tree.
constexpr std::size_t kMostTreeBytes = std::size_t{64} << 20;

}  // namespace

std::string_view local_name(const char* name) {
  const std::string_view full(name);
  return full.substr(full.find(':') + 1);
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node node) { return local_name(node.name()) == name; });
}

Workbook::Workbook(const Input& input) : name_(input.name()) {
  const std::shared_ptr<arrow::io::RandomAccessFile> file = input.open();
  const std::int64_t size = input.check(file->GetSize());
  if (static_cast<std::size_t>(size) > kMostSheetBytes) refuse_size("the file", kMostSheetBytes);
  bytes_ = input.check(file->Read(size));
  zip_source_t* source = zip_source_buffer_create(bytes_->data(), bytes_->size(), 0, nullptr);
  zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    zip_source_free(source);
    refuse_damaged("it is not a whole zip archive");
  }
  archive_ = std::shared_ptr<zip>(archive, zip_discard);
}

bool Workbook::has(const std::string& part) const {
  return zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
}

std::string Workbook::unpack(const std::string& part, std::size_t limit) const {
  zip_stat_t stated;
  if (zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &stated) != 0) {
    refuse_damaged(fmt::format("it has no part {}", part));
  }
  if (stated.size > limit) refuse_size(fmt::format("its part {}", part), limit);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive_.get(), stated.index, 0), zip_fclose);
  if (!file) refuse_damaged(zip_strerror(archive_.get()));
  // The stated size may be false either way, so memory follows what arrives, and stops at that
  // size. Reading to the end is what checks the checksum.
  constexpr std::size_t kStep = std::size_t{64} << 10;
  std::string xml;
  for (zip_int64_t got = 1; got > 0 && xml.size() <= stated.size;) {
    const std::size_t held = xml.size();
    xml.resize(held + kStep);
    got = zip_fread(file.get(), xml.data() + held, kStep);
    if (got < 0) refuse_damaged(zip_file_strerror(file.get()));
    xml.resize(held + got);
  }
  if (xml.size() != stated.size) refuse_damaged(fmt::format("{} is not of its stated size", part));
  return xml;
}

void Workbook::parse(std::string_view xml, const std::string& part,
                     pugi::xml_document& document) const {
  if (xml.size() > kMostTreeBytes)
    refuse_size(fmt::format("an element of {}", part), kMostTreeBytes);
  constexpr unsigned kOptions =
      pugi::parse_default | pugi::parse_fragment | pugi::parse_ws_pcdata_single;
  const pugi::xml_parse_result result = document.load_buffer(xml.data(), xml.size(), kOptions);
  if (!result) refuse_damaged(fmt::format("{} is not valid XML", part));
}

pugi::xml_document Workbook::document(const std::string& part) const {
  pugi::xml_document document;
  parse(unpack(part, kMostTreeBytes), part, document);
  return document;
}

void Workbook::for_each_item(const std::string& part, std::string_view list, std::string_view item,
                             const std::function<void(pugi::xml_node)>& visit) const {
  constexpr std::size_t kRunBytes = std::size_t{256} << 10;
  const std::string whole = unpack(part, kMostSheetBytes);
  const std::string_view xml = whole;
  // The list's closing tag gives the prefix. An empty list has none.
  const std::size_t name = xml.rfind(fmt::format("{}>", list));
  const std::size_t end = name == kNowhere ? kNowhere : xml.rfind('<', name);
  if (end == kNowhere) return;
  if (xml[end + 1] != '/') refuse_damaged(fmt::format("{} is cut short", part));
  const std::string_view prefix = xml.substr(end + 2, name - end - 2);
  const std::size_t start = xml.find('>', xml.find(fmt::format("<{}{}", prefix, list)));
  if (start >= end) refuse_damaged(fmt::format("{} is not valid XML", part));

  const std::string closing = fmt::format("</{}{}>", prefix, item);
  pugi::xml_document run;
  for (std::string_view rest = xml.substr(start + 1, end - start - 1); !rest.empty();) {
    const std::size_t cut = rest.find(closing, kRunBytes);
    const std::size_t size = cut == kNowhere ? rest.size() : cut + closing.size();
    parse(rest.substr(0, size), part, run);
    for (const pugi::xml_node node : run.children()) {
      if (local_name(node.name()) == item) visit(node);
    }
    rest.remove_prefix(size);
  }
}

void Workbook::refuse_damaged(std::string_view reason) const {
  refuse(
      "{} cannot be read as an xlsx workbook: {}. Save it again as xlsx or CSV, or unpack it if "
      "it is a zipped file.",
      name_, reason);
}

void Workbook::refuse_size(std::string_view what, std::size_t limit) const {
  refuse(
      "{} is too large: unpacked, {} is over the limit of {} MB. Save the table as CSV or Parquet.",
      name_, what, limit >> 20);
}

}  // namespace linkfit::cli
