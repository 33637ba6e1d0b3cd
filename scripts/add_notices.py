"""Copies a wheel, and adds the notices that the licences of the code in it ask for.

They come from the Debian packages of the bundled libraries and of LLVM, from Rust's toolchain, and from the crates.
Usage: add_notices.py WHEEL FOLDER
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
COMMON = Path("/usr/share/common-licenses")
LLVM_ARCHIVES = {"LLVM": "libLLVMSupport.a", "MLIR": "libMLIRIR.a", "Polly": "libPolly.a"}
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)

Notice = tuple[str, bytes]
"""A path among the wheel's licences, and its text."""


def main(wheel: str, folder: str) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        run(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        (info,) = Path(scratch).glob("*/*.dist-info")
        add(dict([*of_libraries(info.parent), *of_llvm(), *of_rust(), *of_crates()]), info)
        run(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, str(info.parent))
        (packed,) = Path(scratch).glob("*.whl")
        packed.replace(Path(folder, packed.name))


def add(notices: dict[str, bytes], info: Path) -> None:
    fields = ""
    for name, text in sorted(notices.items()):
        path = info / "licenses/third-party" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
        fields += f"License-File: third-party/{name}\n"
    version, rest = (info / "METADATA").read_bytes().split(b"\n", 1)
    (info / "METADATA").write_bytes(version + b"\n" + fields.encode() + rest)


def of_libraries(contents: Path) -> Iterator[Notice]:
    """A copy is named after the digest of its original, which tells the packages that have such a library apart."""
    for library in contents.glob("*.libs/*"):
        found = re.fullmatch(r"(.+)-([0-9a-f]{8})(\.so.*)", library.name)
        if found is None:
            sys.exit(f"the name of {library.name} does not say what it is a copy of")
        name, digest, ending = found.groups()
        packages = (
            package
            for package, path in owners(f"*/{name}{ending}*")
            if not path.is_symlink() and hashlib.sha256(path.read_bytes()).hexdigest().startswith(digest)
        )
        yield from of_package(name, next(packages, None))


def of_llvm() -> Iterator[Notice]:
    prefix = os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")
    for name, archive in LLVM_ARCHIVES.items():
        packages = (package for package, _ in owners(str(Path(prefix, "lib", archive).resolve())))
        yield from of_package(name, next(packages, None))


def owners(pattern: str) -> Iterator[tuple[str, Path]]:
    """The installed files that match, each with its package."""
    for line in run("dpkg-query", "--search", pattern).splitlines():
        package, path = line.split(": ")
        yield package.partition(":")[0], Path(path)


def of_package(name: str, package: str | None) -> Iterator[Notice]:
    """Its copyright file, and the licences to which that only refers."""
    if package is None:
        sys.exit(f"{name} is not from a Debian package, so its notice is not known")
    text = Path("/usr/share/doc", package, "copyright").read_bytes()
    yield f"{name}/copyright", text
    for names in re.findall(rf"{COMMON}/\{{?([\w.,+-]*\w)", text.decode()):
        yield from ((f"{name}/{each}", (COMMON / each).read_bytes()) for each in names.split(","))


def of_rust() -> Iterator[Notice]:
    yield "Rust/COPYRIGHT-library.html", (rust_documents() / "COPYRIGHT-library.html").read_bytes()
    yield from ((f"Rust/{each}", standard_text(each)) for each in ["Apache-2.0", "MIT", "Unicode-3.0"])


def rust_documents() -> Path:
    return Path(run("rustc", "--print", "sysroot").strip(), "share/doc/rust")


def standard_text(licence: str) -> bytes:
    return (rust_documents() / f"licenses/{licence}.txt").read_bytes()


def of_crates() -> Iterator[Notice]:
    for crate in linked_crates():
        name, folder = f"crates/{crate['name']}-{crate['version']}", Path(crate["manifest_path"]).parent
        # The MPL asks that a recipient is told where the source is.
        facts = {
            "Authors": ", ".join(crate["authors"]),
            "Licence": crate["license"],
            "Source": f"https://crates.io/crates/{crate['name']}/{crate['version']}",
        }
        yield f"{name}/ORIGIN", "".join(f"{key}: {value}\n" for key, value in facts.items() if value).encode()
        files = [path for path in folder.rglob("*") if LICENCE_FILE.match(path.name) and path.is_file()]
        files += [folder / crate["license_file"]] if crate["license_file"] else []
        yield from ((f"{name}/{path.relative_to(folder)}", path.read_bytes()) for path in files)
        if not files:
            for licence in re.split(r" (?:AND|OR|WITH) |/", crate["license"]):
                yield f"{name}/{licence}", standard_text(licence)


def linked_crates() -> Iterator[dict[str, Any]]:
    """Those of others. Macros and build scripts are not in the extension."""
    options = ["--locked", "--manifest-path", str(ROOT / "python/Cargo.toml"), "--features", "extension"]
    graph = json.loads(
        run("cargo", "metadata", "--format-version=1", "--filter-platform=host-tuple", *options)
    )
    crates = {each["id"]: each for each in graph["packages"]}
    edges = {each["id"]: each["deps"] for each in graph["resolve"]["nodes"]}
    pending = [graph["resolve"]["root"]]
    while pending:
        crate = crates.pop(pending.pop(), None)
        if crate and not any("proc-macro" in target["kind"] for target in crate["targets"]):
            pending += [
                edge["pkg"]
                for edge in edges[crate["id"]]
                if any(not use["kind"] for use in edge["dep_kinds"])
            ]
            if crate["source"]:
                yield crate


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot gather the notices for the wheel: {error}")
