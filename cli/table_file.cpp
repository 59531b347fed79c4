#include "table_file.h"

#include <arrow/array/array_primitive.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include <sstream>

#include "base/errors.h"

namespace linkfit::cli {

TableFormat table_format(const std::string& path) {
  if (path.ends_with(".csv")) return TableFormat::csv;
  if (path.ends_with(".parquet")) return TableFormat::parquet;
  refuse("The ending of '{}' names no format. Use .csv or .parquet.", path);
}

std::string table_file(const Result& result, TableFormat format) {
  if (format == TableFormat::csv) {
    std::ostringstream out;
    write(out, result, Format::csv);
    return std::move(out).str();
  }
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const ResultColumn& column : result.tables[0].columns) {
    const std::vector<double>& values = std::get<0>(column.cells);
    fields.push_back(arrow::field(column.key, arrow::float64()));
    arrays.push_back(
        std::make_shared<arrow::DoubleArray>(std::ssize(values), arrow::Buffer::Wrap(values)));
  }
  PARQUET_ASSIGN_OR_THROW(const auto out, arrow::io::BufferOutputStream::Create());
  PARQUET_THROW_NOT_OK(parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), arrays), arrow::default_memory_pool(), out,
      parquet::DEFAULT_MAX_ROW_GROUP_LENGTH,
      parquet::WriterProperties::Builder().disable_dictionary()->build()));
  PARQUET_ASSIGN_OR_THROW(const auto bytes, out->Finish());
  return bytes->ToString();
}

}  // namespace linkfit::cli
