#include <arrow/array.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include "read/files.h"
#include "read/workbooks.h"

namespace linkfit::testing {
namespace {

using Columns = std::vector<std::pair<std::string, std::shared_ptr<arrow::Array>>>;
using Sink = std::shared_ptr<arrow::io::OutputStream>;

std::shared_ptr<arrow::Array> array(const std::shared_ptr<arrow::DataType>& type,
                                    const std::string& json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

std::shared_ptr<arrow::Array> dictionary(bool ordered) {
  return arrow::json::DictArrayFromJSONString(
             arrow::dictionary(arrow::int8(), arrow::utf8(), ordered), "[1, null, 0]",
             R"(["low", "high"])")
      .ValueOrDie();
}

std::shared_ptr<arrow::Table> table_of(const Columns& columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, values] : columns) {
    fields.push_back(arrow::field(name, values->type()));
    arrays.push_back(values);
  }
  return arrow::Table::Make(arrow::schema(fields), arrays);
}

std::string written(const std::function<arrow::Status(const Sink&)>& write) {
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  EXPECT_TRUE(write(sink).ok());
  return sink->Finish().ValueOrDie()->ToString();
}

/// Each writer makes batches of two rows.
std::string as_parquet(const Columns& columns) {
  return written([&](const Sink& sink) {
    return parquet::arrow::WriteTable(
        *table_of(columns), arrow::default_memory_pool(), sink, 2,
        parquet::default_writer_properties(),
        parquet::ArrowWriterProperties::Builder().store_schema()->build());
  });
}

std::string as_ipc(const Columns& columns, bool stream = false) {
  return written([&](const Sink& sink) {
    const auto table = table_of(columns);
    const auto writer = *(stream ? arrow::ipc::MakeStreamWriter(sink, table->schema())
                                 : arrow::ipc::MakeFileWriter(sink, table->schema()));
    ARROW_RETURN_NOT_OK(writer->WriteTable(*table, 2));
    return writer->Close();
  });
}

std::string packed(arrow::Compression::type compression, std::string_view text) {
  return written([&](const Sink& sink) {
    const auto codec = *arrow::util::Codec::Create(compression);
    const auto stream = *arrow::io::CompressedOutputStream::Make(codec.get(), sink);
    ARROW_RETURN_NOT_OK(stream->Write(text));
    return stream->Close();
  });
}

using Formats = Files;

TEST_F(Formats, PackedTextIsReadWholeOrNotAtAll) {
  for (const auto compression : {arrow::Compression::GZIP, arrow::Compression::ZSTD}) {
    const std::string bytes = packed(compression, "x\n1\n") + packed(compression, "2\n");
    EXPECT_EQ(outcome(bytes), "x: 1 2");
    EXPECT_THAT(outcome(bytes.substr(0, bytes.size() - 3)), HasSubstr("cut short"));
  }
}

TEST_F(Formats, TypedFilesGiveThePickedColumns) {
  const auto nested = arrow::struct_({{"a", arrow::int8()}, {"b", arrow::int8()}});
  const Columns columns{{"nested", array(nested, "[[1, 2], [3, 4], null]")},
                        {"n", array(arrow::uint8(), "[200, null, 3]")},
                        {"b", array(arrow::boolean(), "[true, false, null]")},
                        {"s", array(arrow::utf8(), R"(["b", null, "a"])")},
                        {"sorted", dictionary(false)},
                        {"ordered", dictionary(true)}};
  for (const std::string& bytes : {as_parquet(columns), as_ipc(columns), as_ipc(columns, true)}) {
    picked = {{"ordered", "sorted", "s", "b", "n"}};
    const Table table = read(bytes).table;
    EXPECT_EQ(contents(table),
              "n: 200 NA 3; b: T F NA; s: 'b' NA 'a'; sorted: 'high' NA 'low'; "
              "ordered: 'high' NA 'low'");
    EXPECT_FALSE(table.fields()[3].ordered);
    EXPECT_TRUE(table.fields()[4].ordered);
    EXPECT_EQ(*table.resident()->front().columns[4].labels, (Labels{"low", "high"}));
    picked = {{"nested"}};
    EXPECT_THAT(read(bytes).table.fields()[0].doubt, HasSubstr("neither numbers nor text"));
    picked.emplace();
    EXPECT_EQ(read(bytes).table.rows(), 3);
    EXPECT_THAT(outcome(bytes, {.na = {"-9"}}), HasSubstr("--na"));
    EXPECT_THAT(outcome(bytes.substr(0, bytes.size() - 20)), HasSubstr("cut short"));
  }
}

TEST_F(Formats, EveryArrowTypeKeepsItsValues) {
  const auto cells = [&](const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
    return outcome(as_ipc({{"x", array(type, json)}}));
  };
  for (const auto& type : {arrow::int8(), arrow::int16(), arrow::int32(), arrow::int64(),
                           arrow::float16(), arrow::float32(), arrow::float64()}) {
    EXPECT_EQ(cells(type, "[-3, null, 100]"), "x: -3 NA 100") << type->ToString();
  }
  EXPECT_EQ(cells(arrow::uint32(), "[4000000000]"), "x: 4000000000");
  for (const auto& type : {arrow::large_utf8(), arrow::utf8_view()}) {
    EXPECT_EQ(cells(type, R"(["twelve bytes", null, "thirteen long"])"),
              "x: 'twelve bytes' NA 'thirteen long'");
  }
  for (const auto& type : {arrow::decimal32(9, 2), arrow::decimal64(9, 2), arrow::decimal128(9, 2),
                           arrow::decimal256(9, 2)}) {
    EXPECT_EQ(cells(type, R"(["-0.07", null, "1234567.89"])"), "x: -0.07 NA 1234567.89");
  }
  EXPECT_EQ(cells(arrow::decimal128(38, 18), R"(["-2500.500000000000000000"])"), "x: -2500.5");
  EXPECT_EQ(cells(arrow::null(), "[null, null]"), "x: NA NA");
  EXPECT_EQ(cells(arrow::date32(), "[10957, null]"), "x: '2000-01-01' NA");
  EXPECT_EQ(cells(arrow::date64(), "[86400000]"), "x: '1970-01-02'");
  EXPECT_EQ(cells(arrow::time32(arrow::TimeUnit::SECOND), "[3661]"), "x: '01:01:01'");
  EXPECT_EQ(cells(arrow::duration(arrow::TimeUnit::MILLI), "[5]"), "x: '5 ms'");
  EXPECT_EQ(cells(arrow::timestamp(arrow::TimeUnit::NANO), R"(["2024-02-29 10:30:00"])"),
            "x: '2024-02-29 10:30:00'");
  const auto numbered = arrow::dictionary(arrow::uint16(), arrow::int64());
  EXPECT_EQ(cells(numbered, "[10, 2, null, 10]"), "x: '10' '2' NA '10'");
}

TEST_F(Formats, DatesAndNumbersStoredAsTextAreDoubted) {
  const Table table = read(as_parquet({{"a", array(arrow::date32(), "[null, 0]")},
                                       {"b", array(arrow::utf8(), R"(["2024-03-05", null])")},
                                       {"c", array(arrow::utf8(), R"(["1.5", "2"])")},
                                       {"d", array(arrow::utf8(), R"(["1", "2"])")}}))
                          .table;
  EXPECT_THAT(table.fields()[0].doubt, HasSubstr("'1970-01-01' in row 2"));
  EXPECT_THAT(table.fields()[1].doubt, HasSubstr("dates or times"));
  EXPECT_THAT(table.fields()[2].doubt, HasSubstr("stored as text"));
  EXPECT_EQ(table.fields()[3].doubt, "");
}

TEST_F(Formats, AGlobMatchesTypedColumnsByName) {
  const auto one = array(arrow::int8(), "[1]");
  const auto half = array(arrow::float64(), "[0.5]");
  write("1.part", as_parquet({{"x", one}, {"y", half}}));
  write("2.part", as_ipc({{"y", one}, {"x", half}}));
  EXPECT_EQ(outcome_at(path("*.part")), "x: 1 0.5; y: 0.5 1");
  write("3.part", as_ipc({{"x", one}, {"y", array(arrow::utf8(), R"(["a"])")}}));
  EXPECT_THAT(outcome_at(path("*.part")), AllOf(HasSubstr("'y'"), HasSubstr("3.part")));
  write("3.part", "x,y\n1,2\n");
  EXPECT_THAT(outcome_at(path("*.part")), HasSubstr("different formats"));
}

using Xlsx = Files;

std::string text_cell(std::string_view text) {
  return fmt::format(R"(<c t="inlineStr"><is><t>{}</t></is></c>)", text);
}

/// The rows of a sheet whose one column, x, has these cells.
std::string column_x(const std::vector<std::string>& cells) {
  std::string rows = "<row>" + text_cell("x") + "</row>";
  for (const std::string& cell : cells) rows += "<row>" + cell + "</row>";
  return rows;
}

TEST_F(Xlsx, ReadsSparseCellsOfEveryType) {
  const std::string bytes = zipped(workbook_parts(
      R"(<row r="1"><c r="B1" t="str"><f>A1</f><v>Title</v></c></row>
         <row r="4"><c r="B4" t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>
         <row r="5"><c r="B5"><v>9.1199999999999992</v></c><c r="D5" t="b"><v>1</v></c></row>
         <row r="6"><c r="B6" t="e"><v>#N/A</v></c><c r="C6" t="s"><v>3</v></c>
                    <c r="D6" t="b"><v>0</v></c><c r="XFD6" s="1"/></row>)",
      R"(<si><t>x</t></si><si><t>g</t><rPh><t>gee</t></rPh></si><si><t>b</t></si>
         <si><r><t>"a",</t></r><r><t> </t></r><r><t>&amp;_x005F_x0041_</t></r></si>)"));
  const std::string expected = ": NA NA; x: 9.12 NA; g: NA '\"a\", &_x0041_'; b: T F";
  EXPECT_EQ(outcome(bytes), expected);
  EXPECT_EQ(outcome(bytes, {.decimal = ",", .skip = 3}), expected);
}

TEST_F(Xlsx, DoubtsErrorsAndFormulasWithoutValues) {
  for (const char* cell : {R"(<c t="e"><v>#DIV/0!</v></c>)", "<c><f>1+1</f><v/></c>"}) {
    const Table table = read(zipped(workbook_parts(column_x({"<c><v>1</v></c>", cell})))).table;
    EXPECT_THAT(table.fields()[0].doubt, AllOf(HasSubstr("spreadsheet error"), HasSubstr("row 2")));
  }
}

TEST_F(Xlsx, KnowsDatesByTheirFormat) {
  Parts parts =
      workbook_parts(column_x({R"(<c s="1"><v>36526</v></c>)", R"(<c s="2"><v>36526.5</v></c>)",
                               R"(<c s="2"><v>0.25</v></c>)", R"(<c s="3"><v>7</v></c>)"}),
                     "", R"(<numFmts><numFmt numFmtId="164" formatCode="[$-409]DD/MM hh:mm"/>
                      <numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;\m"/></numFmts>
             <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>)");
  const Table table = read(zipped(parts)).table;
  EXPECT_EQ(contents(table), "x: '2000-01-01' '2000-01-01 12:00:00' '06:00:00' '7'");
  EXPECT_THAT(table.fields()[0].doubt, HasSubstr("dates or times"));
  parts["xl/workbook.xml"].insert(std::string("<workbook>").size(),
                                  R"(<workbookPr date1904="1"/>)");
  EXPECT_THAT(outcome(zipped(parts)), HasSubstr("x: '2004-01-02'"));
}

TEST_F(Xlsx, ReadsTheFirstVisibleSheetOrTheOneAskedFor) {
  Parts parts = workbook_parts(column_x({"<c><v>1</v></c>"}));
  parts["xl/sheet2.xml"] =
      R"(<x:worksheet><x:sheetData><x:row><x:c t="str"><x:v>y</x:v></x:c></x:row>
      <x:row><x:c><x:v>2</x:v></x:c></x:row></x:sheetData></x:worksheet>)";
  parts["xl/workbook.xml"] = R"(<workbook><sheets><sheet name="Old" state="hidden" r:id="one"/>
      <sheet name="Trial" r:id="two"/></sheets></workbook>)";
  const std::string bytes = zipped(parts);
  EXPECT_EQ(outcome(bytes), "y: 2");
  EXPECT_THAT(read(bytes).notes.at(0).message, HasSubstr("--sheet"));
  EXPECT_EQ(outcome(bytes, {.sheet = "Old"}), "x: 1");
  EXPECT_EQ(outcome(bytes, {.sheet = "1"}), "x: 1");
  EXPECT_THAT(outcome(bytes, {.sheet = "Trail"}), HasSubstr("Did you mean 'Trial'?"));
}

TEST_F(Xlsx, LongSheetsLoseNoRows) {
  std::vector<std::string> expected(20'000);
  std::vector<std::string> cells;
  for (std::size_t row = 0; row < expected.size(); ++row) {
    expected[row] = std::to_string(row);
    cells.push_back("<c><v>" + expected[row] + "</v></c>");
  }
  EXPECT_EQ(cells_of(read(zipped(workbook_parts(column_x(cells)))).table, 0), expected);
}

TEST_F(Xlsx, RefusesWhatWouldUnpackPastTheLimit) {
  // The unpacked size stands 22 bytes before a part's name in the archive's directory.
  std::string bytes = zipped(workbook_parts(column_x({"<c><v>1</v></c>"})));
  bytes.replace(bytes.rfind("xl/sheet1.xml") - 22, 4, "\xff\xff\xff\x7f");
  EXPECT_THAT(outcome(bytes), HasSubstr("limit of 1024 MB"));
  std::vector<std::string> cells(70'000, "<c><v>1</v></c>");
  cells.emplace_back(R"(<c r="XFD70002"><v>1</v></c>)");
  EXPECT_THAT(outcome(zipped(workbook_parts(column_x(cells)))), HasSubstr("limit of 1024 MB"));
}

TEST_F(Xlsx, RefusesDamage) {
  const std::string good = zipped(workbook_parts(column_x({"<c><v>123</v></c>"})));
  std::string flipped = good;
  flipped[good.find("123")] = '4';
  for (const std::string& bytes :
       {good.substr(0, good.size() / 2), flipped, zipped({{"data.csv", "x\n1\n"}}),
        zipped(workbook_parts(column_x({R"(<c t="s"><v>0</v></c>)"}))),
        zipped(workbook_parts(column_x({"<c><v>1</c>"}))),
        zipped(workbook_parts(column_x({R"(<c r="B2"><v>1</v></c><c r="A2"><v>1</v></c>)"})))}) {
    EXPECT_THAT(outcome(bytes), HasSubstr("cannot be read as an xlsx workbook"));
  }
  EXPECT_THAT(outcome(zipped(workbook_parts(""))), HasSubstr("is empty"));
  EXPECT_THAT(outcome("\xd0\xcf\x11\xe0\xa1\xb1"), HasSubstr("Save it as plain xlsx"));
}

}  // namespace
}  // namespace linkfit::testing
