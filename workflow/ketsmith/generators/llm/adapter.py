"""The LoRA adapter and the rows of any new tokens: all that training changes."""

import json
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save
from torch import Tensor

from ketsmith.errors import KetsmithError
from ketsmith.files import atomic, write_text
from ketsmith.generators.llm.base_folder import base_folder
from ketsmith.generators.llm.hardware import Hardware
from ketsmith.generators.llm.network import Network, load_pretrained, open_up

# The first two are peft's own format, so `PeftModel.from_pretrained` opens the folder.
WEIGHTS_FILE, CONFIG_FILE = "adapter_model.safetensors", "adapter_config.json"
NEW_TOKENS_FILE = "new_tokens.safetensors"


def attach_lora(network: Network, rank: int, alpha: float) -> PeftModel:
    """Put LoRA on every linear layer but the head, in place."""
    config = LoraConfig(
        r=rank, lora_alpha=alpha, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    adapted = get_peft_model(network.model, config)
    for module in network.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # autocast would only cast the copy back
    return adapted


def write_tensors(path: Path, tensors: dict[str, Tensor], **metadata: str) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(save({name: t.detach().cpu() for name, t in tensors.items()}, metadata))


def save_adapter(folder: Path, network: Network, adapted: PeftModel) -> None:
    weights = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    write_tensors(folder / WEIGHTS_FILE, weights, format="pt")
    config = adapted.peft_config["default"].to_dict()
    write_text(folder / CONFIG_FILE, json.dumps(config, indent=1, default=sorted))
    if network.new:
        write_tensors(folder / NEW_TOKENS_FILE, dict(network.new))


def base_network(encoding: dict[str, Any], hardware: Hardware) -> Network:
    """The base model, with room for the new tokens of an encoded dataset."""
    model = load_pretrained(base_folder(encoding["base"]), hardware)
    network = open_up(model, len(encoding["length_counts"]) - 1)
    if encoding["new_tokens"]:
        network.add_tokens(encoding["first_new_id"], encoding["new_token_parts"])
    return network


def weights_folder(manifest_path: Path, manifest: dict[str, Any]) -> Path:
    folder = manifest_path.parent / manifest["weights"]
    if not (folder / WEIGHTS_FILE).is_file():
        raise KetsmithError(
            f"the weights of {manifest_path.parent.name} are not in {folder.resolve()}; "
            f"put them back, or delete {manifest_path} to train the model again."
        )
    return folder


@torch.no_grad()
def load_trained(manifest_path: Path, manifest: dict[str, Any], hardware: Hardware) -> Network:
    """A run's best checkpoint, merged into its base model."""
    folder = weights_folder(manifest_path, manifest)
    network = base_network(manifest["encoding"], hardware)
    adapted = PeftModel.from_pretrained(network.model, folder, torch_device=str(hardware.device))
    for module in adapted.modules():
        if isinstance(module, LoraLayer):
            weight = module.get_base_layer().weight
            weight.copy_(weight.float() + module.get_delta_weight("default"))  # rounded just once
    adapted.unload()
    if network.new:
        network.new.load_state_dict(load_file(folder / NEW_TOKENS_FILE))
    return network.eval()
