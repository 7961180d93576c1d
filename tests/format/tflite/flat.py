"""Writes FlatBuffers and FlexBuffers, just well enough for the tests' models."""

import struct

import numpy as np


class Writer:
    """A table is a dict from slots to values. NumPy scalars are stored in place, and ints and floats as 32 bits.
    Arrays, bytes, strings, tables and lists of tables follow what refers to them."""

    def __init__(self, identifier):
        self.data = bytearray(4) + identifier

    def align(self, size, ahead=0):
        self.data += bytes(-(len(self.data) + ahead) % size)

    def refer(self, position, value):
        target = self.table(value) if isinstance(value, dict) else self.vector(value)
        struct.pack_into("<I", self.data, position, target - position)

    def vector(self, value):
        value = value.encode() if isinstance(value, str) else value
        self.align(16, ahead=4)
        start = len(self.data)
        self.data += struct.pack("<I", len(value))
        if isinstance(value, list):
            self.data += bytes(4 * len(value))
            for i, item in enumerate(value):
                self.refer(start + 4 + 4 * i, item)
        else:
            self.data += bytes(value if isinstance(value, bytes) else value.tobytes()) + b"\0"
        return start

    def table(self, fields):
        fields = {slot: value for slot, value in fields.items() if value is not None}
        slots = range(max(fields, default=-1) + 1)
        self.align(2)
        layout = len(self.data)
        offsets = [8 + 8 * slot if slot in fields else 0 for slot in slots]
        self.data += struct.pack(f"<{len(slots) + 2}H", 4 + 2 * len(slots), 8 + 8 * len(slots), *offsets)
        self.align(8)
        start = len(self.data)
        self.data += struct.pack("<i", start - layout) + bytes(4 + 8 * len(slots))
        for slot, value in fields.items():
            position = start + offsets[slot]
            value = {int: np.int32, float: np.float32, bool: np.uint8}.get(type(value), lambda x: x)(value)
            if isinstance(value, np.generic):
                self.data[position : position + value.nbytes] = value.tobytes()
            else:
                self.refer(position, value)
        return start


def flatbuffer(identifier, root):
    writer = Writer(identifier)
    writer.refer(0, root)
    return bytes(writer.data)


def flexbuffer(entries):
    """A map of numbers and booleans, with slots of four bytes."""
    names = sorted(entries)
    data, keys = bytearray(), []
    for name in names:
        keys.append(len(data))
        data += name.encode() + b"\0"
    data += bytes(-len(data) % 4) + struct.pack("<I", len(names))
    key_vector = len(data)
    for key in keys:
        data += struct.pack("<I", len(data) - key)
    data += struct.pack("<III", len(data) - key_vector, 4, len(names))
    values = len(data)
    for name in names:
        data += struct.pack("<f" if isinstance(entries[name], float) else "<i", entries[name])
    data += bytes({int: 1, float: 3, bool: 26}[type(entries[name])] << 2 | 2 for name in names)
    data += bytes(-len(data) % 4)
    return bytes(data + struct.pack("<IBB", len(data) - values, 9 << 2 | 2, 4))
