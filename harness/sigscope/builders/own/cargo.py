"""The builder of Rust crates: cargo makes a static library, which is then linked as any other."""

import itertools
import json
import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sigscope.builders.elf import is_from_a_compiler
from sigscope.builders.header import ApiError
from sigscope.builders.own.calling import once, run_in
from sigscope.builders.own.guards import Guards
from sigscope.builders.own.leftovers import Leftovers
from sigscope.builders.own.staleness import refuse_doubtful
from sigscope.builders.own.workspace import Workspace
from sigscope.builders.toolchain import Code, Toolchain
from sigscope.host import cpu
from sigscope.host.files import read_text
from sigscope.host.store import file_digest
from sigscope.host.tools import parallel_jobs, require_tool, run_tool
from sigscope.targets.own_build import OwnBuild, own_build_of
from sigscope.targets.recipe import recipe_for
from sigscope.targets.target import Target

LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os", "-Oz")

_GLUE_CRATE = "sigscope_glue"
_FOR_TESTS = re.compile(r"^\[(?:target\..*\.)?dev[-_]dependencies", re.MULTILINE)
_FEATURE_OF_FLAG = {"-mpclmul": "pclmulqdq", "-mbmi": "bmi1"}
_SYSTEM_LIBRARIES = ("gcc_s", "util", "rt", "pthread", "dl")
_RECORDED = re.compile(r"-C(?!metadata|extra-filename|incremental|embed-bitcode).*|--cfg=.*|-O")


def is_rust(target: Target) -> bool:
    build = own_build_of(target, None)
    return build is not None and build.tool == "cargo"


def rustc_version(folder: Path) -> str:
    """In the crate's folder, where a rust-toolchain file may choose it."""
    rustc = os.environ.get("RUSTC") or require_tool("rustc", "cargo")
    return " ".join(run_tool([rustc, "--version"], cwd=folder).stdout.split()[:2])


def _joined(words: list[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        lead = {"-C": "-C", "--cfg": "--cfg="}.get(word)
        yield lead + next(rest, "") if lead else word


def _rust_flags(toolchain: Toolchain, build: OwnBuild) -> tuple[list[str], list[str]]:
    """Those for rustc, and those that mean nothing to it."""
    isa = cpu.compiler_flags(toolchain.isa) if toolchain.options.isa else ()
    features = [f"+{_FEATURE_OF_FLAG.get(flag, flag[2:])}" for flag in isa]
    flags, foreign = [f"-Ctarget-feature={','.join(features)}"] if features else [], []
    for flag in _joined([*build.added.flags, *toolchain.options.cflags]):
        if flag in LEVELS:
            flags.append(f"-Copt-level={flag[2:]}")
        elif flag.startswith(("-C", "--cfg=")):
            flags.append(flag)
        else:
            foreign.append(flag)
    return flags, foreign


def _document(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, what="Cargo manifest", max_mib=1))
    except tomllib.TOMLDecodeError as error:
        raise ApiError(f"{path} is not valid TOML: {error}. Correct it.") from None


def _top_of(crate: Path) -> Path:
    """Its workspace has its lock file, its profiles and its patches."""
    tops = (top for top in (crate, *crate.parents) if (top / "Cargo.toml").is_file())
    return next((top for top in tops if "workspace" in _document(top / "Cargo.toml")), crate)


def _add_glue(crate: Path, glue: Path) -> None:
    """As an example of the crate, it sees the crate's features, profile and dependencies."""
    if not glue.is_file():
        raise ApiError(f"there is no {glue}. Correct `glue`.")
    if "package" not in _document(crate / "Cargo.toml"):
        raise ApiError("its Cargo.toml is that of a workspace. Set `directory` to one crate.")
    manifest, count = crate / "Cargo.toml", itertools.count()
    # Those of its tests would take long to build, and may turn on features of the crate's own.
    text = _FOR_TESTS.sub(
        lambda _: f"[package.metadata.unused-{next(count)}", manifest.read_text("utf-8-sig")
    )
    path = json.dumps(str(glue), ensure_ascii=False)
    example = f'[[example]]\nname = "{_GLUE_CRATE}"\npath = {path}\ncrate-type = ["staticlib"]'
    manifest.write_text(f"{text}\n{example}\n", "utf-8")


def _wrapper(workspace: Workspace, flags: tuple[str, ...]) -> Path:
    """Our flags come after those of profiles, RUSTFLAGS and config files, for every crate."""
    ours = ["-Cdebuginfo=2", "-Cstrip=none", f"--remap-path-prefix={workspace.tree}=/", *flags]
    log, script = shlex.quote(str(workspace.folder / "rustc-arguments")), workspace.folder / "rustc"
    script.write_text(
        f'#!/bin/sh\nset -- "$@" {shlex.join(ours)}\n'
        'case " $* " in *" --crate-type staticlib "*"--out-dir"*)\n'
        f"""    printf '%s\\0' "$@" >{log};;\n"""
        'esac\nexec "$@"\n'
    )
    script.chmod(0o755)
    return script


def _forget_local_crates(built: Path, last_lock_file: Path) -> None:
    """Cargo goes by modification times, so only what comes from a registry or git is kept."""
    try:
        packages = tomllib.loads(last_lock_file.read_text("utf-8"))["package"]
    except (OSError, ValueError, KeyError):
        shutil.rmtree(built, ignore_errors=True)
        return
    for name in (package["name"] for package in packages if "source" not in package):
        for fingerprint in list(built.rglob(f".fingerprint/{name}-{'?' * 16}")):
            shutil.rmtree(fingerprint)


def _library_in(messages: list[dict[str, Any]]) -> Path:
    made = [each for each in messages if each.get("reason") == "compiler-artifact"]
    return Path([name for each in made for name in each["filenames"] if name.endswith(".a")][-1])


def _c_libraries(messages: list[dict[str, Any]]) -> Iterator[str]:
    """Those that build scripts compile or bring, which no flag for rustc reaches."""
    for script in (each for each in messages if each.get("reason") == "build-script-executed"):
        folders = [Path(each.rpartition("=")[2]) for each in script["linked_paths"]]
        for name in (f"lib{each.rpartition('=')[2]}.a" for each in script["linked_libs"]):
            found = filter(Path.is_file, (folder / name for folder in folders))
            if any(map(is_from_a_compiler, found)):
                yield name


@once
def _build(
    root: Path, build: OwnBuild, flags: tuple[str, ...]
) -> tuple[Path, tuple[str, ...], tuple[str, ...]]:
    """The library, the flags that rustc got for it, and the C libraries in it."""
    cargo, workspace = require_tool("cargo", "cargo"), Workspace(root, build, flags)
    top = _top_of(build.directory)
    configs = (folder / ".cargo/config.toml" for folder in top.parents)
    # Cargo reads the one in its home by itself.
    places = [top, *(c for c in configs if c.is_file() and not c.with_name("registry").is_dir())]
    crate = workspace.copy_of(build.directory)
    environment = {
        "CARGO_TARGET_DIR": str(workspace.folder / "target"),
        "CARGO_BUILD_JOBS": str(parallel_jobs()),
        "CARGO_TERM_COLOR": "never",
        "RUSTC_WRAPPER": str(_wrapper(workspace, flags)),
    }
    goal = ["--example", _GLUE_CRATE] if build.text else ["--lib", "--crate-type=staticlib"]
    command = [cargo, "rustc", "--release", "--message-format=json-render-diagnostics", *goal]
    # A crate may forbid `unsafe`, which its glue cannot do without.
    command += [*build.options, "--", "--cap-lints=allow"]

    def attempt() -> list[dict[str, Any]]:
        _forget_local_crates(workspace.folder / "target", workspace.copy_of(top) / "Cargo.lock")
        workspace.fill(places)
        if build.text:
            _add_glue(crate, Path(build.text))
        said = run_in(workspace, crate, command, environment, "cargo")
        return [json.loads(line) for line in said.splitlines() if line.startswith("{")]

    messages, guards = attempt(), Guards(workspace, attempt, root, build)
    if guards.try_suspects():
        doubtful = sorted(path for path, new in guards.remade.items() if new != path.read_bytes())
        refuse_doubtful(root, doubtful, build.kept)
        messages = attempt()
    leftovers = Leftovers(guards, attempt, lambda said: {file_digest(_library_in(said))})
    messages = leftovers.without_them(messages)
    words = (workspace.folder / "rustc-arguments").read_text().split("\0")
    recorded = tuple(filter(_RECORDED.fullmatch, _joined(words)))
    return _library_in(messages), recorded, tuple(_c_libraries(messages))


class CargoBuilder:
    def gather(self, target: Target, toolchain: Toolchain) -> Code | None:
        build = own_build_of(target, toolchain.isa, toolchain.option_names)
        if build is None or build.tool != "cargo":
            return None
        if toolchain.options.core:
            raise ApiError("Rust is built only for this machine. Leave out --platform.")
        flags, foreign = _rust_flags(toolchain, build)
        library, recorded, c_libraries = _build(target.root, build, tuple(flags))
        recipe = recipe_for(target, toolchain.isa, toolchain.option_names, is_built=True)
        recipe = replace(
            recipe,
            spares=(),
            # The library holds all of Rust's own, of which the target calls little.
            settings=replace(recipe.settings, flags=("-Wl,--gc-sections",)),
            prebuilt=(*recipe.prebuilt, library),
            libraries=(*recipe.libraries, *_SYSTEM_LIBRARIES),
        )
        is_ignored = foreign or toolchain.options.cc
        return Code(
            recipe,
            unreached=("its Rust code",) if is_ignored else c_libraries,
            rust=(rustc_version(build.directory), recorded),
        )
