//===- CSVTest.cpp - Reading and writing problems -------------------------===//

#include "memplan/Solver/CSV.h"
#include "RandomProblems.h"

#include <gmock/gmock.h>

#include <algorithm>

using namespace memplan;
using namespace memplan::solver;
using testing::ElementsAre;
using testing::StartsWith;

static std::string readError(const std::string &text) {
  std::variant<Problem, CSVError> result = readCSV(text);
  auto *error = std::get_if<CSVError>(&result);
  if (!error)
    return "";
  std::string kind(error->kind ? getName(*error->kind) : "");
  return std::to_string(error->line) + ":" + std::to_string(error->column) +
         " [" + kind + "] " + error->message;
}

static Problem readProblem(const std::string &text) {
  EXPECT_EQ(readError(text), "");
  std::variant<Problem, CSVError> result = readCSV(text);
  return result.index() == 0 ? std::get<Problem>(result) : Problem();
}

TEST(CSV, ReadsEveryFormOfTheSameFile) {
  Problem clean{{{"a", 0, 3, 1024}, {"b c", -2, 9, 8}}};
  for (const char *text : {
           "id,lower,upper,size\na,0,3,1024\nb c,-2,9,8\n",
           "\xEF\xBB\xBFid,lower,upper,size\r\na,0,3,1024\r\nb c,-2,9,8",
           "id;lower;upper;size\ra;0;3;1024\rb c;-2;9;8\r",
           "id\tlower\tupper\tsize\na\t0\t3\t1024\n\t\t\t\nb c\t-2\t9\t8\n",
           " \"Size\" , ID,Upper,LOWER\n\n 1024 ,\"a\",3,0\n,,,\n8,b c ,9,-2\n",
           "A \"b\n\"c, id\n\nid,lower,upper,size,\na,0,3,1KiB,\nb c,-2,9,8.0",
           "Buffer ID,start,end,size\na,0,2,0x400\nb c,-2,8,8\n",
           "buffer,begin,upper,size,hint,offset\na,0,3,1024,-1,\nb c,-2,9,8\n",
       })
    EXPECT_EQ(readProblem(text), clean) << text;
}

TEST(CSV, ReadsTheOptionalColumns) {
  Problem problem = readProblem(
      "id,lower,upper,size,alignment,offset,hint,gaps,end_limit,conflicts\n"
      "a,0,9,8,4,12,16,5-7@2:6 1-3,64,x y y\n"
      "b,0,1,1,,,,,,x\n"
      "c,0,1,1,,,,,,y x\n");
  EXPECT_EQ(problem.buffers.at(0),
            (Buffer{"a", 0, 9, 8, 4, 12, 16, 64, {{1, 3}, {5, 7, 2, 6}}}));
  EXPECT_EQ(problem.conflicts,
            (decltype(problem.conflicts){{0, 1}, {0, 2}, {0, 2}, {1, 2}}));
}

TEST(CSV, MakesGapsInclusiveWithTheEndColumn) {
  Problem problem = readProblem("id,start,end,size,gaps\na,0,8,1,2-3\n");
  EXPECT_THAT(problem.buffers.at(0).gaps, ElementsAre(Gap{2, 4}));
}

TEST(CSV, NamesTheColumnsThatItIgnores) {
  std::vector<std::string> ignored;
  readCSV("id,lower,upper,size,Align,\n", &ignored);
  EXPECT_THAT(ignored, ElementsAre("Align"));
}

TEST(CSV, LocatesABadHeader) {
  EXPECT_THAT(readError(""), StartsWith("1:1 [] no header"));
  EXPECT_THAT(readError("0,1,2,3\n"), StartsWith("1:1 [] no header"));
  EXPECT_THAT(readError("size\nid;lower;size\n"),
              StartsWith("2:1 [] the header has no 'upper' column"));
  EXPECT_EQ(readError("id,lower,upper,end,size\n"),
            "1:16 [] two columns give 'upper'");
}

TEST(CSV, LocatesABadRow) {
  const std::pair<const char *, const char *> cases[] = {
      {"b,0,1,-4", "4:7 [invalid-size] size '-4' is negative"},
      {"b,0,1,4,0", "4:9 [invalid-alignment] alignment '0' is below 1"},
      {"b,0,1,9223372036854775808", "4:7 [arithmetic-overflow] size"},
      {"b,0,1,4x", "4:7 [] size '4x' is not a whole number"},
      {"b,0,1,\"1,024\"", "4:7 [] size '1,024' is not a whole number"},
      {"b,0,1,1.000", "4:7 [] size '1.000' may or may not be in thousands"},
      {"b,0,1", "4:5 [] size is missing"},
      {",0,1,4", "4:1 [] id is missing"},
      {"\"a\nz\",0,1,4", "4:1 [] id 'a?z' is also on line 2"},
      {"b,5,1,4", "4:5 [] upper '1' is before the start at 5"},
      {"b,0,1,4,1,,9", "4:12 [] the header has only 6 columns"},
      {"b,0,9,4,1,3", "4:11 [] gaps '3' has '3', which is neither"},
      {"b,0,9,4,1,3-10", "4:11 [] gaps '3-10' has '3-10', which is not a part"},
      {"b,0,9,4,1,1-2@0:5",
       "4:11 [] gaps '1-2@0:5' has '1-2@0:5', which keeps"},
      {"b,0,9,4,1,1-3 2-4", "4:11 [] gaps '1-3 2-4' has gaps that overlap"},
      {"b,\"0,1,4", "4:3 [] this quote is never closed"},
      {"\"b\"c,0,1,4", "4:4 [] text follows a closing quote"}};
  for (auto [row, error] : cases)
    EXPECT_THAT(readError("id,lower,upper,size,alignment,gaps\r\n"
                          "\"a\nz\",0,1,4\r\n" +
                          std::string(row)),
                StartsWith(error));
}

TEST(CSV, WritesOnlyTheColumnsInUseAndQuotesAsNeeded) {
  Problem problem{{{"plain", 0, 1, 2}, {"a,\"b\"", 0, 1, 2}, {" c", 0, 1, 2}}};
  EXPECT_EQ(writeCSV(problem, std::vector<int64_t>{0, 2, 4}),
            "id,lower,upper,size,offset\n"
            "plain,0,1,2,0\n"
            "\"a,\"\"b\"\"\",0,1,2,2\n"
            "\" c\",0,1,2,4\n");
  EXPECT_EQ(readProblem(writeCSV(problem)), problem);
}

TEST(CSV, ReadsBackWhatItWrites) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    Problem problem = makeMixedProblem(dice, 8);
    Problem read = readProblem(writeCSV(problem));
    std::ranges::sort(problem.conflicts);
    std::ranges::sort(read.conflicts);
    EXPECT_EQ(read.buffers, problem.buffers);
    EXPECT_EQ(read.conflicts, problem.conflicts);
  }
}
