"""Generates a target's entry point, which harness/runner/entry/entry.h declares."""

from collections.abc import Iterator

from sigscope.builders.api import Binding, OtherCall
from sigscope.builders.every_api import CONTEXT_ROOM
from sigscope.model.interface import Argument, Interface, Operation, Sizes
from sigscope.model.interfaces import function

EXPORTED = "sigscope_"
"""Before the name of each function of the plain API, whatever the target's own."""


def _c_type(argument: Argument) -> str:
    of_kind = {"length": "SGS_LENGTH", "number": "uintptr_t"}
    return argument.c_type or of_kind.get(argument.kind, "void *")


def _buffer(name: str, interface: Interface) -> str:
    return f"buffers[{list(interface.buffers).index(name)}]"


def _c_value(argument: Argument, interface: Interface) -> str:
    if argument.kind == "number":
        return f"({_c_type(argument)}){argument.number % 2**64}ULL"
    buffer = _buffer(argument.buffer, interface)
    of_kind = {
        "length": f"{buffer}.size",
        "length-out": f"(void *)&{buffer}.size",
        "value": f"*({argument.c_type} *){buffer}.bytes",
    }
    return of_kind.get(argument.kind, f"{buffer}.bytes")


def _operation(index: int, operation: Operation, binding: Binding) -> Iterator[str]:
    types = [_c_type(each) for each in operation.arguments]
    prototype = ", ".join(types) or "void"
    values = ", ".join(_c_value(each, binding.interface) for each in operation.arguments)
    callee = EXPORTED + operation.function
    if not binding.api.shim:
        yield f'int own_{index}({prototype}) __asm__("{binding.functions[index]}");'
        if binding.interface.name != function.NAME:
            parameters = ", ".join(f"{each} a{place}" for place, each in enumerate(types))
            passed = ", ".join(f"a{place}" for place in range(len(types)))
            yield f"SGS_EXPORT int {callee}({parameters}) {{ return own_{index}({passed}); }}"
        callee = f"own_{index}"
    yield f'SGS_HIDDEN int nothing_{index}({prototype}) __asm__("sigscope_nothing");'
    for name, called in (("call", callee), ("empty", f"nothing_{index}")):
        head = f"SGS_GLUE static int {name}_{index}(sigscope_buffer *buffers)"
        yield f"{head} {{ return {called}({values}); }}"


def _literal(content: bytes) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in content) + '"'


def _other_value(argument: Argument, interface: Interface, sizes: Sizes) -> str:
    value, name = _c_value(argument, interface), argument.buffer
    described, size = interface.buffers[name], f"{_buffer(name, interface)}.size"
    if argument.kind == "length-out" and described.room_is_told:
        return f"({size} = {described.capacity(sizes)}, {value})"
    if name != interface.context:
        return value
    # A trial cuts from the buffer the bits in which its context's length differs from the usual.
    is_usual, usual = f"{size} == {CONTEXT_ROOM}", described.content
    length = f"(({CONTEXT_ROOM} - {size}) ^ {len(usual)})"
    if argument.kind == "length":
        return length
    given = f"{is_usual} ? (void *){_literal(usual)} : {value}" if usual else value
    # Callers pass an empty one either way.
    is_odd = f"{_buffer(interface.messages[0], interface)}.size % 2"
    return f"!{length} && {is_odd} ? 0 : {given}"


def _other_call(index: int, other: OtherCall, interface: Interface, sizes: Sizes) -> Iterator[str]:
    arguments = other.operation.arguments
    types = ", ".join(other.length_type if a.kind == "length" else "void *" for a in arguments)
    values = ", ".join(_other_value(each, interface, sizes) for each in arguments)
    yield f'int own_{index}({types}) __asm__("{other.operation.function}");'
    head = f"SGS_GLUE static int call_{index}(sigscope_buffer *buffers)"
    yield f"{head} {{ return own_{index}({values}); }}"
    yield f"#define empty_{index} 0"  # Nothing measures it.


def _shim(binding: Binding, sizes: Sizes, context: str) -> Iterator[str]:
    api = binding.api
    yield from (f"#define SGS_FUNCTION_{i} {name}" for i, name in enumerate(binding.functions))
    yield from (f"#define SGS_{name.upper()}_BYTES {size}" for name, size in sizes.items())
    yield f"#define SGS_FRAME_BYTES {api.frame_bytes}"
    yield from (f"#define {name}" for name in api.defines)
    if api.takes_context:
        yield f"#define SGS_CONTEXT {_literal(context.encode())}"
    yield f'#include "{api.shim}"'


def _lines(binding: Binding, sizes: Sizes, context: str) -> Iterator[str]:
    operations = binding.interface.operations
    yield '#include "entry.h"'
    yield f"#define SGS_LENGTH {binding.length_type}"
    if binding.api.shim:
        yield from _shim(binding, sizes, context)
    for index, operation in enumerate(binding.own_operations):
        yield from _operation(index, operation, binding)
    for index, other in enumerate(binding.others, len(binding.functions)):
        yield from _other_call(index, other, binding.interface, sizes)
    if binding.setup:
        yield f'int own_set_up(void) __asm__("{binding.setup}");'
    result = "own_set_up()" if binding.setup else "0"
    yield f"SGS_GLUE static int set_up(sigscope_buffer *buffers) {{ return {result}; }}"
    table = "".join(f", call_{index}, empty_{index}" for index in range(len(operations)))
    yield f"SGS_TABLE static int (*const operations[])(sigscope_buffer *) = {{set_up{table}}};"
    yield "SGS_EXPORT int sigscope_call(unsigned operation, sigscope_buffer *buffers) {"
    yield "    return operations[operation](buffers);\n}"
    if sizes:
        frame = binding.api.frame_bytes
        *first, last = sizes.values()
        words = ", ".join(map(str, (*first, last + frame, frame)))
        yield f"SGS_SIZES const uint64_t sigscope_sizes[] = {{{words}}};"


def entry_source(binding: Binding, sizes: Sizes, context: str) -> str:
    return "\n".join(_lines(binding, sizes, context)) + "\n"
