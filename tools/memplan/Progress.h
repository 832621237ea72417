//===- Progress.h - One line that says what is going on ---------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_PROGRESS_H
#define MEMPLAN_TOOLS_PROGRESS_H

#include "llvm/ADT/StringRef.h"

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace memplan::tool {

/// While it exists, shows an activity and the time so far on standard error.
/// It shows nothing in its first second, or where that is not a terminal.
class Progress {
public:
  explicit Progress(llvm::StringRef text);
  ~Progress();

  static void setActivity(llvm::StringRef text);

  /// Makes room for a message.
  static void eraseLine();

private:
  void redrawUntilDone();

  /// There is one line, however many of these exist.
  static inline std::mutex mutex;
  static inline std::string activity;
  std::condition_variable finished;
  bool done = false;
  std::thread painter;
};

/// Shows progress for as long as `work` takes, and returns its result.
template <typename Work>
auto withProgress(llvm::StringRef activity, Work work) {
  Progress progress(activity);
  return work();
}

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_PROGRESS_H
