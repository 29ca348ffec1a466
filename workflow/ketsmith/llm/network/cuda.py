"""Starting a CUDA card: whether this build of torch can use it, and which kernels may run on it."""

import ctypes
import os

import torch

from ketsmith.errors import KetsmithError

ANOTHER_BUILD = 'see "Another build of torch" in docs/cluster.md'


def driver_cuda_version() -> str | None:
    """The newest CUDA that this machine's NVIDIA driver runs, such as "12.4", if it has one."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return f"{version.value // 1000}.{version.value % 1000 // 10}" if version.value else None


def _versions() -> str:
    built, driver = torch.version.cuda, driver_cuda_version()
    build = f"built for CUDA {built}" if built else "built without CUDA"
    node = f"this node's driver runs CUDA {driver}" if driver else "this node has no NVIDIA driver"
    return f"torch {torch.__version__} was {build}, and {node}"


def _major(version: str) -> int:
    return int(version.partition(".")[0])


def too_few_cards(wanted: int, found: int) -> KetsmithError:
    built, driver = torch.version.cuda, driver_cuda_version()
    if not built:
        advice = f"install a CUDA build: {ANOTHER_BUILD}"
    elif driver and _major(driver) < _major(built):  # within a major version, any driver serves
        advice = f"install a build for CUDA {_major(driver)}: {ANOTHER_BUILD}"
    else:
        advice = "check the GPU partition and how many GPUs the job asks for"
    return KetsmithError(
        f"this job needs {wanted} CUDA GPU(s), but can use {found}. {_versions()}; {advice}."
    )


def _use_prebuilt_kernels() -> None:
    # From 2.13, torch hands some products to Triton, which needs gcc and Python.h on the node.
    # The rotary embedding and the first decoding step each have such a product.
    if native := getattr(torch.backends, "python_native", None):
        for language in native.all_dsls:
            getattr(native, language).disable()
    # cuDNN, the first choice on an H100, builds a plan for each shape, and no two batches match.
    torch.backends.cuda.enable_cudnn_sdp(False)


def _repeat_exactly() -> None:
    """Some kernels add in whatever order their threads finish, and a seed then fixes no model."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # read before the first product
    torch.use_deterministic_algorithms(True)
    # That would also fill every new tensor, and no code here reads one before it writes it.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


def start_card(index: int, dtype: torch.dtype) -> torch.device:
    """Make this card the process's own, once it has shown that it computes."""
    device = torch.device("cuda", index)
    _use_prebuilt_kernels()
    _repeat_exactly()
    try:
        torch.cuda.set_device(device)
        torch.ones(2, device=device).sum().item()
    except RuntimeError as error:
        raise KetsmithError(
            f"GPU {index} cannot compute ({str(error).splitlines()[0]}). {_versions()}; if the "
            f"card is sound and free, {ANOTHER_BUILD}."
        ) from None
    if dtype == torch.bfloat16 and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise KetsmithError(
            f"{torch.cuda.get_device_name(device)} has no bf16; ask for an A100 or a newer card."
        )
    return device
