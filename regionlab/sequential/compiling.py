"""An extension of numba that passes records of tables by reference, and so shortens compiling.

numba would spell out seven words for each of a hundred arrays in every call.

A compiled step therefore sees less of an array than Python does. It may take its `len`, and index
it by whole numbers from 0 up. It reads a record's fields by name, and cannot unpack it.
"""

import operator
import struct
from functools import cache
from itertools import zip_longest
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

WORD = ir.IntType(64)


class Reference:
    """A named tuple of arrays, numbers, None and other such tuples, laid out as 64-bit words."""

    def __init__(self, record: Any) -> None:
        words: list[int] = []
        self._numba_type_ = _numba_type(_lay_out(record, words))
        self._owners = record, np.array(words, dtype=np.int64)
        self.address = self._owners[1].ctypes.data


def _lay_out(value: Any, words: list[int]) -> Any:
    """Append a value's words, and describe its type. An array is its address and its shape."""
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        words += [value.ctypes.data, *value.shape]
        return value.dtype, value.ndim
    if isinstance(value, tuple):
        start, fields = len(words), zip(value._fields, value, strict=True)  # type: ignore[attr-defined]
        laid_out = [(name, len(words) - start, _lay_out(field, words)) for name, field in fields]
        return type(value).__name__, tuple(laid_out)
    if value is None:
        return None
    is_float = isinstance(value, float)
    words += struct.unpack("q", struct.pack("d", value)) if is_float else [value]
    return np.dtype(float if is_float else np.int64), 0


@cache
def _numba_type(description: Any) -> Any:
    if description is None:
        return types.none
    kind, detail = description
    if isinstance(kind, str):
        return _Record(kind, tuple((name, at, _numba_type(each)) for name, at, each in detail))
    return _Table(from_dtype(kind), detail) if detail else from_dtype(kind)


class _Record(types.Type):
    def __init__(self, name: str, fields: tuple[tuple[str, int, Any], ...]) -> None:
        self.fields = {field: (offset, kind) for field, offset, kind in fields}
        super().__init__(f"{name}({','.join(f'{field}:{kind}' for field, _, kind in fields)})")


class _Table(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"{dtype}^{ndim}")


register_model(_Record)(models.OpaqueModel)


@register_model(_Table)
class _TableModel(models.PrimitiveModel):
    def __init__(self, manager: Any, table: _Table) -> None:
        data = manager.lookup(table.dtype).get_data_type().as_pointer()
        super().__init__(manager, table, ir.LiteralStructType([data] + [WORD] * table.ndim))


@unbox(_Record)
def _address_of(record: _Record, reference: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(reference, "address")
    address = c.pyapi.long_as_voidptr(number)
    c.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _FieldType(AttributeTemplate):
    key = _Record

    def generic_resolve(self, record: _Record, name: str) -> Any:  # type: ignore[override]
        return record.fields[name][1]


@lower_getattr_generic(_Record)
def _field(context: Any, builder: Any, record: _Record, address: Any, name: str) -> Any:
    offset, kind = record.fields[name]
    address = builder.gep(address, [WORD(8 * offset)])
    if kind is types.none or isinstance(kind, _Record):
        return address
    value = builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@type_callable(len)
def _length_type(context: Any) -> Any:
    return lambda table: types.intp if isinstance(table, _Table) else None


@type_callable(operator.getitem)
def _item_type(context: Any) -> Any:
    def typer(table: Any, index: Any) -> Any:
        if not isinstance(table, _Table):
            return None
        ndim = table.ndim - (len(index) if isinstance(index, types.BaseTuple) else 1)
        return _Table(table.dtype, ndim) if ndim else table.dtype

    return typer


@type_callable(operator.setitem)
def _assignment_type(context: Any) -> Any:
    return lambda table, index, value: types.none if isinstance(table, _Table) else None


@lower_builtin(len, _Table)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The address of an entry or a row, and the shape that is left."""
    table, kinds = signature.args[:2]
    data, *shape = cgutils.unpack_tuple(builder, values[0], 1 + table.ndim)
    indices: list[Any] = [(values[1], kinds)]
    if isinstance(kinds, types.BaseTuple):
        indices = [*zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)]
    offset, *others = [context.cast(builder, *each, types.intp) for each in indices]
    for size, position in zip_longest(shape[1:], others, fillvalue=WORD(0)):
        offset = builder.add(builder.mul(offset, size), position)
    return [builder.gep(data, [offset], inbounds=True), *shape[len(indices) :]]


@lower_builtin(operator.getitem, _Table, types.Any)
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, *shape = _locate(context, builder, signature, values)
    if shape:
        return cgutils.make_anonymous_struct(builder, [address, *shape])
    return context.unpack_value(builder, signature.return_type, address)


@lower_builtin(operator.setitem, _Table, types.Any, types.Any)
def _assign(context: Any, builder: Any, signature: Any, values: Any) -> None:
    dtype = signature.args[0].dtype
    value = context.cast(builder, values[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, value, _locate(context, builder, signature, values)[0])
