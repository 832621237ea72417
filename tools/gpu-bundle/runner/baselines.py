"""Times a case, and then cuBLAS, cuDNN, PyTorch or a device copy on the same data.

None of them may use TF32. A baseline that computes the case's result is also compared with it.
"""

import importlib
import math
import statistics
import time
from collections.abc import Callable
from ctypes import byref, c_float, c_size_t, c_void_p, string_at
from dataclasses import dataclass
from functools import partial
from typing import Any

import vendor
from model_library import Library, Variant
from vendor import UnavailableError, Vendor

Action = Callable[[], object]
ONE, ZERO = c_float(1), c_float(0)
BATCH_SECONDS = 0.05
MAX_WORKSPACE = 4 << 30


def measure(enqueue: Action, wait: Action) -> float:
    """Seconds for one call: the median of five batches, queued back to back, after a warm-up."""

    def time_batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            enqueue()
        wait()
        return (time.perf_counter() - start) / count

    time_batch(1)
    count = min(math.ceil(BATCH_SECONDS / time_batch(2)), 500)
    return statistics.median(time_batch(count) for _ in range(5))


@dataclass
class Baseline:
    name: str
    seconds: float
    # The buffer with its result, if that should equal the case's.
    result: c_void_p | None = None


@dataclass
class Bench:
    """A case whose arguments are on the device."""

    library: Library
    variant: Variant
    arguments: list[c_void_p]

    def get_stream(self) -> c_void_p:
        return self.library.get_pointer("ContextStream", self.library.context)

    def copy(self) -> Baseline:
        """Moves as many bytes as the case's arguments and result have: half in, half out."""
        half = sum(array.size for array in [*self.variant.arguments, self.variant.result]) // 2
        target, source = self.library.allocate(half), self.library.upload(b"\x5a" * half)
        seconds = measure(lambda: self.library.copy(target, source, half), self.library.wait)
        return Baseline("device copy", seconds)

    def gemm(self, transposed: bool) -> Baseline:
        """[b,] m x k times [b,] k x n, or times its transpose, or times a vector."""
        lhs, rhs = self.variant.arguments
        batch, m, k = [1, *lhs.shape][-3:]
        n = math.prod(rhs.shape) // (batch * k)
        kind = {"f32": vendor.CUDA_R_32F, "f16": vendor.CUDA_R_16F, "bf16": vendor.CUDA_R_16BF}
        result = self.library.allocate(self.variant.result.size)
        a, b, c = map(self.library.get_address, [*self.arguments, result])

        cublas = Vendor("cublas", [13, 12])
        handle = cublas.create("cublasCreate_v2")
        cublas.call("cublasSetStream_v2", handle, self.get_stream())
        # cuBLAS is column-major, so it computes the transposed product: B' A' = C'.
        first = vendor.CUBLAS_OP_T if transposed else vendor.CUBLAS_OP_N
        head = [handle, first, vendor.CUBLAS_OP_N, n, m, k, byref(ONE)]
        of_b = [b, kind[rhs.element], k if transposed else n]
        of_a = [a, kind[lhs.element], k]
        of_c = [byref(ZERO), c, vendor.CUDA_R_32F, n]
        tail = [vendor.CUBLAS_COMPUTE_32F, vendor.CUBLAS_GEMM_DEFAULT]
        enqueue = partial(cublas.call, "cublasGemmEx", *head, *of_b, *of_a, *of_c, *tail)
        if batch > 1:
            strided = [*of_b, k * n, *of_a, m * k, *of_c, m * n, batch]
            enqueue = partial(cublas.call, "cublasGemmStridedBatchedEx", *head, *strided, *tail)
        return Baseline("cuBLAS", measure(enqueue, self.library.wait), result)

    def convolution(self, layout: int) -> Baseline:
        """The fastest of cuDNN's algorithms."""
        cudnn = Vendor("cudnn", [9, 8])
        handle = cudnn.create("cudnnCreate")
        cudnn.call("cudnnSetStream", handle, self.get_stream())
        of_x, of_w, operation, of_y = describe_convolution(cudnn, self.variant, layout)
        result = self.library.allocate(self.variant.result.size)
        x, w, y = map(self.library.get_address, [*self.arguments, result])

        timed: list[tuple[float, Action]] = []
        for algorithm in range(vendor.CUDNN_CONVOLUTION_FWD_ALGO_COUNT):
            size = c_size_t()
            query = [handle, of_x, of_w, operation, of_y, algorithm, byref(size)]
            refused = cudnn.try_call("cudnnGetConvolutionForwardWorkspaceSize", *query)
            if refused or size.value > MAX_WORKSPACE:
                continue
            workspace = self.library.get_address(self.library.allocate(size.value))
            inputs = [handle, byref(ONE), of_x, x, of_w, w, operation, algorithm, workspace, size]
            enqueue = partial(cudnn.call, "cudnnConvolutionForward", *inputs, byref(ZERO), of_y, y)
            try:
                timed.append((measure(enqueue, self.library.wait), enqueue))
            except UnavailableError:
                continue
        if not timed:
            raise UnavailableError("cuDNN has no algorithm")
        seconds, fastest = min(timed, key=lambda entry: entry[0])
        fastest()
        return Baseline("cuDNN", seconds, result)

    def pytorch(self, model: Callable[..., Any]) -> Baseline:
        try:
            torch = importlib.import_module("torch")
        except ImportError as error:
            raise UnavailableError("no PyTorch") from error
        if not torch.cuda.is_available():
            raise UnavailableError("PyTorch has no GPU")
        torch.set_float32_matmul_precision("highest")
        tensors = [
            torch.frombuffer(bytearray(array.generate(seed)), dtype=torch.float32)
            .reshape(array.shape)
            .cuda()
            for seed, array in enumerate(self.variant.arguments)
        ]
        with torch.inference_mode():
            seconds = measure(lambda: model(torch, *tensors), torch.cuda.synchronize)
            result = model(torch, *tensors).contiguous().cpu()
        data = string_at(result.data_ptr(), self.variant.result.size)
        return Baseline("PyTorch eager", seconds, self.library.upload(data))


def describe_convolution(cudnn: Vendor, variant: Variant, layout: int) -> list[c_void_p]:
    """Descriptors of the image, the filter, the operation and the result."""

    def as_nchw(shape: list[int]) -> list[int]:
        return shape if layout == vendor.CUDNN_TENSOR_NCHW else [shape[0], shape[3], *shape[1:3]]

    def describe_tensor(shape: list[int]) -> c_void_p:
        tensor = cudnn.create("cudnnCreateTensorDescriptor")
        cudnn.call("cudnnSetTensor4dDescriptor", tensor, layout, f32, *as_nchw(shape))
        return tensor

    f32 = vendor.CUDNN_DATA_FLOAT
    image, weights = (array.shape for array in variant.arguments)
    groups = 1
    if len(weights) == 3:
        groups, weights = weights[0], [weights[0], 1, *weights[1:]]
    kernel = cudnn.create("cudnnCreateFilterDescriptor")
    cudnn.call("cudnnSetFilter4dDescriptor", kernel, f32, layout, *as_nchw(weights))

    operation = cudnn.create("cudnnCreateConvolutionDescriptor")
    padding, strides, dilations = (0, 0), (1, 1), (1, 1)
    geometry = [*padding, *strides, *dilations, vendor.CUDNN_CROSS_CORRELATION]
    cudnn.call("cudnnSetConvolution2dDescriptor", operation, *geometry, f32)
    cudnn.call("cudnnSetConvolutionGroupCount", operation, groups)
    cudnn.call("cudnnSetConvolutionMathType", operation, vendor.CUDNN_FMA_MATH)
    return [describe_tensor(image), kernel, operation, describe_tensor(variant.result.shape)]


def torch_mlp(torch: Any, x: Any, up: Any, bias: Any, down: Any) -> Any:
    return torch.addmm(x, torch.addmm(bias, x, up).relu_(), down)


def torch_attention(torch: Any, queries: Any, keys: Any, values: Any) -> Any:
    return torch.softmax(queries @ keys.transpose(1, 2), dim=-1) @ values


BASELINES: dict[str, Callable[[Bench], Baseline]] = {
    "copy": Bench.copy,
    "gemm": partial(Bench.gemm, transposed=False),
    "gemm-nt": partial(Bench.gemm, transposed=True),
    "conv-nchw": partial(Bench.convolution, layout=vendor.CUDNN_TENSOR_NCHW),
    "conv-nhwc": partial(Bench.convolution, layout=vendor.CUDNN_TENSOR_NHWC),
    "torch-mlp": partial(Bench.pytorch, model=torch_mlp),
    "torch-attention": partial(Bench.pytorch, model=torch_attention),
}
