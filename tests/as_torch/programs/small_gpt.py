"""Trains a small GPT on a rhyme, saves it to the given file, and writes with a loaded copy."""

import math
import sys

import torch
from torch import nn
from torch.nn import functional as F

TEXT = "one two three four five once i caught a fish alive " * 4
LETTERS = sorted(set(TEXT))
TOKENS = torch.tensor([LETTERS.index(letter) for letter in TEXT], dtype=torch.long)
WIDTH, HEADS, CONTEXT = 16, 2, 8
torch.manual_seed(3)


class Block(nn.Module):
    def __init__(self, is_fused):
        super().__init__()
        self.is_fused = is_fused
        self.norm_1, self.norm_2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH, bias=False)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        gelu = nn.GELU("tanh" if is_fused else "none")
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 32), gelu, nn.Linear(32, WIDTH), nn.Dropout(0.1))
        self.register_buffer("allowed", torch.tril(torch.ones(CONTEXT, CONTEXT)))

    def forward(self, x):
        B, T, C = x.size()
        parts = self.qkv(self.norm_1(x)).split(C, dim=2)
        q, k, v = (part.view(B, T, HEADS, C // HEADS).transpose(1, 2) for part in parts)
        if self.is_fused:
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        else:
            scores = q @ k.transpose(-2, -1) * (1.0 / math.sqrt(k.size(-1)))
            scores = scores.masked_fill(self.allowed[:T, :T] == 0, float("-inf"))
            mixed = F.dropout(F.softmax(scores, dim=-1), 0.1, self.training) @ v
        x = x + self.mix(mixed.transpose(1, 2).contiguous().view(B, T, C))
        return x + self.mlp(self.norm_2(x))


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        tables = {"tokens": len(LETTERS), "positions": CONTEXT}
        self.tables = nn.ModuleDict({name: nn.Embedding(n, WIDTH) for name, n in tables.items()})
        self.blocks = nn.ModuleList([Block(is_fused) for is_fused in (False, True)])
        self.head = nn.Linear(WIDTH, len(LETTERS), bias=False)
        self.tables.tokens.weight = self.head.weight
        self.apply(self.start)

    def start(self, module):
        if isinstance(module, nn.Linear | nn.Embedding):
            torch.nn.init.normal_(module.weight, mean=0.0, std=0.1)

    def forward(self, tokens):
        x = self.tables.tokens(tokens)
        x += self.tables.positions(torch.arange(tokens.size(1), device=tokens.device))
        for block in self.blocks:
            x = block(x)
        return self.head(x)

    @torch.no_grad()
    def write(self, tokens, count):
        for _ in range(count):
            logits = self(tokens[:, -CONTEXT:])[:, -1, :] / 0.8
            logits[logits < torch.topk(logits, 3)[0][:, [-1]]] = -float("inf")
            tokens = torch.cat((tokens, torch.multinomial(logits.softmax(-1), 1)), dim=1)
        return "".join(LETTERS[token] for token in tokens[0].tolist())


model = GPT()
matrices = [weight for weight in model.parameters() if weight.dim() >= 2]
vectors = [weight for weight in model.parameters() if weight.dim() < 2]
optimizer = torch.optim.AdamW([{"params": matrices}, {"params": vectors, "weight_decay": 0.0}])
print(sum(weight.numel() for weight in model.parameters()), "weights")
for step in range(20):
    for group in optimizer.param_groups:
        group["lr"] = 0.02 * min(1, (step + 1) / 5)
    starts = torch.randint(len(TOKENS) - CONTEXT, (6,))
    batch = torch.stack([TOKENS[start : start + CONTEXT + 1] for start in starts])
    loss = F.cross_entropy(model(batch[:, :-1]).view(-1, len(LETTERS)), batch[:, 1:].reshape(-1))
    optimizer.zero_grad(set_to_none=True)
    loss.backward()
    optimizer.step()
    print(f"step {step}: {loss:.5f}")

torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, sys.argv[1])
loaded = GPT().eval()
loaded.load_state_dict(torch.load(sys.argv[1], map_location="cpu")["model"])
print(loaded.write(torch.zeros((1, 1), dtype=torch.long), 20))
