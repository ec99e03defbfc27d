"""The torch programs of `torch_fixtures.py`: for each family, the inputs and what is computed from them."""

import torch
from torch import nn
from torch.nn import functional as fn

INF = float("inf")
torch.manual_seed(0)


def floats(*shape):
    return torch.randn(shape)


def ints(rows, dtype=torch.int64):
    return torch.tensor(rows, dtype=dtype)


def functions(x, p, i):
    names = "abs neg sign floor ceil round trunc frac square reciprocal exp exp2 expm1 sigmoid sin cos tan atan sinh"
    yield from (getattr(torch, name)(x) for name in f"{names} cosh tanh asinh erf deg2rad".split())
    names = "sqrt rsqrt log log2 log10 log1p asin acos atanh"
    yield from (getattr(torch, name)(p) for name in names.split())
    yield from (torch.acosh(p + 1), torch.sin(i), ~i, torch.sign(i), x**2, x**3, p**0.5, p**-0.5, p**x, 2**x, i**2)


def special_numbers(x):
    yield from (x.isnan(), x.isinf(), x.isposinf(), x.isneginf(), x.isfinite(), x.nan_to_num(), x.nan_to_num(1, 2, 3))
    yield from (x.sign(), x.relu(), x.clamp(-1, 1), x.max(), x.argmax())


def arithmetic(x, y, i, j, u, h):
    yield from (x + y, x.add(y, alpha=2), x - 3, x.sub(y, alpha=0.5), 2 - x, x * y, x * 0.1, x / y, x / 3, i / j)
    yield from (i + x, i * 0.5, u + 200, u + j, u.to(torch.int8) + u, h + x, h * 0.1, h / 7, h + y.sum(), j + i.sum())
    yield from (i // j, i % j, i.fmod(j), x % 0.7, x.fmod(y), i // -2, (i > 0) + (j > 0), (i > 0) * x)
    yield from (a.div(b, rounding_mode=mode) for a, b in ((x, y), (i, j), (i, 2)) for mode in ("floor", "trunc"))
    yield from (x.atan2(y), x.maximum(y), x.minimum(i), x.clamp(min=0), x.clamp(max=y), i.clamp(-1.5, 2.5))
    yield from (i & j, i | j, i.bitwise_xor(j), i << 2, i >> 1, u >> 1, x.addcmul(y, x, value=2), x.addcdiv(x, y), x.lerp(y, 0.3))
    yield from (x == y, i != j, i < 2.5, x <= y, x > 0, i >= x, i.logical_and(x), i.logical_xor(j), i.logical_not())
    yield from (torch.where(i > 0, x, i), torch.where(i > 0, 1.0, y), x.masked_fill(i < 0, -INF))
    yield from (x.long(), i.bool(), x.double(), x.half(), i.to(torch.uint8), i.type_as(x), x.view(torch.int32))


def activations(x, w):
    names = "relu relu6 gelu silu mish hardsigmoid hardswish hardtanh logsigmoid leaky_relu elu celu selu softplus"
    yield from (getattr(fn, name)(x * 3) for name in f"{names} hardshrink softshrink glu".split())
    yield from (fn.gelu(x, approximate="tanh"), fn.leaky_relu(x, 0.2), fn.prelu(x, w), fn.elu(x, 2), fn.celu(x, 2))
    yield from (fn.softplus(x, 2, 1), fn.threshold(x, 0.1, 5), fn.dropout(x, 0.5, training=False))


def views(x, m):
    yield from (x.view(-1, 4), x.flatten(1), m.unflatten(1, (2, -1)), x[:1].squeeze(), x.squeeze(0), m.unsqueeze(-1))
    yield from (x.permute(2, 0, 1), x.transpose(0, -1), m.t(), m.T, x.movedim(0, 2), m[:1].expand(2, -1, -1))
    yield from (m[1:, -3:9:2], x[-1], x[..., 1], m.narrow(1, -3, 2), x.flip(0, 2), m.roll(5), m.roll((1, -1), (0, 1)))
    yield from (m[0].repeat(2, 2), m.tile(2), m.repeat_interleave(2, 0), m.unfold(1, 2, 2), m.tril(), m.triu(1))
    yield from (m.diagonal(1), x.diagonal(-1, 2, 1), torch.cat([m, m.long()], -1), torch.stack([m, -m], -1))
    yield from (*m.split(3, 1), *m.split([1, 2]), *m.chunk(2), *x.unbind(1), *m.split(9))
    yield from (fn.pad(m, (1, -1, 0, 1), value=2), *(fn.pad(x, (1, 1), mode) for mode in ("reflect", "replicate")))
    yield fn.pad(x, (1, 2), "circular")


def indexing(x, m, i, k):
    yield from (fn.embedding(k, m), m.index_select(1, i), m.gather(1, k), m[i], m[:, -i], m[i, i], x[:, k, 0])
    yield from (x[i % 2, :, i % 2], x[:, i, i % 2], fn.one_hot(i, 3), m.index_put((i,), m[0]))
    yield from (m.index_put((k, k), m[0, 0], accumulate=True), m.index_put((m > 0,), m[0, 0]))
    yield from (m.scatter(1, k, -m), m.scatter(0, k, 7), m.scatter_add(1, k, m), m.scatter_reduce(0, k, m, "amax"))
    yield from (m.index_put((i,), m[:2], accumulate=True), m.select_scatter(m[0], 0, 1))
    yield from (m.slice_scatter(m[:, :2], 1, 1, 4, 2), m.slice_scatter(m[:1], 0, 2))
    yield torch.ops.aten.index_put(x, [None, i], x[:, :2] * 2)


def creation(x):
    yield from (torch.zeros(2), torch.ones(2, dtype=torch.int32), torch.full((2,), 3), torch.full_like(x, 0.1))
    yield from (torch.zeros_like(x), x.new_ones(2), x.new_full((2,), 5), torch.scalar_tensor(2), torch.eye(2, 3))
    yield from (torch.arange(3), torch.arange(2, 5), torch.arange(7, 0, -3), torch.arange(0.5, 1, 0.15))
    yield from (torch.linspace(-1, 2, 4), torch.fill(torch.empty_like(x), 2))
    yield torch.ops.aten.copy(torch.empty(2, 2), x)


def reductions(x, i):
    yield from (x.sum(), x.sum((0, -1), True), i.sum(0), x.prod(1), x.prod(), x.mean(), x.mean(-1), x.amax((1, 2)))
    yield from (x.amin(0, True), x.min(), *x.max(1), *x.min(-1, True), x.argmax(), x.argmin(1, True), (i > 0).any())
    yield from ((i > 0).all(1), i.any(0, True), x.var(), x.var(1, False), x.std((0, 1), correction=2, keepdim=True))
    yield from (*torch.var_mean(x, 1), x.logsumexp(1), x.cumsum(1), i.cumsum(0), x.cumprod(-1))
    yield from (torch.linalg.vector_norm(x, order, 1) for order in (0, 1, 2, 3, INF))
    yield from (*x.topk(2, 1), *x.topk(1, largest=False), *x.sort(1, descending=True), x.argsort())


def norms(x, w, b):
    yield from (x.softmax(1), x.log_softmax(-1), x.half().softmax(0, torch.float32), fn.normalize(x))
    yield from (
        fn.layer_norm(x, (4, 2)),
        fn.layer_norm(x.transpose(1, 2), (4,), w, b, 0.1),
        fn.rms_norm(x.transpose(1, 2), (4,), w, 0.1),
    )
    yield from (fn.batch_norm(x, b, w * w, w, b), fn.group_norm(x, 2, w, b))
    yield from torch.native_layer_norm(x, (4, 2), None, None, 0.1)


def products(x, m, v):
    yield from (x @ m, m.T @ m, x @ x.transpose(1, 2), x @ v, v @ m, v @ v, m.T.mv(v), v.outer(m[0]), x.bmm(x.transpose(1, 2)))
    yield from (fn.linear(x, m.T, m[0]), m[0].addmm(m.T, m, beta=2, alpha=3), v[:2].baddbmm(x, x.transpose(1, 2), beta=0))
    yield torch.einsum("bij,jk->kbi", x, m)


def attention(q, k, mask):
    attend = fn.scaled_dot_product_attention
    yield from (attend(q, q, -q), attend(q, q, q, is_causal=True, scale=0.3), attend(q, q, q, mask))
    yield from (attend(q, q, q, mask > 0), attend(q, k, -k, enable_gqa=True))


def convolutions(x, w, b):
    yield from (fn.conv2d(x, w, b, 2, 1), fn.conv2d(x, w[:, :1], None, (1, 2), 0, (2, 1), 2))
    yield from (fn.conv1d(x[0, :, 0], w[:, :, 0], b, padding=1), fn.conv3d(x[None], w[None, :1], stride=2))
    yield fn.conv_transpose2d(x[..., :2, :2], w, b, 2, 1, 1)
    yield fn.conv_transpose1d(x[:, :, 0], w[:, :, 0], None, 2, 2, 0, 2, 2)


def pools(x):
    yield from (fn.max_pool2d(x, 2), *fn.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True))
    yield from (fn.max_pool1d(x[0], 2, 2, 1, ceil_mode=True), fn.max_pool2d(x, 2, 1, 0, 2), fn.max_pool3d(x, (1, 2, 2)))
    yield from (fn.avg_pool2d(x, 3, 2, 1, ceil, pad) for ceil in (False, True) for pad in (False, True))
    yield from (fn.avg_pool2d(x, 2, divisor_override=3), fn.avg_pool1d(x[0], 2, ceil_mode=True))
    yield from (fn.adaptive_avg_pool2d(x, size) for size in (1, (2, 5)))
    yield fn.adaptive_max_pool2d(x, (2, 1))


def upsampling(x):
    resize = fn.interpolate
    yield from (resize(x, scale_factor=2), resize(x, (3, 4)), resize(x[0], scale_factor=1.7))
    yield from (resize(x, (3, 5), mode="bilinear", align_corners=corners) for corners in (False, True))
    yield from (fn.pixel_shuffle(x.repeat(1, 4, 1, 1).cumsum(1), 2), fn.pixel_unshuffle(x.repeat(1, 1, 1, 2), 2))


def unsimplified(x, i):
    """torch-mlir's simplifier rejects these, crashes on them, or changes what they mean."""
    yield from (x.erfc(), x.rad2deg(), i | 2, i ^ i.flip(0), x.mT, torch.tensor([1.5, 2]) + x, x.select_scatter(x[0], 0, -1))
    yield from (x.index_add(1, i, x, alpha=2), x.index_copy(0, i, -x), fn.rms_norm(x, (2,)))
    yield from (fn.batch_norm(x, None, None, x[0], x[1], True), fn.instance_norm(x[None], weight=x[0], eps=0.1))
    yield from (fn.conv1d(x, x[None], padding="same"), fn.adaptive_avg_pool2d(x[None], (1, 3)))
    yield from (x.diff(), i.diff(2, 0, i[:1], i))
    yield from (fn.interpolate(x[None], 5, mode="nearest-exact"), fn.interpolate(x[None], scale_factor=1.7, mode="linear"))


def llama_block(x, w):
    """Rotary positions, grouped heads and a gated feed-forward layer."""
    angles = torch.arange(3.0).outer(100 ** -(torch.arange(2) / 2)).repeat(1, 2)

    def rotated(heads):
        return heads * angles.cos() + torch.cat([-heads[..., 2:], heads[..., :2]], -1) * angles.sin()

    normal = x * (x.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()
    q, k, v = fn.linear(normal, w).view(1, 3, 4, 4).transpose(1, 2).split([2, 1, 1], 1)
    mixed = fn.scaled_dot_product_attention(rotated(q), rotated(k), v, is_causal=True, enable_gqa=True)
    x = x + mixed.transpose(1, 2).flatten(2)
    gate, up = fn.linear(fn.rms_norm(x, (8,), w[0], 1e-6), w).chunk(2, -1)
    yield x + fn.silu(gate) * up


FAMILIES = {
    functions: (floats(3), torch.rand(3), ints([-3, 0, 2])),
    special_numbers: (torch.tensor([1.5, INF, float("nan"), -INF]),),
    arithmetic: (
        floats(4),
        floats(4),
        ints([-7, 7, 0, 5]),
        ints([2, -2, 3, 5], torch.int32),
        ints([1, 100, 200, 255], torch.uint8),
        floats(4).half(),
    ),
    activations: (floats(2, 2), floats(2)),
    views: (floats(2, 3, 2), floats(3, 4)),
    indexing: (floats(2, 3, 2), floats(3, 4), ints([2, 0]), ints([[0, 2], [1, 0]])),
    creation: (floats(2),),
    reductions: (floats(2, 3, 2), ints([[0, 2], [-1, 3]], torch.int32)),
    norms: (floats(2, 4, 2), floats(4), floats(4)),
    products: (floats(2, 2, 3), floats(3, 2), floats(3)),
    attention: (floats(1, 4, 2, 2), floats(1, 2, 3, 2), torch.tensor([[0.5, -1], [-2, -0.3]])),
    convolutions: (floats(1, 2, 4, 3), floats(2, 2, 2, 2), floats(2)),
    pools: (floats(1, 1, 4, 5),),
    upsampling: (floats(1, 1, 2, 3),),
    unsimplified: (floats(2, 2), ints([1, 0])),
    llama_block: (floats(1, 3, 8), floats(16, 8) / 4),
}


class Program(nn.Module):
    def __init__(self, family):
        super().__init__()
        self.family = family

    def forward(self, *inputs):
        return tuple(self.family(*inputs))
