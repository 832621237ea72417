//===- Progress.cpp - One line that says what is going on -----------------===//

#include "Progress.h"

#include "llvm/Support/Process.h"

#include <cstdio>

using namespace memplan::tool;
using namespace std::chrono_literals;

static bool canRedraw() { return llvm::sys::Process::StandardErrHasColors(); }

Progress::Progress(llvm::StringRef text) {
  setActivity(text);
  if (canRedraw())
    painter = std::thread([this] { redrawUntilDone(); });
}

Progress::~Progress() {
  if (!painter.joinable())
    return;
  {
    std::scoped_lock lock(mutex);
    done = true;
  }
  finished.notify_one();
  painter.join();
  eraseLine();
}

void Progress::setActivity(llvm::StringRef text) {
  std::scoped_lock lock(mutex);
  activity = text;
}

void Progress::eraseLine() {
  if (canRedraw())
    std::fputs("\r\033[K", stderr);
}

void Progress::redrawUntilDone() {
  auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex);
  for (std::chrono::milliseconds pause = 1s;
       !finished.wait_for(lock, pause, [&] { return done; }); pause = 200ms) {
    std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start;
    // A line that wrapped could not be redrawn.
    std::fprintf(stderr, "\r%5.1f s  %.68s\033[K\r", elapsed.count(),
                 activity.c_str());
  }
}
