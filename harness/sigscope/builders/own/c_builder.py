"""The builder of C and C++ code that has a build of its own."""

import os
import shutil
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from sigscope.builders.compiler import find_compiler
from sigscope.builders.elf import is_from_a_compiler
from sigscope.builders.header import ApiError
from sigscope.builders.options import BuildOptions
from sigscope.builders.own.additions import refuse_leftovers
from sigscope.builders.own.calling import CommandError
from sigscope.builders.own.choice import Candidate, NoTargetError, choose, cmake_targets_with
from sigscope.builders.own.database import read_database
from sigscope.builders.own.debug_flags import is_optimised, refuse_instrumented
from sigscope.builders.own.escapes import refuse_escapes
from sigscope.builders.own.outdated import refuse_if_outdated
from sigscope.builders.own.overrides import Overrides, without_housekeeping
from sigscope.builders.own.products import Product
from sigscope.builders.own.running import CONFIGURE_ONLY, FinishedBuild, run_build
from sigscope.builders.own.staleness import refuse_changed_inputs, refuse_old_binaries
from sigscope.builders.toolchain import Code, Toolchain
from sigscope.host import notices
from sigscope.model.errors import SigscopeError
from sigscope.targets import supercop
from sigscope.targets.finding import sources_in
from sigscope.targets.layout import is_pqclean
from sigscope.targets.own_build import DATABASE, OwnBuild, chooses_settings, own_build_of
from sigscope.targets.recipe import Recipe, excluded_by, recipe_for
from sigscope.targets.target import Target
from sigscope.targets.units import Settings, Unit


class OwnBuilder:
    """For [make], [cmake], `compile_commands` and `build`, and a folder with such a build."""

    def gather(self, target: Target, toolchain: Toolchain) -> Code | None:
        build = own_build_of(target, toolchain.isa, toolchain.option_names)
        if build is None:
            return None
        try:
            return _gather(target, toolchain, build)
        except (CommandError, NoTargetError) as error:
            # SUPERCOP builds its folders by its own rules, whatever else lies in them.
            in_supercop = supercop.namespace_above(target.root) and not is_pqclean(target.root)
            is_choice = chooses_settings(build.directory, build.tool) and not in_supercop
            if build.is_declared or is_choice:
                raise
            if not sources_in(target.root):
                raise
            notices.log.warning(
                f"{target.id}: its {build.tool} build gave nothing, so its sources are compiled "
                f"without it ({str(error).partition('. ')[0]})."
            )
            return None


def _with_named_compiler(toolchain: Toolchain, names: Collection[str]) -> Toolchain:
    """With the compiler that the project names, unless the user has named one."""
    if toolchain.options.cc or toolchain.options.core or "CC" in os.environ:
        return toolchain
    named = sorted(name for name in names if name != "cc")
    for absent in (name for name in named if not shutil.which(name)):
        raise ApiError(
            f"its build asks for {absent}, which is not installed. Install it, or choose another "
            "compiler, as with --cc cc."
        )
    by_version = {tuple(each.version.split()[1:]): each for each in map(find_compiler, named)}
    if len(by_version) > 1:
        raise ApiError(f"its build uses {' and '.join(named)}. Choose one for all files with --cc.")
    by_version.pop(tuple(toolchain.compiler.version.split()[1:]), None)
    return replace(toolchain, compiler=next(iter(by_version.values()), toolchain.compiler))


def _overrides(target: Target, toolchain: Toolchain, build: OwnBuild) -> Overrides:
    """A first run shows which compiler the build asks for, even if it fails for want of that."""
    try:
        asked_for = run_build(target.root, build, Overrides.of(toolchain, build.added)).asked_for
    except CommandError as error:
        asked_for = error.asked_for
    return Overrides.of(_with_named_compiler(toolchain, asked_for), build.added)


def _from_database(target: Target, toolchain: Toolchain, build: OwnBuild) -> Code:
    database = read_database(Path(build.text))
    overrides = Overrides.of(_with_named_compiler(toolchain, database.c_compilers), build.added)
    refuse_if_outdated(target.root, database, overrides, build.kept)
    recipe = recipe_for(target, toolchain.isa, toolchain.option_names, is_built=True)
    # We could only guess the flags of a file that it does not list.
    shared = tuple(unit for unit in recipe.spares if target.root not in unit.source.parents)
    chosen = choose(recipe, database.ledger(overrides), [], [], database.path.parent)
    return _code(target, replace(recipe, spares=shared), chosen, overrides, build)


def cmake_targets(target: Target, options: BuildOptions) -> list[str]:
    """Without building them, which for a package of many parameter sets takes minutes."""
    toolchain = Toolchain(find_compiler(options.cc, options.core), options, "portable")
    if not (build := own_build_of(target, None)):
        return []
    overrides = Overrides.of(toolchain, build.added)
    try:
        done = run_build(target.root, replace(build, goals=(CONFIGURE_ONLY,)), overrides)
        ledger = read_database(done.top / DATABASE).ledger(overrides)
    except SigscopeError:  # The build itself then tells what is wrong, or generates what is absent.
        return []
    return cmake_targets_with(recipe_for(target, "portable", is_built=True), ledger)


def _gather(target: Target, toolchain: Toolchain, build: OwnBuild) -> Code:
    choices = toolchain.isa, toolchain.option_names
    if build.tool == "compile_commands":
        return _from_database(target, toolchain, build)
    is_open = build.tool == "cmake" and not build.is_declared
    if is_open and len(goals := cmake_targets(target, toolchain.options)) > 1:
        raise ApiError(
            f"its build has {len(goals)} different targets. Choose a `target` under [cmake], "
            f"or let `sigscope init` draft a variant for each: {', '.join(goals[:12])}."
        )
    run = partial(run_build, target.root, build, _overrides(target, toolchain, build))
    done = run()
    refuse = partial(refuse_leftovers, done, run)
    copy = done.workspace.copy_of(target.root)
    recipe = recipe_for(target, *choices, copy, is_built=build.tool != "build")
    product = Product(copy)
    for path in recipe.prebuilt:
        if build.tool == "build" and done.workspace.original_of(path) in done.workspace.restored:
            raise ApiError(f"its `build` command did not make {path.name}. Correct the command.")
        product += done.ledger.trace(path)
    refuse_old_binaries(done.workspace, done.ledger, recipe.prebuilt)
    if build.tool != "build":
        chosen = choose(recipe, done.ledger, done.products, build.goals, done.top)
        chosen = replace(chosen, product=chosen.product + product)
    elif product.all_units:
        chosen = replace(_home_among(recipe, done, product), product=product)
    else:  # The command only generated files, or nothing of it passed through our compiler.
        refuse_escapes(done.workspace, done.ledger, product)
        code = Code.of(recipe, tree=done.workspace.tree)
        return replace(code, refuse_leftovers=partial(refuse, ()))
    refuse_escapes(done.workspace, done.ledger, chosen.product)
    refuse_changed_inputs(done.workspace, done.ledger, _without_probes(done, chosen))
    code = _code(target, recipe, chosen, done.overrides, build)
    return replace(code, refuse_leftovers=partial(refuse, chosen.product.all_units))


def _without_probes(done: FinishedBuild, chosen: Candidate) -> list[Unit]:
    """A build writes and deletes those as it goes, and links none with the target."""
    products = (p for p in done.products if p.is_library or chosen.home in p.all_units)
    linked = {unit for product in products for unit in product.all_units}
    units = chosen.product.all_units
    return [unit for unit in units if unit in linked or done.workspace.is_the_users(unit.source)]


def _home_among(recipe: Recipe, done: FinishedBuild, product: Product) -> Candidate:
    """`prebuilt` has made the choice, so this only looks for the file whose flags to record."""
    try:
        return choose(recipe, done.ledger, [product], [], done.top)
    except ApiError:
        return Candidate(product, None)


def _code(
    target: Target, recipe: Recipe, chosen: Candidate, overrides: Overrides, build: OwnBuild
) -> Code:
    """The manifest's sources, and a collection's shared code, get the flags of the API's file."""
    product = chosen.product
    home = chosen.home if chosen.home in product.all_units else None
    model = home or product.all_units[0]
    base = without_housekeeping(model.settings)
    beside = Settings((model.source.parent,)) if home else Settings()
    base = replace(base, include_dirs=(beside + base).include_dirs)

    def like_home(settings: Settings) -> Settings:
        given = {*base.flags, *base.defines, *build.added.flags, *build.added.defines}
        defines = tuple(each for each in settings.defines if each not in given)
        flags = settings.flags if not given.issuperset(settings.flags) else ()
        # The manifest's folders come first, and those that sigscope supplies come last.
        named = tuple(each for each in settings.include_dirs if each in recipe.named_include_dirs)
        merged = Settings(named) + base + Settings(settings.include_dirs, defines, flags)
        return merged + Settings(flags=overrides.echo if flags else ())

    def own(unit: Unit) -> Unit:
        return Unit(unit.source, like_home(unit.settings) + Settings(flags=overrides.naming))

    is_excluded = excluded_by(target, recipe)
    direct = [*filter(None, [home]), *product.units]
    units = [unit for unit in direct if not is_excluded(unit.source)]
    members = [unit for unit in product.members if not is_excluded(unit.source)]
    compiled = {unit.source for unit in (*units, *members)}
    added = [own(unit) for unit in recipe.units if unit.source not in compiled]
    spares = [own(unit) for unit in recipe.spares if unit.source not in compiled]
    settings = like_home(recipe.settings)
    if not is_optimised(settings.flags) and "-O0" not in overrides.echo:
        notices.log.warning(f"{target.id}: its build has -O0 or no -O, so it is not optimised.")
    recipe = replace(
        recipe,
        units=tuple(dict.fromkeys([*units, *added])),
        spares=tuple(unit for unit in dict.fromkeys([*members, *spares]) if unit not in units),
        settings=settings + Settings(flags=tuple(dict.fromkeys(product.linker_flags))),
        automatic=True,
        prebuilt=tuple(dict.fromkeys(product.binaries)),
        optional_libraries=tuple(dict.fromkeys(product.libraries)),
    )
    unreached = tuple(path.name for path in recipe.prebuilt if is_from_a_compiler(path))
    return Code(
        recipe,
        unreached=unreached,
        compiler=overrides.compiler,
        is_final=True,
        refuse_test_build=partial(refuse_instrumented, asked=overrides.echo),
    )
