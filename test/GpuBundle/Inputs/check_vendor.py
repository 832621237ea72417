"""Checks the convolutions' descriptors, and prints C++ that checks vendor.py's declarations."""

import re
import sys
from ctypes import byref, c_int

import vendor
from baselines import describe_convolution
from bundle_cases import CASES
from linalg_text import Program
from model_library import Array, Variant

cudnn = vendor.Vendor("cudnn", [9, 8])
for case in (case for case in CASES if case.baseline.startswith("conv")):
    program = Program()
    result = case.build(program, *case.timed)
    *arguments, result = (Array(list(t.shape), "f32", 0) for t in [*program.arguments, result])
    nhwc = case.baseline == "conv-nhwc"
    layout = vendor.CUDNN_TENSOR_NHWC if nhwc else vendor.CUDNN_TENSOR_NCHW
    image, kernel, operation, _ = describe_convolution(
        cudnn, Variant("", arguments, result), layout
    )
    n, c, h, w = sizes = [c_int() for _ in range(4)]
    get_sizes = cudnn.library.cudnnGetConvolution2dForwardOutputDim
    assert get_sizes(operation, image, kernel, *map(byref, sizes)) == 0, case.name
    assert [size.value for size in ([n, h, w, c] if nhwc else sizes)] == result.shape, case.name

print("""
#include <cublas_v2.h>
#include <cudnn.h>
#include <string_view>
#include <type_traits>

template <typename T>
constexpr char letter = std::is_pointer_v<T>           ? 'p'
                        : std::is_same_v<T, size_t>    ? 'z'
                        : std::is_same_v<T, long long> ? 'l'
                        : std::is_same_v<T, int> || (std::is_enum_v<T> && sizeof(T) == 4) ? 'i'
                                                                                          : '?';
template <typename... Parameters>
constexpr bool has(void (*)(Parameters...), std::string_view letters) {
  const char actual[] = {letter<Parameters>..., 0};
  return letters == actual;
}
""")
# The headers as C sees them, since C++ overloads some of the names.
headers = sys.stdin.read()
for name, letters in vendor.SIGNATURES.items():
    (parameters,) = re.findall(rf"\b{name}\s*(\([^)]*\));", headers)
    print(f'static_assert(has((void (*){parameters})nullptr, "{letters.replace(" ", "")}"));')
for name, value in vars(vendor).items():
    if name.startswith("CU"):
        print(f"static_assert({name} == {value});")
