"""compile_pyspark.py SOURCE TARGET: copies pyspark.zip, with bytecode for this Python added."""
import importlib.util
import marshal
import os
import sys
import warnings
import zipfile

UNCHECKED_HASH = b"\x01" + bytes(11)


def main(source: str, target: str) -> None:
    warnings.simplefilter("ignore")
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target + ".draft", "w") as new:
        for entry in old.infolist():
            if "/tests/" in entry.filename or entry.filename.endswith(".pyc"):
                continue
            content = old.read(entry)
            new.writestr(entry, content)
            if entry.filename.endswith(".py"):
                code = compile(content, f"{source}/{entry.filename}", "exec", dont_inherit=True)
                new.writestr(zipfile.ZipInfo(entry.filename + "c"),
                             importlib.util.MAGIC_NUMBER + UNCHECKED_HASH + marshal.dumps(code),
                             zipfile.ZIP_DEFLATED)
    os.replace(target + ".draft", target)


if __name__ == "__main__":
    main(*sys.argv[1:])
