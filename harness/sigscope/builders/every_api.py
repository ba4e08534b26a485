"""Binds the functions of all of a scheme's APIs, so that one process of an audit can call any."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sigscope.builders.api import Binding, Defined, OtherCall, candidates_for, length_type_in
from sigscope.builders.header import Header
from sigscope.model.interface import Api, Operation
from sigscope.targets.recipe import Recipe

CONTEXT_ROOM = 512
"""Twice the longest context of an audit, so that what is left of the buffer holds it."""


def _declaring(headers: Sequence[Header], name: str, defined: Defined) -> Header:
    """The first that has the function's prototype, or else the API header."""
    return next(
        (each for each in headers if any(n for _, n in candidates_for(each, name, defined))),
        headers[0],
    )


def _bound(
    api: Api, operation: Operation, headers: Sequence[Header], defined: Defined
) -> OtherCall | None:
    header = _declaring(headers, operation.function, defined)
    for symbol, count in candidates_for(header, operation.function, defined):
        if count in (None, len(operation.arguments)):
            title = f"{operation.title} through its {api.name} API"
            return OtherCall(
                api.name,
                replace(operation, function=symbol, title=title),
                length_type_in(",".join(header.parameters(symbol) or ())),
            )
    return None


def _others(
    binding: Binding, headers: Sequence[Header], defined: Defined, recipe: Recipe
) -> Iterator[OtherCall]:
    """A signer needs no verifier. One with no prototype comes in each shape that it may have."""
    interface = binding.interface
    for api in [binding.api] if recipe.api else interface.other_apis:
        _, signer, verifier = (
            _bound(api, each, headers, defined) for each in api.operations or interface.operations
        )
        lacks_contexts = api == binding.api and api.takes_context and not recipe.context
        if signer and (signer.operation.function not in binding.functions or lacks_contexts):
            yield signer
            yield from [replace(verifier, signer=signer.operation)] if verifier else []


def with_every_api(
    binding: Binding, headers: Sequence[Header], defined: Defined, recipe: Recipe
) -> Binding:
    """`headers` are the API header, and then the files that say what it leaves out."""
    interface = binding.interface
    others = tuple(_others(binding, headers, defined, recipe))
    if interface.context:
        buffer, given = interface.buffers[interface.context], recipe.context.encode()
        if given:
            buffer = replace(buffer, size=(len(given),), fill="fixed", content=given)
        else:
            buffer = replace(buffer, size=(CONTEXT_ROOM,), fill="drawn")
        interface = replace(interface, buffers={**interface.buffers, interface.context: buffer})
    operations = (*interface.operations, *(each.operation for each in others))
    binding = replace(binding, interface=replace(interface, operations=operations), others=others)
    signers = {
        symbol
        for api in interface.other_apis
        for header in headers
        for symbol, _ in candidates_for(header, api.functions[1].name, defined)
    }
    return replace(binding, left_out=tuple(sorted(signers.difference(binding.symbols))))
