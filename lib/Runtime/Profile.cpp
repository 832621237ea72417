//===- Profile.cpp - Times and bandwidths of a stream's work --------------===//

#include "Runtime/Profile.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Result<cu::Event> Profile::stamp(cu::Stream stream) {
  if (eventsInUse == events.size()) {
    Owned<cu::Event, calls::eventDestroy> event;
    MEMPLAN_TRY(event.create(device, calls::eventCreate, 0U));
    events.push_back(std::move(event));
  }
  MEMPLAN_TRY(
      device.call(calls::eventRecord, events[eventsInUse].get(), stream));
  return events[eventsInUse++].get();
}

Result<double> Profile::getMicroseconds(cu::Event from, cu::Event to) const {
  float milliseconds = 0;
  MEMPLAN_TRY(device.call(calls::eventElapsedTime, &milliseconds, from, to));
  return milliseconds * 1e3;
}

Status Profile::collect() {
  for (; spansCollected < spans.size(); ++spansCollected) {
    Span &span = spans[spansCollected];
    MEMPLAN_TRY(assign(span.start,
                       getMicroseconds(events.front().get(), span.startEvent)));
    MEMPLAN_TRY(
        assign(span.duration, getMicroseconds(span.startEvent, span.endEvent)));
  }
  eventsInUse = std::min<size_t>(eventsInUse, 1);
  return {};
}

static const char *getActivityName(Activity activity) {
  constexpr const char *kNames[] = {"kernel", "transfer", "fill", "host"};
  return kNames[static_cast<size_t>(activity)];
}

/// With three decimals, and a point whatever the application's locale.
static std::string formatDecimal(double value) {
  int64_t thousandths = std::llround(std::max(value, 0.0) * 1000);
  return concat(thousandths / 1000, ".",
                concat(1000 + thousandths % 1000).substr(1));
}

static std::string formatRow(const char *kind, const std::string &calls,
                             const std::string &time, const std::string &bytes,
                             const std::string &rate, std::string_view name) {
  char row[160];
  std::snprintf(row, sizeof row, "%-8s %7s %14s %14s %10s  ", kind,
                calls.c_str(), time.c_str(), bytes.c_str(), rate.c_str());
  return concat(row, name, "\n");
}

static std::string quoteJson(std::string_view text) {
  std::string quoted = "\"";
  for (unsigned char letter : text) {
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\u%04x", letter);
    if (letter < ' ' || letter > '~' || letter == '"' || letter == '\\')
      quoted += escape;
    else
      quoted += static_cast<char>(letter);
  }
  return quoted + "\"";
}

std::string Profile::describeClock() const {
  if (device.getSimulator())
    return "simulated times, which say nothing about a GPU's speed";
  return "times measured on " + device.getProperties().name;
}

std::string Profile::renderTable() const {
  struct Row {
    Activity activity;
    std::string_view name;
    int64_t count = 0;
    int64_t bytes = 0;
    double duration = 0;
  };
  std::vector<Row> rows;
  std::map<std::string_view, size_t> rowByName;
  int64_t copied = 0;
  for (const Span &span : spans) {
    auto [entry, isNew] = rowByName.emplace(span.name, rows.size());
    if (isNew)
      rows.push_back({span.activity, span.name});
    Row &row = rows[entry->second];
    ++row.count;
    row.bytes += span.bytes;
    row.duration += span.duration;
    if (span.activity == Activity::Transfer)
      copied += span.bytes;
  }
  std::ranges::sort(rows, std::greater(), &Row::duration);

  std::string table =
      concat("profile: ", describeClock(), "\n",
             formatRow("kind", "calls", "time (us)", "bytes", "GB/s", "name"));
  for (const Row &row : rows) {
    bool hasRate = row.bytes > 0 && row.duration > 0;
    table +=
        formatRow(getActivityName(row.activity), concat(row.count),
                  formatDecimal(row.duration), concat(row.bytes),
                  hasRate ? formatDecimal(row.bytes / row.duration / 1e3) : "-",
                  row.name);
  }
  return concat(table, "bytes copied: ", copied, "\n");
}

std::string Profile::renderTrace() const {
  std::string trace = concat(
      R"({"traceEvents": [{"name": "process_name", "ph": "M", "pid": 0, )",
      R"("args": {"name": )", quoteJson(describeClock()), "}}");
  for (const Span &span : spans)
    trace += concat(",\n", R"({"name": )", quoteJson(span.name), R"(, "cat": )",
                    quoteJson(getActivityName(span.activity)),
                    R"(, "ph": "X", "pid": 0, "tid": 0, "ts": )",
                    formatDecimal(span.start), R"(, "dur": )",
                    formatDecimal(span.duration), R"(, "args": {"bytes": )",
                    span.bytes, "}}");
  return trace + "]}\n";
}
