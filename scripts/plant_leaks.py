"""Plants leaks at random places where a secret is live, and counts those that the audit misses.

Usage: plant_leaks.py PQCLEAN_FOLDER [--leaks 224] [--seed 1]

The folder holds crypto_sign/ and crypto_kem/. Which places have a live secret is asked of memcheck,
over many keys, so that the tracker has no say in its own test. Leaks are planted some at a time,
and each must be reported at its line. One that is not is planted alone, under the default audit.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sigscope.audit.policy import AuditOptions, Policy
from sigscope.audit.taint.second_opinion import second_opinion
from sigscope.builders.artifact import build
from sigscope.builders.options import BuildOptions
from sigscope.model.case import audit_cases
from sigscope.targets.resolve import resolve_one

PROJECT = Path(__file__).resolve().parent.parent
AT_A_TIME = 20

# `v` folds the bytes of the value. Each leak involves a volatile, so none is compiled away, and
# ends with its line, so that two are not merged into one. None gives the code a state.
HEADER = """
#ifndef __ASSEMBLER__
static const unsigned char planted_table[256] = {1};
#define PLANT(value, leak) { __typeof__(value) planted = (value); unsigned v = 0; \\
    volatile unsigned planted_sink, planted_divisor = 3329; \\
    for (unsigned i_ = 0; i_ < sizeof planted && i_ < 64; i_++) \\
        v = (v << 8 | v >> 24) ^ ((const unsigned char *)&planted)[i_]; \\
    v ^= v >> 16, v ^= v >> 8; leak; planted_sink = __LINE__; }
#endif
"""
LEAKS = {
    "branch": "if (v & 1) planted_sink = 1",
    "rare branch": "if ((v ^ planted_divisor) == 0x9e3779b9) planted_sink = 1",
    "look-up": "planted_sink = ((const volatile unsigned char *)planted_table)[v & 255]",
    "division": "planted_sink = v / planted_divisor",
}
_ASSIGNMENT = re.compile(
    r"\s+(?:(?:const )?\w+ )?(\w+(?:(?:\.|->)\w+|\[[\w +*/-]+\])*) [-+^|&]?= [^{};]*;\s*"
)
_CALL = re.compile(r"\s+\w+\((?:\(\w+ \*\))?(&?\w+(?:(?:\.|->)\w+)*), [^{};]*\);\s*")
# memcheck cannot apply ML-DSA's one rule on a variable, so it gets the same as an argument.
_VARIABLE_RULE = re.compile(r"public_variable]]\n.*?\nop =", re.S)
_ARGUMENT_RULE = """public_argument]]
function = "*_polyvec_matrix_expand"
argument = 2
bytes = 32
when = "entry"
op ="""
_GIVING_UP = re.compile(r"\s+goto rej;\s*")


@dataclass(frozen=True, order=True)
class Site:
    file: Path
    line: int
    value: str
    comes_first: bool = False


@dataclass(frozen=True)
class Subject:
    word: str
    files: Sequence[Path]
    keys: int
    """That memcheck tries. Rejection sampling has paths that one key in a hundred takes."""
    isa: str | None = None


def subjects(pqclean: Path, scratch: Path) -> dict[str, Subject]:
    found = {}
    for variant, folders in (
        ("lanes", ("lanes/src", "common/biscuit/simd")),
        ("hypercube", ("hypercube", "canonical", "common/biscuit")),
    ):
        impl = Path(shutil.copytree(PROJECT / "impl", scratch / variant))
        files = [path for name in folders for path in sorted((impl / name).glob("*.[ch]"))]
        found[variant] = Subject(f"{impl / variant}:biscuit-128f", files, keys=1, isa="avx2")
    for name, kind, keys in (("ml-dsa-44", "crypto_sign", 150), ("ml-kem-768", "crypto_kem", 3)):
        root = scratch / name / "package/deps/PQClean"
        for folder in ("common", f"{kind}/{name}/clean"):
            shutil.copytree(pqclean / folder, root / folder)
        rules = (PROJECT / "examples" / name / "sigscope.toml").read_text()
        (scratch / name / "sigscope.toml").write_text(_VARIABLE_RULE.sub(_ARGUMENT_RULE, rules))
        files = sorted((root / kind / name / "clean").glob("*.c"))
        found[name] = Subject(str(scratch / name), files, keys)
    return found


def sites_of(file: Path, text: str) -> Iterator[Site]:
    lines = text.split("\n")
    for number, (before, line) in enumerate(zip(["", *lines], lines, strict=False), 1):
        # Only a whole statement, and not the body of an `if` with no braces.
        if before.strip() and not re.search(r"([;{}]|\*/)\s*$", before):
            continue
        if (match := _ASSIGNMENT.fullmatch(line)) and "++" not in match[1] and "--" not in match[1]:
            yield Site(file, number, match[1])
        elif match := _CALL.fullmatch(line):
            yield Site(file, number, f"+*(const unsigned char *)({match[1]})")
        elif _GIVING_UP.fullmatch(line):
            yield Site(file, number, "+*key", comes_first=True)


class Garden:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.originals = {file: file.read_text() for file in subject.files}
        self.header = subject.files[0].with_name("planted.h")
        self.header.write_text(HEADER)
        self.flags = ("-include", str(self.header), "-w")

    def plant(self, leaks: Mapping[Site, str]) -> None:
        for file, text in self.originals.items():
            lines = text.split("\n")
            for site, kind in leaks.items():
                if site.file == file:
                    parts = [lines[site.line - 1], f"PLANT({site.value}, {LEAKS[kind]})"]
                    lines[site.line - 1] = " ".join(parts[:: -1 if site.comes_first else 1])
            file.write_text("\n".join(lines))

    def live_sites(self, keys: int, known: Collection[Site] = ()) -> set[Site]:
        """Where memcheck reports a planted look-up."""
        # A rule's own line keeps its text.
        manifest = Path(self.subject.word, "sigscope.toml")
        rules = manifest.read_text() if manifest.is_file() else ""
        sites = {
            (site.file, site.line): site
            for file, text in self.originals.items()
            for site in sites_of(file, text)
            if text.split("\n")[site.line - 1].strip() not in rules and site not in known
        }
        self.plant(dict.fromkeys(sites.values(), "look-up"))
        artifact = build(
            resolve_one(self.subject.word), BuildOptions(cflags=self.flags, isa=self.subject.isa)
        )
        policy, live = Policy(artifact, AuditOptions(), cpu=0), set()
        for operation in artifact.interface.audited_operations:
            case = audit_cases(artifact.interface, operation, policy.options.run)[0]
            opinion = second_opinion(policy, case, keys if operation.inputs else 1)
            if opinion.absence:
                sys.exit(f"memcheck gave no opinion: {opinion.absence}")
            live |= {(Path(f.file or "").absolute(), f.line) for f in opinion.sightings}
        return {site for place, site in sites.items() if place in live}

    def audit(self, leaks: Mapping[Site, str], *options: str) -> tuple[int, set[Site]]:
        """The exit status, and the planted leaks that were reported at their lines."""
        self.plant(leaks)
        results = self.header.with_name("results.json")
        command = [sys.executable, "-m", "sigscope", "audit", self.subject.word, *options]
        command += [f"--cflags={' '.join(self.flags)}", f"--json={results}"]
        command += ["--isa", self.subject.isa] if self.subject.isa else []
        status = subprocess.run(command, capture_output=True, check=False).returncode
        rows = json.loads(results.read_text())["audits"]
        findings = (each for row in rows if row["verdict"] == "leak" for each in row["findings"])
        places = {(Path(each.get("file") or "").absolute(), each.get("line")) for each in findings}
        return status, {site for site in leaks if (site.file, site.line) in places}


def campaign(garden: Garden, count: int, chance: random.Random) -> Counter[str]:
    usual = garden.live_sites(1)
    rare = sorted(garden.live_sites(garden.subject.keys, usual)) if garden.subject.keys > 1 else []
    print("  on rare paths:", *(f"{site.file.name}:{site.line}" for site in rare), flush=True)
    tally = Counter(places=len(usual) + len(rare))
    untried = [(site, kind) for site in sorted(usual) for kind in LEAKS]
    chance.shuffle(untried)
    untried = [*((site, kind) for site in rare for kind in LEAKS), *untried][:count]
    while untried:
        batch = dict(list(dict(untried).items())[:AT_A_TIME])
        untried = [each for each in untried if each not in batch.items()]
        _, found = garden.audit(batch, "--engine", "taint")
        tally.update(planted=len(batch), found=len(found), rare=len(batch.keys() & set(rare)))
        for site in batch.keys() - found:
            status, alone = garden.audit({site: batch[site]})
            outcome = "found" if alone else "passed" if status == 0 else "failed elsewhere"
            tally[outcome] += 1
            print(f"  alone: {batch[site]} at {site.file.name}:{site.line}: {outcome}", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pqclean", type=Path)
    parser.add_argument("--leaks", type=int, default=224)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", metavar="SUBJECT")
    arguments, total = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        chosen = subjects(arguments.pqclean, Path(scratch))
        for name in arguments.only or chosen:
            chance = random.Random(f"{arguments.seed} {name}")
            tally = campaign(Garden(chosen[name]), arguments.leaks // len(chosen), chance)
            print(f"{name}: {dict(tally)}", flush=True)
            total += tally
    print("{planted} planted, {found} found at their lines, {passed} passed".format_map(total))
    return int(total["passed"] > 0 or total["found"] == 0)


if __name__ == "__main__":
    sys.exit(main())
