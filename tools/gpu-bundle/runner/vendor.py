"""The parts of cuBLAS and cuDNN that the baselines call. A test compares them with the headers."""

import ctypes
import os
import sys
from ctypes import c_int, c_longlong, c_size_t, c_void_p
from pathlib import Path

# A letter for each parameter.
PARAMETER_TYPES = {"p": c_void_p, "i": c_int, "l": c_longlong, "z": c_size_t}
SIGNATURES = {
    "cublasCreate_v2": "p",
    "cublasSetStream_v2": "pp",
    "cublasGemmEx": "p ii iii p pii pii p pii ii",
    "cublasGemmStridedBatchedEx": "p ii iii p piil piil p piil i ii",
    "cudnnCreate": "p",
    "cudnnSetStream": "pp",
    "cudnnCreateTensorDescriptor": "p",
    "cudnnSetTensor4dDescriptor": "p ii iiii",
    "cudnnCreateFilterDescriptor": "p",
    "cudnnSetFilter4dDescriptor": "p ii iiii",
    "cudnnCreateConvolutionDescriptor": "p",
    "cudnnSetConvolution2dDescriptor": "p ii ii ii ii",
    "cudnnSetConvolutionGroupCount": "pi",
    "cudnnSetConvolutionMathType": "pi",
    "cudnnGetConvolutionForwardWorkspaceSize": "p pppp i p",
    "cudnnConvolutionForward": "p p pp pp p i pz p pp",
}

CUBLAS_OP_N = 0
CUBLAS_OP_T = 1
CUBLAS_COMPUTE_32F = 68
CUBLAS_GEMM_DEFAULT = -1
CUDA_R_32F = 0
CUDA_R_16F = 2
CUDA_R_16BF = 14
CUDNN_TENSOR_NCHW = 0
CUDNN_TENSOR_NHWC = 1
CUDNN_DATA_FLOAT = 0
CUDNN_CROSS_CORRELATION = 1
CUDNN_FMA_MATH = 3
CUDNN_CONVOLUTION_FWD_ALGO_COUNT = 8


class UnavailableError(Exception):
    """A baseline that this machine cannot run."""


def load(name: str, versions: list[int]) -> ctypes.CDLL:
    """Looks where the loader does, in the toolkit, and among Python's NVIDIA packages."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64")
    folders = [toolkit, *(lib for path in sys.path for lib in Path(path).glob("nvidia/*/lib"))]
    for file in (f"lib{name}.so.{version}" for version in versions):
        for path in [file, *(str(folder / file) for folder in folders)]:
            try:
                return ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
            except OSError:
                continue
    raise UnavailableError(f"no lib{name}")


class Vendor:
    def __init__(self, name: str, versions: list[int]) -> None:
        self.library = load(name, versions)

    def try_call(self, name: str, *arguments: object) -> int:
        function = getattr(self.library, name)
        if function.argtypes is None:
            letters = SIGNATURES[name].replace(" ", "")
            function.argtypes = [PARAMETER_TYPES[letter] for letter in letters]
        if len(arguments) != len(function.argtypes):
            raise TypeError(f"{name} takes {len(function.argtypes)} arguments")
        return int(function(*arguments))

    def call(self, name: str, *arguments: object) -> None:
        if status := self.try_call(name, *arguments):
            raise UnavailableError(f"{name} returned {status}")

    def create(self, name: str) -> c_void_p:
        handle = c_void_p()
        self.call(name, ctypes.byref(handle))
        return handle
