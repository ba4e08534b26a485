"""Binds the functions of all of a scheme's APIs, so that one process of an audit can call any."""

from collections.abc import Iterator
from dataclasses import replace

from sigscope.builders.api import Binding, OtherCall, length_type_in
from sigscope.builders.renamings import Renamings
from sigscope.model.interface import Api, Operation
from sigscope.targets.recipe import Recipe

CONTEXT_ROOM = 768
"""A trial cuts up to 511 bytes from the buffer, and what is left must hold the context."""


def _bound(api: Api, operation: Operation, renamings: Renamings) -> Iterator[OtherCall]:
    title = f"{operation.title} through its {api.name} API"
    for symbol, parameters in renamings.functions_called(operation.function).items():
        if not parameters or len(parameters) == len(operation.arguments):
            own = replace(operation, function=symbol, title=title)
            yield OtherCall(api.name, own, length_type_in(",".join(parameters or ())))


def _others(binding: Binding, renamings: Renamings, recipe: Recipe) -> Iterator[OtherCall]:
    """A signer needs no verifier. One with no prototype comes in each shape that it may have."""
    interface = binding.interface
    for api in [binding.api] if recipe.api else interface.other_apis:
        _, signing, verifying = api.operations or interface.operations
        # The shim picks the context, and the length of a detached signature.
        is_hemmed_in = api == binding.api and bool(api.operations)
        for signer in _bound(api, signing, renamings):
            if signer.operation.function not in binding.functions or is_hemmed_in:
                yield signer
                verifiers = _bound(api, verifying, renamings)
                yield from (replace(each, signer=signer.operation) for each in verifiers)


def with_every_api(binding: Binding, renamings: Renamings, recipe: Recipe) -> Binding:
    interface = binding.interface
    others = tuple(dict.fromkeys(_others(binding, renamings, recipe)))
    if interface.context:
        buffer, usual = interface.buffers[interface.context], recipe.context.encode()
        buffer = replace(buffer, size=(CONTEXT_ROOM,), fill="drawn", content=usual)
        interface = replace(interface, buffers={**interface.buffers, interface.context: buffer})
    operations = (*interface.operations, *(each.operation for each in others))
    binding = replace(binding, interface=replace(interface, operations=operations), others=others)
    names = {api.functions[1].name for api in interface.other_apis}
    signers = {symbol for name in names for symbol in renamings.functions_called(name)}
    return replace(binding, left_out=tuple(sorted(signers.difference(binding.symbols))))
