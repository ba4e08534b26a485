"""What a project's build runs in place of its compiler. It passes each call to stand_in.py.

Python runs it by its path and without site packages, so it imports nothing of sigscope.
"""

import _socket  # The socket module would take longer to import than all else here takes to run.
import marshal
import os
import sys


def main() -> None:
    address, name, *words = sys.argv[1:]
    server = _socket.socket(_socket.AF_UNIX)
    server.connect(address)
    call = os.getpid(), name, os.getcwd(), words, dict(os.environ)  # noqa: PTH109
    server.sendall(marshal.dumps(call))
    server.shutdown(_socket.SHUT_WR)
    answer = b"".join(iter(lambda: server.recv(1 << 16), b""))
    command, environment, status, said = marshal.loads(answer)
    if command:
        os.execve(command[0], command, environment)
    sys.stderr.write(said)
    sys.exit(status)


if __name__ == "__main__":
    main()
