#include "read/columnar.h"

#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>

#include <arrow/util/iterator.h>
#include "base/errors.h"
#include "base/workers.h"
#include "linkfit/arrow_abi.h"
#include "read/columns.h"
#include "read/doubt.h"
#include "read/partitions.h"

namespace linkfit::cli {
namespace {

/// Gives the places of the columns to read, in the table's order, from the names that a file has.
using Choose = std::function<std::vector<std::size_t>(const std::vector<std::string>&)>;

/// Takes the batches of the chosen columns, which are in the file's order.
using Drain = std::function<Table(
    std::shared_ptr<arrow::Schema>,
    const std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>()>&)>;

std::vector<int> chosen_fields(const std::vector<std::string>& names, const Choose& choose) {
  const std::vector<std::size_t> places = choose(names);
  std::vector<int> fields(places.begin(), places.end());
  std::ranges::sort(fields);
  std::erase_if(fields,
                [&](int field) { return field >= std::ssize(names); });  // those of the path
  return fields;
}

/// Parquet numbers the leaves of nested fields, not the fields.
void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
}

Table load_parquet(const Input& input, const Choose& choose, bool use_threads, const Drain& drain) {
  constexpr std::int64_t kBufferBytes = 1 << 20;
  parquet::arrow::FileReaderBuilder builder;
  parquet::ReaderProperties checked;
  checked.set_page_checksum_verification(true);
  checked.enable_buffered_stream();  // a row group may be larger than memory
  checked.set_buffer_size(kBufferBytes);
  input.check(builder.Open(input.open(), checked));
  parquet::ArrowReaderProperties properties(use_threads);
  properties.set_pre_buffer(false);  // it holds the packed bytes too, and helps only over a network
  const std::shared_ptr<parquet::FileMetaData> metadata = builder.raw_reader()->metadata();
  parquet::arrow::SchemaManifest manifest;
  input.check(parquet::arrow::SchemaManifest::Make(
      metadata->schema(), metadata->key_value_metadata(), properties, &manifest));
  std::vector<std::string> names;
  names.reserve(manifest.schema_fields.size());
  for (const auto& field : manifest.schema_fields) names.push_back(field.field->name());
  std::vector<int> leaves;
  for (const int place : chosen_fields(names, choose)) {
    const parquet::arrow::SchemaField& field = manifest.schema_fields[place];
    add_leaves(field, leaves);
    // Text is nearly always stored as codes. A field that is a dictionary already is left alone,
    // since asking for one loses its ordered flag.
    if (arrow::is_string(field.field->type()->id()))
      properties.set_read_dictionary(field.column_index, true);
  }
  const auto reader = input.check(builder.properties(properties)->Build());
  std::vector<int> groups(reader->num_row_groups());
  std::ranges::iota(groups, 0);
  const auto batches = input.check(reader->GetRecordBatchReader(groups, leaves));
  return drain(batches->schema(), [&] { return batches->Next(); });
}

Table load_ipc(const Input& input, const Choose& choose, bool use_threads, const Drain& drain) {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = use_threads;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  const auto load = [&](const auto& open) {
    options.included_fields = chosen_fields(input.check(open())->schema()->field_names(), choose);
    if (options.included_fields.empty()) options.included_fields = {0};  // none would mean all
    return input.check(open());
  };
  if (input.format() == FileFormat::arrow_stream) {
    const auto reader =
        load([&] { return arrow::ipc::RecordBatchStreamReader::Open(input.open(), options); });
    return drain(reader->schema(), [&] { return reader->Next(); });
  }
  const auto reader =
      load([&] { return arrow::ipc::RecordBatchFileReader::Open(input.open(), options); });
  int next = 0;
  return drain(reader->schema(), [&]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
    if (next == reader->num_record_batches()) return nullptr;
    return reader->ReadRecordBatch(next++);
  });
}

Table load(const Input& input, const Choose& choose, int threads, Spill& spill) {
  constexpr std::int64_t kWorthThreads = 1 << 20;
  const bool use_threads = threads != 1 && input.check(input.open()->GetSize()) > kWorthThreads;
  if (use_threads) {
    input.check(arrow::SetCpuThreadPoolCapacity(static_cast<int>(Workers(threads).threads())));
  }
  const auto drain = [&](std::shared_ptr<arrow::Schema> schema, const auto& next) {
    // No exception may pass through the C interface, so a failure ends the stream and waits.
    arrow::Status status;
    const auto checked = [&]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
      try {
        const auto batch = next();
        // The core trusts offsets and codes, and a damaged file has wrong ones.
        status = batch.ok() && *batch ? (*batch)->ValidateFull() : batch.status();
        if (status.ok()) return batch;
      } catch (const parquet::ParquetException& error) {
        status = arrow::Status::IOError(error.what());
      }
      return nullptr;
    };
    ArrowArrayStream stream{};
    input.check(arrow::ExportRecordBatchReader(
        input.check(arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(checked),
                                                               std::move(schema))),
        &stream));
    Table table = from_arrow(&stream, spill);
    input.check(status);
    return table;
  };
  try {
    return (input.format() == FileFormat::parquet ? load_parquet : load_ipc)(input, choose,
                                                                             use_threads, drain);
  } catch (const parquet::ParquetException& error) {
    input.check(arrow::Status::IOError(error.what()));
    throw;
  }
}

/// Of columns loaded in the file's order, those at `places` in the order of `places`.
template <class T>
std::vector<T> reordered(const std::vector<T>& loaded, const std::vector<std::size_t>& places) {
  std::vector<std::size_t> sorted = places;
  std::ranges::sort(sorted);
  std::vector<T> result;
  result.reserve(places.size());
  for (const std::size_t place : places) {
    result.push_back(loaded[std::ranges::lower_bound(sorted, place) - sorted.begin()]);
  }
  return result;
}

}  // namespace

Data read_columnar(const std::vector<Input>& inputs, const PickColumns& pick,
                   const ReadOptions& options) {
  std::vector<std::string> first_names;
  std::vector<std::size_t> first_places;
  std::vector<Field> fields;
  std::vector<Part> parts;
  const Partitions partitions(inputs, options);
  Spill spill(options.memory, options.needs_memory);
  for (const Input& input : inputs) {
    std::vector<std::size_t> places;
    std::vector<std::string> names;
    std::size_t stored = 0;
    const auto choose = [&](const std::vector<std::string>& own) {
      names = partitions.after(own);
      stored = own.size();
      if (parts.empty()) {
        first_names = names;
        first_places = find_columns(names, pick(names), input.name());
      }
      return places = match_columns(first_names, first_places, names, input.name());
    };
    const Table table = load(input, choose, options.threads, spill);
    std::vector<Field> own = table.fields();
    std::vector<Batch> batches = table.batches();
    for (std::size_t place = stored; place < names.size(); ++place) {
      if (std::ranges::contains(places, place))
        partitions.add(names[place], parts.size(), own, batches);
    }
    own = reordered(own, places);
    if (parts.empty()) fields = own;
    for (std::size_t j = 0; j < fields.size(); ++j) {
      if (own[j].kind != fields[j].kind || own[j].ordered != fields[j].ordered) {
        refuse("Column '{}' has one type in {} and another in {}. Save it the same way in both.",
               fields[j].name, inputs.front().name(), input.name());
      }
      if (fields[j].doubt.empty()) fields[j].doubt = own[j].doubt;
    }
    Part& part = parts.emplace_back(Part{input.name(), '.', std::move(batches)});
    for (Batch& batch : part.batches) batch.columns = reordered(batch.columns, places);
  }
  for (std::size_t j = 0; j < fields.size(); ++j) {
    Field& field = fields[j];
    if (field.kind != Kind::text || field.ordered || !field.doubt.empty()) continue;
    if (!wanted_as_text(field.name, options)) field.doubt = find_stored_doubt(field.name, parts, j);
  }
  Table table = join(std::move(fields), std::move(parts));
  if (table.rows() == 0) {
    refuse("{} has columns but no rows of data. Check that it was saved whole.",
           inputs.front().name());
  }
  return {std::move(table), {}};
}

}  // namespace linkfit::cli
