"""Writes two small models as GGUF files, the format that both servers load.

They are made from the publishers' own weights, since llama.cpp's converter needs PyTorch.
"""

import json
import re
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

from rag.models.onnx.graphs import Floats, Weights

CHAT_MODEL = "ibm-granite/granite-4.0-350m"  # the smallest we found that calls tools
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_BERT_PARTS = {
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
}
# Granite's conversation format, in Ollama's template language, with JSON spaced as in its own.
_TEMPLATE = """\
<|start_of_role|>system<|end_of_role|>{{ .System }}{{ if .Tools }}

PREFIX{{ range .Tools }}
{"type": "function", "function": {"name": "{{ .Function.Name }}", \
"description": {{ json .Function.Description }}, "parameters": {{ json .Function.Parameters }}}}\
{{ end }}SUFFIX{{ end }}<|end_of_text|>
{{ range .Messages }}{{ if eq .Role "tool" }}<|start_of_role|>user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response><|end_of_text|>
{{ else if ne .Role "system" }}<|start_of_role|>{{ .Role }}<|end_of_role|>{{ .Content }}\
{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ "{" }}{{ $comma := "" }}\
{{ range $name, $value := .Function.Arguments }}{{ $comma }}"{{ $name }}": {{ json $value }}\
{{ $comma = ", " }}{{ end }}}}
</tool_call>{{ end }}{{ end }}<|end_of_text|>
{{ end }}{{ end }}<|start_of_role|>assistant<|end_of_role|>"""


def ollama_template() -> str:
    """So small a model calls tools only when it is told of them in the words it was trained on."""
    own = (_fetched(CHAT_MODEL)[0] / "chat_template.jinja").read_text(encoding="utf-8")
    template = _TEMPLATE
    for part, words in re.findall(r"set tools_system_message_(prefix|suffix) = '(.*)'", own):
        template = template.replace(part.upper(), json.loads(f'"{words}"'))
    return template


def write_chat_model(target: Path) -> None:
    source, config, tokenizer = _fetched(CHAT_MODEL)
    weights, writer = Weights(source / "model.safetensors"), _writer(target, "granite", config)
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer.add_head_count_kv(key_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(_add_token_types(writer, tokenizer))
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((source / "chat_template.jinja").read_text(encoding="utf-8"))
    tensors = {"token_embd": weights["embed_tokens.weight"], "output_norm": weights["norm.weight"]}
    for layer in range(config["num_hidden_layers"]):

        def weight(name: str, layer: int = layer) -> Floats:
            return weights[f"layers.{layer}.{name}.weight"]

        gate, up = np.split(weight("shared_mlp.input_linear"), 2)
        block = {
            "attn_norm": weight("input_layernorm"),
            "attn_q": _interleaved(weight("self_attn.q_proj"), heads),
            "attn_k": _interleaved(weight("self_attn.k_proj"), key_heads),
            "attn_v": weight("self_attn.v_proj"),
            "attn_output": weight("self_attn.o_proj"),
            "ffn_norm": weight("post_attention_layernorm"),
            "ffn_gate": gate,
            "ffn_up": up,
            "ffn_down": weight("shared_mlp.output_linear"),
        }
        tensors |= {f"blk.{layer}.{name}": values for name, values in block.items()}
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for name, values in tensors.items():
        if values.ndim == 1:
            writer.add_tensor(f"{name}.weight", values)
        else:
            packed = gguf.quants.quantize(values, eight_bits)
            writer.add_tensor(f"{name}.weight", packed, raw_dtype=eight_bits)
    _finish(writer)


def write_embedder(target: Path) -> None:
    source, config, tokenizer = _fetched(EMBEDDER)
    weights, writer = Weights(source / "model.safetensors"), _writer(target, "bert", config)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    writer.add_token_list([_marked(token) for token in _add_token_types(writer, tokenizer)])
    ids = tokenizer["model"]["vocab"]
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_eos_token_id(ids["[SEP]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])
    parts = {
        "embeddings.word_embeddings": "token_embd",
        "embeddings.position_embeddings": "position_embd",
        "embeddings.token_type_embeddings": "token_types",
        "embeddings.LayerNorm": "token_embd_norm",
    }
    for layer in range(config["num_hidden_layers"]):
        for theirs, ours in _BERT_PARTS.items():
            parts[f"encoder.layer.{layer}.{theirs}"] = f"blk.{layer}.{ours}"
    for theirs, ours in parts.items():
        for kind in ("weight", "bias"):
            if f"{theirs}.{kind}" in weights:
                writer.add_tensor(f"{ours}.{kind}", weights[f"{theirs}.{kind}"])
    _finish(writer)


def _fetched(name: str) -> tuple[Path, Any, Any]:
    """The model's folder, its configuration and its tokenizer."""
    files = ["config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors"]
    folder = Path(snapshot_download(name, allow_patterns=files))
    config, tokenizer = (json.loads((folder / file).read_bytes()) for file in files[:2])
    return folder, config, tokenizer


def _writer(target: Path, architecture: str, config: Any) -> Any:
    writer = gguf.GGUFWriter(target, architecture)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    return writer


def _add_token_types(writer: Any, tokenizer: Any) -> list[str]:
    """Returns the tokens, in the order of their ids."""
    types = gguf.TokenType
    tokens = {number: (text, types.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = types.CONTROL if added["special"] else types.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_token_types([tokens[number][1] for number in sorted(tokens)])
    return [tokens[number][0] for number in sorted(tokens)]


def _marked(token: str) -> str:
    """WordPiece marks a word's later pieces, and GGUF its first."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else f"▁{token}"


def _interleaved(matrix: Floats, heads: int) -> Floats:
    """llama.cpp rotates neighbouring rows, where the original pairs each head's two halves."""
    halves = matrix.reshape(heads, 2, -1, matrix.shape[1])
    return halves.swapaxes(1, 2).reshape(matrix.shape)


def _finish(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
