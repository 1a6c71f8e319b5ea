"""The large parser's input: the lower layers of RoBERTa, with a low-rank adapter (LoRA) that training moves."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

import torch
from model import Front, dropped
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from qnlpc.grammars.english.features import plain_spelling

ENCODER = "FacebookAI/roberta-base"
READ_LAYERS = (4, 6, 8)  # Syntax is clearest in the middle layers, so the top four are never run.
FIRST_ADAPTED = 2
RANK = 16
_BATCH_WORDS = 400


class _Adapted(nn.Module):
    """A frozen linear layer plus the product of two thin matrices."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen.weight, frozen.bias
        self.down = nn.Parameter(torch.randn(RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        thin = functional.linear(inputs, self.down.to(inputs.dtype))
        return functional.linear(inputs, *self.frozen).addmm_(thin, self.up.to(inputs.dtype).T)


@cache
def _pretrained() -> tuple[nn.Module, AutoTokenizer]:
    encoder = AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16, num_hidden_layers=max(READ_LAYERS))
    return encoder.eval().requires_grad_(False), AutoTokenizer.from_pretrained(ENCODER)


@cache
def _pieces(word: str) -> list[int]:
    return _pretrained()[1](f" {plain_spelling(word)}", add_special_tokens=False, split_special_tokens=True)[
        "input_ids"
    ][:24]


class EncoderFront(Front):
    """While `remembered` is a dict the adapter rests, and each sentence is encoded only once."""

    def __init__(self, size: int) -> None:
        super().__init__()
        encoder, _ = _pretrained()
        self.adapters = nn.ModuleDict({
            name.replace(".", "/"): _Adapted(module)
            for name, module in encoder.named_modules()
            if isinstance(module, nn.Linear) and "layer" in name and int(name.split(".")[2]) >= FIRST_ADAPTED
        })  # fmt: skip
        width = encoder.config.hidden_size
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))
        self.narrow = nn.Linear(width, size)
        self.remembered: dict[tuple[str, ...], Tensor] | None = None

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        key = name.replace(".", "/")
        is_adapted = key in self.adapters and self.remembered is None
        return (self.adapters[key] if is_adapted else _pretrained()[0].get_submodule(name))(inputs)

    def vectors(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """A row for each word. The pieces of all the sentences lie end to end, so only attention sees padding."""
        encoder, tokeniser = _pretrained()
        rows = [[tokeniser.bos_token_id, *chain(*map(_pieces, words)), tokeniser.eos_token_id] for words in sentences]
        lengths = torch.tensor([len(row) for row in rows])
        is_piece = torch.arange(int(lengths.max())) < lengths[:, None]
        real = is_piece.flatten().nonzero()[:, 0]
        padded = is_piece.flatten().cumsum(0) - 1
        positions = real % is_piece.shape[1] + tokeniser.pad_token_id + 1
        states = encoder.embeddings(input_ids=torch.tensor([list(chain(*rows))]), position_ids=positions[None])[0]
        # Each new number of rows makes torch compile a kernel, so only multiples of 16 are used.
        spare, read = -len(real) % 16, []
        states, real = functional.pad(states, (0, 0, 0, spare)), functional.pad(real, (0, spare))
        with torch.autocast("cpu", enabled=False):
            for depth, layer in enumerate(encoder.encoder.layer):
                at = f"encoder.layer.{depth}"
                query, key, value = (
                    self._linear(f"{at}.attention.self.{role}", states)
                    .index_select(0, padded)
                    .view(*is_piece.shape, encoder.config.num_attention_heads, -1)
                    .transpose(1, 2)
                    .float()
                    for role in ("query", "key", "value")
                )
                mixed = functional.scaled_dot_product_attention(query, key, value, is_piece[:, None, None])
                mixed = mixed.to(states.dtype).transpose(1, 2).reshape(len(padded), -1).index_select(0, real)
                mixed = dropped(self._linear(f"{at}.attention.output.dense", mixed), 0.05, self.training)
                states = layer.attention.output.LayerNorm(states + mixed)
                wide = functional.gelu(self._linear(f"{at}.intermediate.dense", states))
                states = states + dropped(self._linear(f"{at}.output.dense", wide), 0.05, self.training)
                states = layer.output.LayerNorm(states)
                read += [states[: len(states) - spare].float()] * (depth + 1 in READ_LAYERS)
        counts = torch.tensor([n for words in sentences for n in (1, *(len(_pieces(word)) for word in words), 1)])
        is_word = torch.tensor([flag for words in sentences for flag in (False, *[True] * len(words), False)])
        sums = torch.zeros(len(counts), states.shape[1]).index_add(0, torch.repeat_interleave(counts), sum(read))
        return (sums / (len(read) * counts[:, None]))[is_word]

    @torch.no_grad()
    def encode(self, sentences: Sequence[Sequence[str]]) -> Iterator[Tensor]:
        """Each sentence's vectors, for sentences given longest first."""
        self.eval()
        start = 0
        while start < len(sentences):
            batch = sentences[start : start + 1 + _BATCH_WORDS // len(sentences[start])]
            yield from self.vectors(batch).split([len(words) for words in batch])
            start += len(batch)

    def remember(self, sentences: list[tuple[str, ...]]) -> None:
        """Encode sentences once with the frozen encoder, and standardise by what they give."""
        self.remembered, distinct = {}, sorted(set(sentences), key=lambda words: (-len(words), words))
        self.remembered.update(zip(distinct, (vectors.bfloat16() for vectors in self.encode(distinct))))
        sample = torch.cat(list(self.remembered.values())[::10]).float()
        self.mean, self.deviation = sample.mean(0), sample.std(0)

    def forward(self, sentences: list[tuple[str, ...]]) -> Tensor:
        if self.remembered is None:
            vectors = self.vectors(sentences).unflatten(0, (len(sentences), -1))
        else:
            vectors = torch.stack([self.remembered[words] for words in sentences])
        return self.narrow(dropped(((vectors - self.mean) / self.deviation).bfloat16(), 0.2, self.training))

    def exported(self) -> tuple[dict[str, Tensor], dict[str, object]]:
        weight = self.narrow.weight / self.deviation
        tensors = {"narrow.weight": weight.T, "narrow.bias": self.narrow.bias - weight @ self.mean}
        for name, parameter in self.adapters.named_parameters():
            tensors[f"adapter.{name.replace('/', '.')}"] = parameter
        return tensors, {"encoder": ENCODER, "encoder_layers": READ_LAYERS}
