"""Starts ngshare. Left alone it listens on every address, though only the hub's proxy calls it."""

import sys

from ngshare import ngshare


class LoopbackServer(ngshare.HTTPServer):
    def listen(self, port, address=None):
        super().listen(port, "127.0.0.1")


ngshare.HTTPServer = LoopbackServer
ngshare.main(sys.argv[1:])
