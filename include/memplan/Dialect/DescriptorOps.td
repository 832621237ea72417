//===- DescriptorOps.td - Records that hold addresses ------*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_DESCRIPTOROPS_TD
#define MEMPLAN_DIALECT_DESCRIPTOROPS_TD

include "memplan/Dialect/MemPlanBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MemPlan_DescriptorResource : Resource<"::memplan::DescriptorResource">;

def MemPlan_DescriptorOp : MemPlan_Op<"descriptor", [
    MemoryEffects<[MemWrite<MemPlan_DescriptorResource>]>]> {
  let summary = "A hardware record that holds a buffer's address";
  let description = [{
    Gives the value of the field: the address of the buffer's first element,
    less the format's origin, in the format's units. The buffer's range must
    fit the format as well as its pool's, and assignment places it so if it
    can. The buffer stays live for as long as the field's value is used. The
    op is a constraint even where its result is unused, so it is never dead.

    ```mlir
    %field = memplan.descriptor %buffer format <bits = 24, unit = 32>
        : memref<256xf32>
    ```
  }];
  let arguments = (ins AnyMemRef:$buffer, MemPlan_AddressFormatAttr:$format);
  let results = (outs I64:$field);
  let assemblyFormat = "$buffer `format` $format attr-dict `:` type($buffer)";
}

def MemPlan_TensorMapOp : MemPlan_Op<"tensor_map", [
    MemoryEffects<[MemWrite<MemPlan_DescriptorResource>]>]> {
  let summary = "A CUDA tensor map over a buffer, for TMA";
  let description = [{
    Host code encodes the map and passes it to a kernel, which loads tiles of
    shape `box` (outermost dimension first) through it. `swizzle` is a span of
    32, 64 or 128 bytes. `memplan-verify` checks the hardware's limits. The
    buffer stays live for as long as the map is used.

    A kernel argument that has `memplan.memory = "constant"` takes the map's 128
    bytes as a `grid_constant` parameter, as generated kernels do. Any other use
    gets the address of the appended `storage`.

    ```mlir
    %map = memplan.tensor_map %a box [128, 64] swizzle 128 in @map
        : memref<4096x4096xf16> -> memref<128xi8>
    ```
  }];
  let arguments = (ins
    AnyStridedMemRef:$buffer,
    DenseI64ArrayAttr:$box,
    OptionalAttr<MemPlan_BytesAttr>:$swizzle,
    OptionalAttr<FlatSymbolRefAttr>:$storage);
  let results = (outs MemRefRankOf<[I8], [1]>:$map);
  let assemblyFormat = [{
    $buffer `box` $box (`swizzle` $swizzle^)? (`in` $storage^)? attr-dict
    `:` type($buffer) `->` type($map)
  }];
  let extraClassDeclaration = [{
    /// The size of a map, and its alignment.
    static constexpr int64_t kBytes = 128;
    /// The alignment of the buffer's first element and of its strides.
    static constexpr int64_t kBufferAlignment = 16;
  }];
  let hasVerifier = 1;
}

def MemPlan_SharedAddressOp : MemPlan_Op<"shared_address"> {
  let summary = "Where a local buffer lies in a block's shared memory";
  let description = [{
    For instructions that take addresses as numbers, as `wgmma` does in its
    matrix descriptors. The buffer must be `pinned`, since the IR does not show
    what they read.

    ```mlir
    %start = memplan.shared_address %tiles : memref<8192xf16, 3>
    ```
  }];
  let arguments = (ins Arg<AnyStaticShapeMemRef, "", [MemRead]>:$buffer);
  let results = (outs I32:$address);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def MemPlan_TextureOp : MemPlan_Op<"texture", [
    MemoryEffects<[MemWrite<MemPlan_DescriptorResource>]>]> {
  let summary = "A CUDA texture object over a buffer";
  let description = [{
    Host code makes the object and passes it to a kernel. Coordinates outside
    the buffer are clamped. Filtering is by the nearest element, or `linear`.
    The buffer stays live for as long as the texture is used.

    ```mlir
    %texture = memplan.texture %image linear : memref<480x640xf32>
    ```
  }];
  let arguments = (ins MemRefRankOf<[F32], [2]>:$buffer, UnitAttr:$linear);
  let results = (outs MemPlan_TextureType:$texture);
  let assemblyFormat = "$buffer (`linear` $linear^)? attr-dict `:` type($buffer)";
  let extraClassDeclaration = [{
    /// The alignment of the buffer's first element.
    static constexpr int64_t kBufferAlignment = 512;
    /// The alignment of its rows.
    static constexpr int64_t kPitchAlignment = 32;
  }];
}

def MemPlan_SampleOp : MemPlan_Op<"sample", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads a texture in a kernel";
  let description = [{
    The element in row `i` and column `j` has its centre at `y = i + 0.5`,
    `x = j + 0.5`.

    ```mlir
    %value = memplan.sample %texture[%y, %x]
    ```
  }];
  let arguments = (ins MemPlan_TextureType:$texture, F32:$y, F32:$x);
  let results = (outs F32:$value);
  let assemblyFormat = "$texture `[` $y `,` $x `]` attr-dict";
}

#endif // MEMPLAN_DIALECT_DESCRIPTOROPS_TD
