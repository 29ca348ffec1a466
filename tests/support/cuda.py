"""A stand-in for CUDA: the arithmetic runs on the CPU, under CUDA's rules about devices.

    with pretend_cuda():
        hardware = choose_hardware(Machine("cuda"), "bf16")

Inside, torch reports H100 cards, the Hub is offline, and a tensor that was sent to a card says
that it is there. Mixing devices fails, as does handing NumPy a card's tensor or NCCL the host's.
Flash attention and graphs have stand-ins too.
It shows nothing of CUDA's own kernels, their rounding, speed or memory, and it does not watch
the backward pass.
"""

import os
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import huggingface_hub.constants
import torch
from accelerate.state import AcceleratorState
from support.cuda_kernels import WAITING, Graph, Recorder, flash_attention_forward
from torch import Tensor, distributed
from torch.overrides import TorchFunctionMode
from torch.utils import _device as default_device
from torch.utils._pytree import tree_leaves
from transformers.utils import import_utils

HOST = torch.device("cpu")
CARD_NAME = "Stand-in H100"
# These take tensors of two devices on CUDA too.
CROSSING = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "is_set_to"}


def _tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def _place(tensor):
    """The mark is on the storage, so views and parameters share it."""
    return getattr(tensor.untyped_storage(), "card", tensor.device)


def _marked(result, device):
    if device.type == "cuda":
        for tensor in _tensors(result):
            tensor.untyped_storage().card = device
    return result


class _DeviceRules(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.current_card, self.recorder = 0, Recorder()

    def select(self, device):
        self.current_card = self.resolve(device).index

    def resolve(self, device):
        if isinstance(device, int):
            return torch.device("cuda", device)
        device = torch.device(device)
        return self.resolve(self.current_card) if device == torch.device("cuda") else device

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, call = getattr(func, "__name__", ""), partial(self.call, func, args, kwargs)
        result = call()
        if self.recorder.graph or not self.recorder.may_wait:
            given, made = ({_place(t).type for t in _tensors(x)} for x in (args, result))
            crosses = name in ("to", "cpu", "cuda", "tensor", "as_tensor") and (
                made != {_place(args[0]).type if isinstance(args[0], Tensor) else "cpu"}
            )
            finds = name in WAITING or (name == "where" and len(args) == 1)
            if name == "__setitem__" or made or finds:
                self.recorder.note(call, result, crosses or (finds and "cuda" in given))
        return result

    def call(self, func, args, kwargs):
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        kwargs.pop("pin_memory", None)
        if name == "pin_memory":
            return args[0]
        if name == "__get__":
            return self.attribute(func, args[0])
        if name in ("to", "cpu", "cuda"):
            return self.move(name, args[0], args[1:], kwargs)
        if func in default_device._device_constructors() and kwargs.get("device") is None:
            kwargs["device"] = default_device.CURRENT_DEVICE  # set by `with device:`
        if kwargs.get("device") is not None:
            return self.create(func, args, kwargs)
        return self.compute(name, func, args, kwargs)

    def attribute(self, getter, tensor):
        place = _place(tensor)
        told = {"device": place, "is_cuda": place.type == "cuda", "is_cpu": place == HOST}
        name = getattr(getter.__self__, "__name__", "")
        return told[name] if name in told else _marked(getter(tensor), place)

    def move(self, name, tensor, args, kwargs):
        source, copy = _place(tensor), kwargs.pop("copy", False)
        if name != "to":
            target, dtype = (args[0] if args else name), None
        elif args and isinstance(args[0], Tensor):
            target, dtype = _place(args[0]), args[0].dtype
        else:
            target, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        target = source if target is None else self.resolve(target)
        real = HOST if target.type == "cuda" else target
        return _marked(tensor.to(real, dtype, copy=copy or target != source), target)

    def create(self, func, args, kwargs):
        target = self.resolve(kwargs["device"])
        result = func(*args, **kwargs | {"device": HOST if target.type == "cuda" else target})
        if func is torch.as_tensor and _place(result) != target:
            result = result.clone()  # it may share the memory of its argument
        return _marked(result, target)

    def compute(self, name, func, args, kwargs):
        operands = _tensors(args, kwargs)
        cards = {place for place in map(_place, operands) if place.type == "cuda"}
        if not cards and func is distributed.all_reduce:
            raise RuntimeError("NCCL has no backend for tensors on the cpu")
        if not cards or name in CROSSING:
            return func(*args, **kwargs)
        if name == "histc" and not args[0].is_floating_point():  # only CUDA's counts integers
            return _marked(func(args[0].float(), **kwargs).to(args[0].dtype), cards.pop())
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert a cuda tensor to numpy")
        if name in ("__getitem__", "__setitem__"):  # a card's tensor takes the host's indices
            operands = _tensors(args[0], args[2:])
        places = cards | {_place(tensor) for tensor in operands if tensor.dim()}
        if len(places) > 1:
            raise RuntimeError(f"{name} got tensors on two devices: {sorted(map(str, places))}")
        return _marked(func(*args, **kwargs), cards.pop())


def _also_for_cpu(setter):
    """Autocast on a card has to reach the CPU, where the arithmetic is."""

    def mirrored(device_type, value):
        setter(device_type, value)
        if device_type == "cuda":
            setter("cpu", value)

    return mirrored


def _gloo_for_nccl(start):
    def started(backend, device_id=None, **options):
        assert backend == "nccl", f"cards talk through NCCL, not {backend}"
        assert device_id == torch.device("cuda", torch.cuda.current_device())
        return start("gloo", **options)

    return started


def _always(value):
    return lambda *args, **kwargs: value


def _forget_hardware():
    """transformers and accelerate look once, and would carry the answer in or out."""
    for name, question in vars(import_utils).items():
        if name.startswith("is_torch_") and hasattr(question, "cache_clear"):
            question.cache_clear()
    AcceleratorState._reset_state(reset_partial_state=True)


@contextmanager
def pretend_cuda(cards=1, memory_gb=80, capability=(9, 0)):
    """It holds for the thread that enters it. Each process of a job must enter it itself."""
    rules, memory = _DeviceRules(), int(memory_gb * 2**30)
    properties = SimpleNamespace(
        name=CARD_NAME, total_memory=memory, major=capability[0], minor=capability[1]
    )
    vars(properties).update(memory_clock_rate=2_619_000, memory_bus_width=5120)
    answers = {
        "is_available": cards > 0,
        "device_count": cards,
        "get_device_name": CARD_NAME,
        "get_device_properties": properties,
        "get_device_capability": capability,
        "mem_get_info": (memory, memory),
        "is_current_stream_capturing": False,
        "get_rng_state": torch.zeros(1, dtype=torch.uint8),
        **dict.fromkeys(["memory_allocated", "max_memory_allocated"], 0),
        **dict.fromkeys(["memory_reserved", "max_memory_reserved"], 0),
        **dict.fromkeys(["synchronize", "empty_cache", "reset_peak_memory_stats"]),
    }
    patches = [
        patch.multiple(torch.cuda, **{name: _always(value) for name, value in answers.items()}),
        patch.multiple(
            torch.cuda, set_device=rules.select, current_device=lambda: rules.current_card
        ),
        patch.multiple(
            torch.cuda,
            CUDAGraph=Graph,
            graph=rules.recorder.recording,
            set_sync_debug_mode=rules.recorder.set_sync_debug_mode,
            stream=nullcontext,
            current_stream=_always(None),
        ),
        patch.object(torch.ops.aten, "_flash_attention_forward", flash_attention_forward),
        patch.multiple(
            torch,
            set_autocast_enabled=_also_for_cpu(torch.set_autocast_enabled),
            set_autocast_dtype=_also_for_cpu(torch.set_autocast_dtype),
        ),
        patch.object(torch.version, "cuda", "13.0"),
        patch.multiple(
            torch.accelerator,
            current_accelerator=_always(torch.device("cuda")),
            current_stream=_always(SimpleNamespace(is_capturing=_always(False))),
        ),
        patch.object(
            distributed, "init_process_group", _gloo_for_nccl(distributed.init_process_group)
        ),
        patch.object(huggingface_hub.constants, "HF_HUB_OFFLINE", True),
        # transformers would load the weights in other threads, which the rules do not reach.
        patch.dict(os.environ, HF_HUB_OFFLINE="1", HF_DEACTIVATE_ASYNC_LOAD="1"),
    ]
    _forget_hardware()
    with ExitStack() as stack:
        stack.callback(_forget_hardware)
        stack.callback(torch.use_deterministic_algorithms, False)
        for context in [*patches, rules]:
            stack.enter_context(context)
        yield rules.recorder
