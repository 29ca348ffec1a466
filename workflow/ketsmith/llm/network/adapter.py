"""The LoRA adapter and the rows of any new tokens: all that training changes."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from peft.tuners.lora import LoraLayer, ParamWrapper
from torch import Tensor, nn

from ketsmith.errors import DamagedWeights
from ketsmith.files import read_json, write_text
from ketsmith.jobs.store import weights_folder
from ketsmith.jobs.tensor_files import read_weights, tensors_digest, write_tensors
from ketsmith.llm.base.folder import base_folder
from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.network.flash import use_flash_attention
from ketsmith.llm.network.fused import fuse_lora, fuse_norms
from ketsmith.llm.network.hardware import Hardware
from ketsmith.llm.network.network import Network, NewRows
from ketsmith.llm.network.pretrained import load_pretrained, open_up
from ketsmith.llm.network.token_rows import TokenRows
from ketsmith.llm.trained import Trained

# The first two are peft's own format, so `PeftModel.from_pretrained` opens the folder.
WEIGHTS_FILE, CONFIG_FILE = "adapter_model.safetensors", "adapter_config.json"
NEW_TOKENS_FILE = "new_tokens.safetensors"
MOST_WEIGHTS_OF_A_NARROW_LAYER = 2**16
Rows = Callable[[Network, Encoding], NewRows]


def _is_narrow(layer: Any) -> bool:
    """Not in bf16, which would round a small change of a weight away."""
    linear = isinstance(layer, nn.Linear) and layer.weight.dtype == torch.float32
    return linear and layer.weight.numel() <= MOST_WEIGHTS_OF_A_NARROW_LAYER


def _as_one_matrix(layer: Any, inputs: Tensor) -> Tensor:
    base = layer.get_base_layer()
    return nn.functional.linear(inputs, base.weight + layer.get_delta_weight("default"), base.bias)


def attach_lora(network: Network, rank: int, alpha: float) -> PeftModel:
    """Put LoRA on every linear layer that text passes through, but the head, in place."""
    config = LoraConfig(
        r=rank, lora_alpha=alpha, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    if network.shape is not network.model.config:  # it also reads images or sound
        for_text = set(network.model.get_decoder().modules())
        layers = network.model.named_modules()
        config.exclude_modules = {
            n for n, m in layers if isinstance(m, nn.Linear) and m not in for_text
        }
    adapted, on_card = get_peft_model(network.model, config), network.device.type == "cuda"
    for module in network.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # autocast would only cast the copy back
            narrow = _is_narrow(module.get_base_layer()) and not on_card
            if narrow and network.new and network.new.merges_narrow_layers:
                module.forward = partial(_as_one_matrix, module)
    if on_card:
        fuse_lora(network)
    return adapted


@torch.no_grad()
def merge(adapted: PeftModel) -> None:
    """Add LoRA to the weights, and take its layers out."""
    for module in adapted.modules():
        if isinstance(module, ParamWrapper):  # the experts and the router of a mixture
            module.merge()
        elif isinstance(module, LoraLayer):
            weight = module.get_base_layer().weight
            weight.copy_(weight.float() + module.get_delta_weight("default"))  # rounded just once
    adapted.unload()


def save_adapter(folder: Path, network: Network, adapted: PeftModel) -> None:
    weights = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    write_tensors(folder / WEIGHTS_FILE, weights, format="pt")
    config = adapted.peft_config["default"].to_dict()
    write_text(folder / CONFIG_FILE, json.dumps(config, indent=1, default=sorted))
    if network.new:
        write_tensors(folder / NEW_TOKENS_FILE, dict(network.new.weights))


def open_network(model: Any, longest: int) -> Network:
    """On a card, with the fast kernels that pass their trial there."""
    network = open_up(model, longest)
    if network.device.type == "cuda":
        fuse_norms(network)
        use_flash_attention(network)
    return network


def base_network(
    encoding: Encoding, hardware: Hardware, rows: Rows | None = None, near: Path = Path()
) -> Network:
    """The base model, with room for the new tokens of an encoded dataset."""
    model = load_pretrained(base_folder(encoding.base, near), hardware)
    if encoding.base_rows:
        model.resize_token_embeddings(encoding.base_rows)
    network = open_network(model, encoding.longest)
    network.new_scale = encoding.embedding_scale
    if encoding.new_tokens:
        with torch.no_grad():
            network.add_tokens(encoding.first_new_id, (rows or TokenRows)(network, encoding))
    if encoding.head_ids:
        network.cut_head(encoding.head_ids)
    return network


def _stored_digest(folder: Path) -> str:
    """That of the trained weights in these files, by the names that they had in training."""
    stored = read_weights(folder / WEIGHTS_FILE)
    weights = {name.removeprefix("base_model."): tensor for name, tensor in stored.items()}
    if (folder / NEW_TOKENS_FILE).exists():
        rows = read_weights(folder / NEW_TOKENS_FILE)
        weights |= {f"new.weights.{name}": rows[name] for name in rows.keys() & {"input", "head"}}
    return tensors_digest(weights)


@torch.no_grad()
def load_trained(trained: Trained, hardware: Hardware, rows: Rows | None = None) -> Network:
    """A run's best checkpoint, merged into its base model."""
    if not trained.adapted:
        return base_network(trained.encoding, hardware, rows, trained.manifest).eval()
    folder = weights_folder(trained.manifest)
    # Earlier releases recorded no digests of the files, but one of the trained weights in them.
    unchecked = "files" not in read_json(trained.manifest)["training"]
    if unchecked and _stored_digest(folder) != trained.weights_digest:
        raise DamagedWeights(folder.resolve())
    network = base_network(trained.encoding, hardware, rows, trained.manifest)
    adapted = PeftModel.from_pretrained(network.model, folder, torch_device=str(hardware.device))
    merge(adapted)
    if network.new:
        network.new.weights.load_state_dict(read_weights(folder / NEW_TOKENS_FILE))
    return network.eval()
