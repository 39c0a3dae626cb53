"""A Llama-shaped model with weights from a seed, so that no download is needed: python -m tests.gpu.seeded SIZE FOLDER.

It says nothing sensible. Most of its tokens are numbers, so that the GSM8K pipeline has answers to pass on.
"""

import string
import sys

import torch
from tokenizers import Tokenizer, decoders, models
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

SIZES = {
    "tiny": {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 2},
    "large": {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16, "num_attention_heads": 32},
}
TEMPLATE = (
    "{% for tool in tools or [] %}tool: {{ tool | tojson }}\n{% endfor %}"
    "{% for turn in messages %}{{ turn.role }}: {{ turn.content }}{{ turn.get('tool_calls', '') }}\n{% endfor %}"
    "assistant:"
)


def build(size, folder):
    words = ["<unk>", "</s>", *string.printable, *map(str, range(10, 1000))]
    letters = Tokenizer(models.BPE({word: id for id, word in enumerate(words)}, [], unk_token="<unk>"))
    letters.decoder = decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=letters, unk_token="<unk>", eos_token="</s>")
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = SIZES[size] | {"num_key_value_heads": SIZES[size]["num_attention_heads"] // 2}
    # Wider weights than usual, so that a reply depends on the whole prompt.
    spread = 2 / shape["hidden_size"] ** 0.5
    config = LlamaConfig(vocab_size=len(words), bos_token_id=None, eos_token_id=1, initializer_range=spread, **shape)
    LlamaForCausalLM(config).to(torch.bfloat16).save_pretrained(folder)


if __name__ == "__main__":
    build(*sys.argv[1:])
