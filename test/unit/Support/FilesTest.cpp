//===- FilesTest.cpp - Bounded input and all-or-nothing output ------------===//

#include "Support/Files.h"

#include <filesystem>
#include <gmock/gmock.h>
#include <unistd.h>

using namespace memplan;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

namespace {
struct Files : testing::Test {
  void SetUp() override {
    llvm::SmallString<128> path;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("memplan", path));
    folder = path.c_str();
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string getPath(const char *name) { return folder / name; }

  std::vector<std::string> list() {
    std::vector<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(folder))
      names.push_back(entry.path().filename());
    return names;
  }

  std::filesystem::path folder;
};
} // namespace

static auto writing(const char *text) {
  return [text](llvm::raw_ostream &os) { os << text; };
}

/// The file's bytes, or the error.
static std::string readText(const std::string &path, int64_t limit = 100) {
  auto buffer = readFile(path, limit);
  return buffer ? (*buffer)->getBuffer().str() : toString(buffer.takeError());
}

TEST_F(Files, ReadsUpToTheLimit) {
  ASSERT_EQ(toString(writeFile(getPath("a"), writing("1234"))), "");
  EXPECT_EQ(readText(getPath("a"), 4), "1234");
  EXPECT_THAT(readText(getPath("a"), 3), HasSubstr("above the limit of 3 B"));
}

TEST_F(Files, RefusesADevice) {
  EXPECT_THAT(readText("/dev/zero"), HasSubstr("it is a device"));
}

TEST_F(Files, StopsReadingAPipeAtTheLimit) {
  // The pipe stays open, so a read that waited for its end would never return.
  std::array<int, 2> ends;
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "1234", 4), 4);
  EXPECT_THAT(readText("/dev/fd/" + std::to_string(ends[0]), 3),
              HasSubstr("above the limit of 3 B"));
  for (int end : ends)
    close(end);
}

TEST_F(Files, AppearTogether) {
  OutputFiles output;
  ASSERT_EQ(toString(output.add(getPath("a"), writing("1"))), "");
  ASSERT_EQ(toString(output.add(getPath("b"), writing("2"))), "");
  EXPECT_FALSE(std::filesystem::exists(getPath("a")));
  ASSERT_EQ(toString(output.commit()), "");
  EXPECT_THAT(list(), UnorderedElementsAre("a", "b"));
  EXPECT_EQ(readText(getPath("b")), "2");
}

TEST_F(Files, AFailureLeavesWhatWasThere) {
  ASSERT_EQ(toString(writeFile(getPath("a"), writing("old"))), "");
  {
    OutputFiles output;
    ASSERT_EQ(toString(output.add(getPath("a"), writing("new"))), "");
    EXPECT_THAT(toString(output.add(getPath("absent/b"), writing("new"))),
                HasSubstr("cannot write"));
  }
  EXPECT_THAT(list(), UnorderedElementsAre("a"));
  EXPECT_EQ(readText(getPath("a")), "old");
}

TEST_F(Files, WritesThroughALink) {
  ASSERT_EQ(toString(writeFile(getPath("a"), writing("old"))), "");
  std::filesystem::create_symlink("a", getPath("link"));
  ASSERT_EQ(toString(writeFile(getPath("link"), writing("new"))), "");
  EXPECT_TRUE(std::filesystem::is_symlink(getPath("link")));
  EXPECT_EQ(readText(getPath("a")), "new");
}

TEST_F(Files, ReportsAFullDevice) {
  if (!std::filesystem::is_character_file("/dev/full"))
    GTEST_SKIP() << "there is no /dev/full";
  EXPECT_THAT(toString(writeFile("/dev/full", writing("1"))),
              HasSubstr("No space left"));
}
