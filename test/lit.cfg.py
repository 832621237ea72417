import os
import shutil
import subprocess
from pathlib import Path

import lit.formats

config.name = "MemPlan"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = f"{config.project_dir}/test"
config.test_exec_root = f"{config.build_dir}/test"

path = [f"{config.build_dir}/bin", f"{config.build_dir}/test/bin", config.llvm_bin_dir]
if Path(config.cuda_dir, "bin/ptxas").is_file():
    config.available_features.add("cuda")
    path.append(f"{config.cuda_dir}/bin")
    for tool in ("cuobjdump", "nvdisasm"):
        if Path(config.cuda_dir, "bin", tool).is_file():
            config.available_features.add(tool)
    if Path(config.cuda_dir, "lib64/stubs/libcuda.so").is_file():
        config.available_features.add("cuda-stub")
if config.corpus_dir and Path(config.corpus_dir).is_dir():
    config.available_features.add("corpus")
if subprocess.run([config.python, "-c", "import numpy"], capture_output=True).returncode == 0:
    config.available_features.add("numpy")
if any(Path(config.build_dir, "memplan").glob("_native*.so")):
    config.available_features.add("python-package")
if all(map(shutil.which, ("qemu-system-arm", "qemu-system-riscv32"))):
    config.available_features.add("qemu")
# Groups that download or take long run on request: lit --param groups=boards,browser
config.available_features.update(filter(None, lit_config.params.get("groups", "").split(",")))

# That group brings a Python of its own.
if "front-ends" not in config.available_features:
    path.append(str(Path(config.python).parent))
config.environment["PATH"] = os.pathsep.join([*path, os.environ["PATH"]])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["PYTHONPATH"] = config.build_dir
for name, value in os.environ.items():
    if name == "HOME" or name.startswith(("PIP_", "CCACHE_", "HF_", "SSL_CERT_")):
        config.environment[name] = value

TO_LLVM = (
    "func.func(convert-linalg-to-loops),convert-bufferization-to-memref,"
    "expand-strided-metadata,lower-affine,convert-vector-to-scf,convert-scf-to-cf,"
    "convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts"
)
config.substitutions += [
    # Stock MLIR as the reference: lowers standard input, and prints the i32 that @main returns.
    (
        "%run-stock",
        f"mlir-opt '--pass-pipeline=builtin.module({TO_LLVM})' | mlir-runner "
        f"-entry-point-result=i32 -shared-libs={config.llvm_lib_dir}/libmlir_c_runner_utils.so",
    ),
    ("%plugin", f"{config.build_dir}/lib/MemPlanPlugin.so"),
    ("%project", config.project_dir),
    ("%build", config.build_dir),
    ("%llvm-lib", config.llvm_lib_dir),
    ("%corpus", config.corpus_dir),
    ("%cuda", config.cuda_dir),
    ("%python", config.python),
    ("%cmake", config.cmake),
    ("%cxx", config.cxx),
    ("%cc", config.cc),
]
