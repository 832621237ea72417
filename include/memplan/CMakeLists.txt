# TableGen's output for the public headers.
