"""A Biscuit signer at lambda = 128 that shares no code with impl/, and can cheat on its hashes."""

from functools import reduce
from hashlib import shake_256
from io import BytesIO

KAPPA, VARIABLES, EQUATIONS = 16, 50, 52

_POWERS = [1]
for _ in range(254):
    _POWERS.append(_POWERS[-1] << 1 ^ (0x11D if _POWERS[-1] & 0x80 else 0))
_LOG = {power: exponent for exponent, power in enumerate(_POWERS)}


def mul(a, b):
    pairs = zip(a, b, strict=True)
    return bytes(_POWERS[(_LOG[x] + _LOG[y]) % 255] if x and y else 0 for x, y in pairs)


def add(*vectors):
    return reduce(int.__xor__, map(int.from_bytes, vectors)).to_bytes(len(vectors[0]))


def apply(matrix, vector):
    return bytes(reduce(int.__xor__, mul(row, vector)) for row in matrix)


def xof(*parts):
    """Returns a function that reads on from the output. An integer is a two-byte index."""
    data = b"".join(p.to_bytes(2, "little") if isinstance(p, int) else p for p in parts)
    return BytesIO(shake_256(data).digest(1 << 14)).read


def draw_system(seed, canonical):
    read = xof(seed)
    identity = [bytes(j == k for j in range(VARIABLES)) for k in range(VARIABLES)]
    system = []
    for fixed in ([], [], identity if canonical else []):
        constants = read(EQUATIONS)
        system.append((constants, fixed + [read(VARIABLES) for _ in range(EQUATIONS - len(fixed))]))
    return system


def grow_tree(salt, e, root, depth):
    levels = [[root]]
    for d in range(depth):
        reads = [xof(b"\3", salt, e, d, j, node) for j, node in enumerate(levels[d])]
        levels.append([read(KAPPA) for read in reads for _ in range(2)])
    return levels


def check_values(system, t, shares, epsilon):
    """Each party's alpha and v."""
    triples = []
    for i, (s, _, _) in enumerate(shares):
        x, y, z = (add(apply(rows, s), b"" if i else constants) for constants, rows in system)
        triples.append((x, y, add(z, b"" if i else t)))
    pairs = list(zip(triples, shares, strict=True))
    alphas = [add(mul(epsilon, x), a) for (x, _, _), (_, a, _) in pairs]
    return alphas, [add(mul(add(*alphas), y), mul(epsilon, z), c) for (_, y, z), (_, _, c) in pairs]


def by_axis(alphas, vs, depth):
    def half(values, axis, bit):
        return add(*(value for i, value in enumerate(values) if i >> axis & 1 == bit))

    halves = [half(alphas, axis, bit) for axis in range(depth) for bit in (0, 1)]
    return halves, [half(vs, axis, 0) for axis in range(depth)]


def sign(variant, parties, repetitions, sk, message, coins, halved=()):
    """Signs with an expanded key and at most 256 parties. The signer zeroes the second half of
    each hash named in `halved` as soon as it has it, and carries on from the altered value."""

    def digest(name, *parts):
        return xof(*parts)(KAPPA if name in halved else 2 * KAPPA).ljust(2 * KAPPA, b"\0")

    depth = (parties - 1).bit_length()
    key = BytesIO(sk).read
    system = draw_system(key(KAPPA), canonical=variant in ("canonical", "hypercube"))
    s, t, y = key(VARIABLES), key(EQUATIONS), sk[-EQUATIONS:]
    prf = xof(coins, sk, message)
    salt = prf(2 * KAPPA)

    trees, commitments, shares, offsets = [], [], [], []
    for e in range(repetitions):
        trees.append(grow_tree(salt, e, prf(KAPPA), depth))
        leaves = list(enumerate(trees[e][depth][:parties]))
        commitments.append([xof(b"\0", salt, e, i, leaf)(2 * KAPPA) for i, leaf in leaves])
        tapes = [xof(b"\4", salt, e, i, leaf) for i, leaf in leaves]
        drawn = [(read(VARIABLES), read(EQUATIONS), read(EQUATIONS)) for read in tapes]
        s_sum, a, c_sum = (add(*column) for column in zip(*drawn, strict=True))
        s_offset, c_offset = add(s, s_sum), add(mul(y, a), c_sum)
        s_0, a_0, c_0 = drawn[0]
        shares.append([(add(s_0, s_offset), a_0, add(c_0, c_offset)), *drawn[1:]])
        offsets.append(s_offset + c_offset)
    blocks = (b"".join(commitments[e]) + offsets[e] for e in range(repetitions))
    h1 = digest("h1", b"\1", salt, message, *blocks)

    epsilons = xof(h1)
    checks = [check_values(system, t, each, epsilons(EQUATIONS)) for each in shares]
    hashed = [by_axis(*check, depth) if variant == "hypercube" else check for check in checks]
    h2 = digest("h2", b"\2", salt, h1, *(b"".join(alphas + vs) for alphas, vs in hashed))

    units = (unit % 2**depth for unit in xof(h2)())
    hidden = list(enumerate(unit for unit in units if unit < parties))[:repetitions]
    openings = [
        b"".join(trees[e][d][p >> (depth - d) ^ 1] for d in range(1, depth + 1)) + commitments[e][p]
        for e, p in hidden
    ]
    hidden_alphas = [checks[e][0][p] for e, p in hidden]
    return b"".join([salt, h1, h2, *openings, *offsets, *hidden_alphas, message])
