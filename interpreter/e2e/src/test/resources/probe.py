"""Prints what a packed environment's Python can do, as JSON. Run from an unpacked archive."""
import curses
import importlib._bootstrap_external as loading
import json
import os
import shutil
import ssl
import subprocess
import sys
import sysconfig
import zoneinfo

os.chdir("/")
compiled = []
compile_source = loading.SourceLoader.source_to_code


def counting(self, data, path, *more, **options):
    # The few sources that name the prefix are relocated, and so have to be compiled.
    if os.fsencode(sys.prefix) not in data and b"/proc/self/fd/" not in data:
        compiled.append(path)
    return compile_source(self, data, path, *more, **options)


loading.SourceLoader.source_to_code = counting
for name in ("asyncio", "email.mime.text", "numpy", "pandas", "dateutil.parser", "pip._internal"):
    __import__(name)

curses.setupterm("xterm-256color", 2)
with open(os.path.join(os.environ["CONDA_PREFIX"], "ssl", "openssl.cnf")) as settings:
    assert settings.read()
print(json.dumps({
    "roots": ssl.create_default_context().cert_store_stats()["x509_ca"],
    "zone": str(zoneinfo.ZoneInfo("Asia/Tokyo")),
    "colors": curses.tigetnum("colors"),
    "python": shutil.which("python"),
    "child": subprocess.check_output(["python", "-c", "import sys; print(sys.prefix)"], text=True),
    "libdir": sysconfig.get_config_var("LIBDIR"),
    "compiled": compiled,
    "variables": dict(os.environ),
    "six": __import__("six").__file__,
}))
