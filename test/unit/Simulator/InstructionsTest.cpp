//===- InstructionsTest.cpp - Warps, matrices and math --------------------===//

#include "Harness.h"
#include "Simulator/Engine/Half.h"

#include <bit>
#include <cmath>

using namespace memplan::sim;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

namespace {
struct InstructionTest : KernelTest {
  /// Gives each thread's `%r`, an i32.
  std::span<uint32_t> evaluate(const std::string &body, unsigned threads = 32,
                               const std::string &declarations = "") {
    std::span<uint32_t> out = allocate<uint32_t>(threads);
    EXPECT_EQ(load("ptr %out", body + R"(
      %to = getelementptr i32, ptr %out, i32 %t
      store i32 %r, ptr %to)",
                   declarations),
              "");
    EXPECT_EQ(run({.threads = threads, .sharedBytes = 1024}, {out}), "");
    return out;
  }
  float evaluateFloat(const std::string &call) {
    return std::bit_cast<float>(evaluate(
        "%f = call float " + call + "\n%r = bitcast float %f to i32", 1,
        "declare float @__nv_erff(float)\ndeclare float @__nv_powif(float, "
        "i32)")[0]);
  }
  /// Expects lane i of each warp to give `expected(i)`.
  void expectLanes(const std::string &body,
                   const std::function<uint32_t(unsigned)> &expected) {
    std::span<uint32_t> out = evaluate("%lane = and i32 %t, 31\n" + body, 64);
    for (unsigned thread = 0; thread < out.size(); ++thread)
      EXPECT_EQ(out[thread], expected(thread % 32)) << body << ", " << thread;
  }
};
} // namespace

TEST_F(InstructionTest, Shuffles) {
  auto shuffle = [](const char *mode, int operand, int packed) {
    return concat("%r = call i32 @llvm.nvvm.shfl.sync.", mode,
                  ".i32(i32 -1, i32 %lane, i32 ", operand, ", i32 ", packed,
                  ")");
  };
  expectLanes(shuffle("bfly", 5, 31), [](unsigned i) { return i ^ 5; });
  expectLanes(shuffle("idx", 7, 31), [](unsigned) { return 7; });
  expectLanes(shuffle("up", 3, 0),
              [](unsigned i) { return i < 3 ? i : i - 3; });
  expectLanes(shuffle("down", 3, 31),
              [](unsigned i) { return i > 28 ? i : i + 3; });
  // In segments of eight lanes.
  expectLanes(shuffle("idx", 10, 0x181f),
              [](unsigned i) { return i / 8 * 8 + 2; });
  expectLanes(shuffle("up", 1, 0x1800),
              [](unsigned i) { return i % 8 ? i - 1 : i; });
  expectLanes(R"(
    %pair = call {i32, i1} @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 0, i32 2, i32 31)
    %valid = extractvalue {i32, i1} %pair, 1
    %r = zext i1 %valid to i32)",
              [](unsigned i) { return i < 30; });
}

TEST_F(InstructionTest, VotesAndReductions) {
  expectLanes(R"(
    %odd = trunc i32 %t to i1
    %r = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %odd))",
              [](unsigned) { return 0xaaaaaaaa; });
  expectLanes(R"(
    %low = icmp ult i32 %lane, 16
    %mask = select i1 %low, i32 65535, i32 -65536
    %r = call i32 @llvm.nvvm.redux.sync.add(i32 %lane, i32 %mask))",
              [](unsigned i) { return i < 16 ? 120 : 376; });
  expectLanes(R"(
    %signed = sub i32 %lane, 5
    %r = call i32 @llvm.nvvm.redux.sync.min(i32 %signed, i32 -1))",
              [](unsigned) { return -5; });
  expectLanes(R"(
    %group = lshr i32 %lane, 2
    %r = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %group))",
              [](unsigned i) { return 15U << i / 4 * 4; });
  expectLanes(R"(
    %low = icmp ult i32 %t, 41
    %r = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %low))",
              [](unsigned) { return 41; });
}

TEST_F(InstructionTest, APartialWarpDoesNotWaitForLanesThatDoNotExist) {
  EXPECT_THAT(
      evaluate("%r = call i32 @llvm.nvvm.redux.sync.add(i32 1, i32 -1)", 5),
      Each(5));
}

TEST_F(InstructionTest, AShuffleThatALaneNeverReachesIsAnError) {
  ASSERT_EQ(load("", R"(
    %first = icmp eq i32 %t, 0
    br i1 %first, label %wait, label %shuffle
  shuffle:
    call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 0, i32 0, i32 31)
    br label %wait
  wait:
    call void @sync())"),
            "");
  EXPECT_THAT(
      run({}, {}),
      StartsWith("[divergent-barrier] shfl.sync.idx.i32 waits for a lane"));
}

// A is 16x16 and B 16x8, both row-major in shared memory, so B is transposed as
// it is loaded. The result is stored by the manual's layout of C.
static std::string multiplyTile(const char *instruction, const char *type) {
  std::string body = R"(
    %chunk = getelementptr <8 x i16>, ptr %in, i32 %t
    %slot = getelementptr <8 x i16>, ptr addrspace(3) @shared, i32 %t
    %v = load <8 x i16>, ptr %chunk
    store <8 x i16> %v, ptr addrspace(3) %slot
    call void @sync()
    %row = and i32 %t, 15
    %half = lshr i32 %t, 4
    %inA = getelementptr [2 x <8 x i16>], ptr addrspace(3) @shared, i32 %row, i32 %half
    %inB = getelementptr [32 x <8 x i16>], ptr addrspace(3) @shared, i32 1, i32 %row
    %A = call {i32, i32, i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %inA)
    %B = call {i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3(ptr addrspace(3) %inB)
    %warp = icmp ult i32 %t, 32
    br i1 %warp, label %multiply, label %done
  multiply:
  )";
  std::string operands;
  for (int i = 0; i < 6; ++i) {
    body +=
        concat("%i", i, " = extractvalue ",
               i < 4 ? "{i32, i32, i32, i32} %A, " : "{i32, i32} %B, ", i % 4,
               "\n%x", i, " = bitcast i32 %i", i, " to ", type, "\n");
    operands += concat(type, " %x", i, ", ");
  }
  body += concat("%D = call {float, float, float, float} @llvm.nvvm.mma.",
                 instruction, "(", operands,
                 "float 1.0, float 1.0, float 1.0, float 1.0)\n");
  for (int i = 0; i < 4; ++i)
    body += concat("%d", i, " = extractvalue {float, float, float, float} %D, ",
                   i, "\n%to", i,
                   " = getelementptr [32 x [2 x float]], ptr %out, i32 ", i / 2,
                   ", i32 %t, i32 ", i % 2, "\nstore float %d", i, ", ptr %to",
                   i, "\n");
  return body + "br label %done\ndone:";
}

TEST_F(InstructionTest, TensorCoresMultiplyMatrices) {
  auto value = [](int index) -> float { return index * 7 % 13 - 6; };
  for (bool isBFloat : {false, true}) {
    std::span<uint16_t> in = allocate<uint16_t>(512);
    std::span<float> out = allocate<float>(128);
    for (int index = 0; index < 512; ++index)
      in[index] = (isBFloat ? floatToBFloat : floatToHalf)(value(index));
    ASSERT_EQ(
        load("ptr %in, ptr %out",
             isBFloat ? multiplyTile("m16n8k16.row.col.bf16", "i32")
                      : multiplyTile("m16n8k16.row.col.f32.f32", "<2 x half>")),
        "");
    ASSERT_EQ(run({.threads = 64, .sharedBytes = 1024}, {in, out}), "");
    for (int index = 0; index < 128; ++index) {
      float sum = 1;
      for (int k = 0; k < 16; ++k)
        sum += value(index / 8 * 16 + k) * value(256 + k * 8 + index % 8);
      EXPECT_EQ(out[index], sum) << index;
    }
  }
}

TEST(HalfTest, ConversionsRoundToNearestEven) {
  for (unsigned bits = 0; bits < 0x7bff; ++bits) {
    float low = halfToFloat(bits), high = halfToFloat(bits + 1);
    ASSERT_EQ(floatToHalf(-low), bits | 0x8000);
    ASSERT_EQ(floatToHalf((low + high) / 2), bits + bits % 2);
  }
  EXPECT_EQ(halfToFloat(1), 0x1p-24F);
  EXPECT_EQ(halfToFloat(0x7bff), 65504);
  EXPECT_TRUE(std::isinf(halfToFloat(floatToHalf(65520))));
  EXPECT_EQ(floatToBFloat(0x1.01p0F), 0x3f80);
  EXPECT_EQ(floatToBFloat(0x1.03p0F), 0x3f82);
}

TEST_F(InstructionTest, MathHonoursItsRoundingMode) {
  EXPECT_EQ(evaluateFloat("@llvm.nvvm.div.rn.f(float 1.0, float 3.0)"),
            0x1.555556p-2F);
  EXPECT_EQ(evaluateFloat("@llvm.nvvm.div.rz.f(float 1.0, float 3.0)"),
            0x1.555554p-2F);
  EXPECT_EQ(evaluateFloat(
                "@llvm.nvvm.fma.rm.f(float -0.5, float 0.5, float 16777216.0)"),
            16777215);
  EXPECT_EQ(evaluateFloat("@llvm.nvvm.ex2.approx.f32(float -130.0)"),
            0x1p-130F);
  EXPECT_EQ(evaluateFloat("@llvm.nvvm.ex2.approx.ftz.f32(float -130.0)"), 0);
  EXPECT_EQ(evaluateFloat("@llvm.nvvm.saturate.f(float 1.5)"), 1);
  EXPECT_EQ(
      evaluateFloat(R"(asm "rcp.approx.ftz.f32 $0,$1;", "=f,f"(float 4.0))"),
      0.25);
  EXPECT_FLOAT_EQ(evaluateFloat("@__nv_erff(float 0.5)"), std::erf(0.5F));
  EXPECT_EQ(evaluateFloat("@__nv_powif(float -2.0, i32 3)"), -8);
  EXPECT_EQ(evaluate("%r = call i32 @llvm.nvvm.f2i.rn(float 2.5)")[0], 2);
  EXPECT_EQ(evaluate("%r = call i32 @llvm.nvvm.prmt(i32 u0x33221180, i32 "
                     "u0x77665544, i32 u0x8741)")[0],
            0xff774411);
}

TEST_F(InstructionTest, InlineAssemblyCarries) {
  // The high half of 0xffffffff * 0xffffffff + 0xffffffff.
  EXPECT_EQ(evaluate(R"(
    %pair = call {i32, i32} asm "{ mad.lo.cc.u32 $0, $2, $3, $4; madc.hi.u32 $1, $2, $3, 0; }",
                                "=r,=r,r,r,r"(i32 -1, i32 -1, i32 -1)
    %r = extractvalue {i32, i32} %pair, 1)")[0],
            0xffffffff);
}

TEST_F(InstructionTest, ADivisionByZeroDoesNotStopTheHost) {
  EXPECT_THAT(evaluate("%r = sdiv i32 12, %t", 5).subspan(1),
              ElementsAre(12, 6, 4, 3));
}

TEST_F(InstructionTest, ConstantMemoryIsInitialisedAndCanBeReplaced) {
  std::span<uint32_t> out =
      evaluate(R"(
    %at = getelementptr i32, ptr addrspace(4) @table, i32 %t
    %r = load i32, ptr addrspace(4) %at)",
               2, "@table = addrspace(4) global [2 x i32] [i32 5, i32 8]");
  EXPECT_THAT(out, ElementsAre(5, 8));
  EXPECT_EQ(getCounters().globalBytesRequested, 8);
  cu::Address table;
  ASSERT_EQ(explain(driver.moduleGetGlobal(&table, nullptr, module, "table")),
            "");
  ASSERT_EQ(explain(driver.memsetD32Async(table, 3, 2, stream)), "");
  EXPECT_EQ(run({.threads = 2}, {out}), "");
  EXPECT_THAT(out, Each(3));
  EXPECT_THAT(run({.threads = 3}, {out}), HasSubstr("at offset 8 of 'table'"));
}

TEST_F(InstructionTest, TexturesClampAndFilter) {
  std::span<float> image = allocateIota<float>(16), out = allocate<float>(1);
  ASSERT_EQ(load("i64 %texture, float %x, float %y, ptr %out", R"(
    %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %texture, float %x, float %y)
    %v = extractvalue {float, float, float, float} %texel, 0
    store float %v, ptr %out)"),
            "");
  // The image is {{0, 1, 2}, {8, 9, 10}}.
  auto sample = [&](cu::FilterMode filter, float x, float y) {
    cu::ResourceDesc resource{cu::ResourceType::Pitch2D,
                              toAddress(image.data()),
                              cu::ArrayFormat::Float,
                              1,
                              3,
                              2,
                              32};
    cu::TextureDesc sampling{{cu::AddressMode::Clamp, cu::AddressMode::Clamp},
                             filter};
    cu::Texture texture = 0;
    EXPECT_EQ(explain(driver.texObjectCreate(&texture, &resource, &sampling,
                                             nullptr)),
              "");
    EXPECT_EQ(run({.threads = 1}, {texture, std::bit_cast<uint32_t>(x),
                                   std::bit_cast<uint32_t>(y), out}),
              "");
    return out[0];
  };
  EXPECT_EQ(sample(cu::FilterMode::Point, 1.9, 1.1), 9);
  EXPECT_EQ(sample(cu::FilterMode::Point, 50, -3), 2);
  EXPECT_EQ(sample(cu::FilterMode::Linear, 1.5, 0.5), 1);
  EXPECT_EQ(sample(cu::FilterMode::Linear, 1.75, 1), 5.25);
  EXPECT_EQ(sample(cu::FilterMode::Linear, 3.4, 2.2), 10);
  EXPECT_EQ(sample(cu::FilterMode::Linear, 0.501, 0.5), 0);
}

TEST_F(InstructionTest, AKernelPrintsAndAsserts) {
  ASSERT_EQ(load("", R"(
    %arguments = alloca {i32, double}
    store {i32, double} {i32 7, double 0.5}, ptr %arguments
    call i32 @vprintf(ptr @format, ptr %arguments)
    call void @__assertfail(ptr @text, ptr @text, i32 12, ptr null, i64 1)
    unreachable
  never:)",
                 R"(
    @format = constant [10 x i8] c"%d%% %.2f\00"
    @text = constant [2 x i8] c"x\00"
    declare i32 @vprintf(ptr, ptr)
    declare void @__assertfail(ptr, ptr, i32, ptr, i64))"),
            "");
  testing::internal::CaptureStdout();
  std::string failure = run({}, {});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "7% 0.50");
  EXPECT_THAT(failure, StartsWith("[assertion-failed] x at x:12; in thread 0"));
}

TEST_F(InstructionTest, WhatIsUnknownIsRefusedByName) {
  EXPECT_EQ(load("", "call void @llvm.nvvm.tcgen05.wait.ld()"),
            "[not-simulated] kernel 'test' has a call of "
            "'llvm.nvvm.tcgen05.wait.ld', which the simulator does not "
            "support");
  EXPECT_THAT(
      load("",
           R"(call i32 asm "lop3.b32 $0, $1, $1, $1, 0x80;", "=r,r"(i32 %t))"),
      HasSubstr("the inline assembly 'lop3.b32"));
  EXPECT_THAT(load("", "call i32 @llvm.nvvm.read.ptx.sreg.smid()"),
              HasSubstr("the special register %smid"));
  EXPECT_THAT(load("", "call void @exit(i32 3)", "declare void @exit(i32)"),
              HasSubstr("a call of 'exit'"));
  EXPECT_THAT(load("", "call void inttoptr (i64 64 to ptr)()"),
              HasSubstr("an indirect call"));
  EXPECT_THAT(load("", "call void @f()",
                   "define void @f() { call void @f() ret void }"),
              HasSubstr("the recursive function 'f'"));
}
