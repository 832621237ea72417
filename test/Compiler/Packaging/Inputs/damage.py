"""usage: damage.py LIBRARY OUTPUT version|field|truncate"""

import sys
from pathlib import Path

source, output, how = sys.argv[1:]
data = bytearray(Path(source).read_bytes())
# The container is page-aligned; the reader's own copy of the magic is not.
start = next(at for at in range(0, len(data), 4096) if data.startswith(b"MEMPLAN\0\2", at))
if how == "truncate":
    del data[start:]
else:
    data[start + {"version": 8, "field": 40}[how]] += 1
Path(output).write_bytes(data)
