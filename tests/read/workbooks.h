#pragma once

// Writes xlsx files from their XML.

#include <zip.h>

#include <map>
#include <string>
#include <string_view>

namespace linkfit::testing {

using Parts = std::map<std::string, std::string>;

inline std::string zipped(const Parts& parts) {
  zip_source_t* bytes = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(bytes);
  zip_t* archive = zip_open_from_source(bytes, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, xml] : parts) {
    zip_source_t* part = zip_source_buffer(archive, xml.data(), xml.size(), 0);
    zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), part, 0), ZIP_CM_STORE,
                             0);
  }
  zip_close(archive);
  zip_stat_t stat;
  zip_source_stat(bytes, &stat);
  std::string result(stat.size, '\0');
  zip_source_open(bytes);
  zip_source_read(bytes, result.data(), result.size());
  zip_source_close(bytes);
  zip_source_free(bytes);
  return result;
}

inline std::string sheet_xml(std::string_view rows) {
  return "<worksheet><sheetData>" + std::string(rows) + "</sheetData></worksheet>";
}

/// A workbook of one sheet, "Data". Its relations also name a second, sheet2.xml.
inline Parts workbook_parts(std::string_view rows, std::string_view strings = "",
                            std::string_view styles = "") {
  return {{"_rels/.rels", R"(<Relationships>
              <Relationship Id="a" Type="t/officeDocument" Target="xl/workbook.xml"/>
            </Relationships>)"},
          {"xl/_rels/workbook.xml.rels", R"(<Relationships>
              <Relationship Id="one" Type="t/worksheet" Target="sheet1.xml"/>
              <Relationship Id="two" Type="t/worksheet" Target="/xl/sheet2.xml"/>
              <Relationship Id="s" Type="t/sharedStrings" Target="strings.xml"/>
              <Relationship Id="f" Type="t/styles" Target="styles.xml"/>
            </Relationships>)"},
          {"xl/workbook.xml",
           R"(<workbook><sheets><sheet name="Data" r:id="one"/></sheets></workbook>)"},
          {"xl/sheet1.xml", sheet_xml(rows)},
          {"xl/strings.xml", "<sst>" + std::string(strings) + "</sst>"},
          {"xl/styles.xml", "<styleSheet>" + std::string(styles) + "</styleSheet>"}};
}

}  // namespace linkfit::testing
