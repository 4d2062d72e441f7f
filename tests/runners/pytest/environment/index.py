"""A package index on this machine."""

import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def wheel(folder, name, version, origin, requires_python=">=3", tag="py3-none-any", requires=""):
    """Write a wheel whose one module says where it came from."""
    folder.mkdir(parents=True, exist_ok=True)
    info, file = f"{name}-{version}.dist-info", folder / f"{name}-{version}-{tag}.whl"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: {requires_python}\n"
    metadata += requires and f"Requires-Dist: {requires}\n"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"{name}.py", f"ORIGIN = '{origin} {version}'\n")
        archive.writestr(f"{info}/METADATA", metadata)
        archive.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        archive.writestr(f"{info}/RECORD", "")
    return file


class Index:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.asked = folder, set()
        asked = self.asked

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                asked.add(self.path.split("/")[1])

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, version, **details):
        return wheel(self.folder / name, name, version, self.folder.name, **details)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
