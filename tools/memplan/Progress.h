//===- Progress.h - One line that says what is going on ---------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_PROGRESS_H
#define MEMPLAN_TOOLS_PROGRESS_H

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace memplan::tool {

/// While it exists, shows an activity and the time so far on standard error.
/// It shows nothing in its first second, or where that is not a terminal.
class Progress {
public:
  explicit Progress(std::string activity);
  ~Progress();

  void setActivity(std::string text);

  /// Makes room for a message.
  static void eraseLine();

private:
  void redrawUntilDone();

  std::mutex mutex;
  std::condition_variable finished;
  std::string activity;
  bool done = false;
  std::thread painter;
};

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_PROGRESS_H
