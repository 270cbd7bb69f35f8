"""Gathers the program with the libraries, Qt plugins and fonts that it needs, and their licences."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

PACKAGE_FILES = Path(__file__).resolve().parents[1] / "resources/package"
# Every system has the first kind, whose own copies must stay in step. The second is not ours to pass on.
LEFT_TO_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|mvec|gcc_s|stdc\+\+))\.so")
OF_LIBTORCH = re.compile(r"lib(torch|c10)")
PLUGINS = (
    "platforms/libqxcb.so",
    "platforms/libqoffscreen.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforminputcontexts/libibusplatforminputcontextplugin.so",
    "iconengines/libqsvgicon.so",
    "imageformats/*.so",
    "tls/libqopensslbackend.so",
)
FONTS = (
    "Inter-Regular.otf",
    "Inter-SemiBold.otf",
    "Inter-Bold.otf",
    "JetBrainsMono-Regular.ttf",
    "DejaVuSans.ttf",
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def libraries_for(binaries: list[Path]) -> dict[str, Path]:
    """By the names that they are loaded under, at any depth."""
    places = dict(re.findall(r"(\S+) => (/\S+)", output_of("ldd", *binaries)))
    found: dict[str, Path] = {}
    waiting = list(binaries)
    while waiting:
        for name in output_of("patchelf", "--print-needed", waiting.pop()).split():
            if name not in found and not LEFT_TO_SYSTEM.match(name) and not OF_LIBTORCH.match(name):
                found[name] = Path(places[name])
                waiting.append(found[name])
    return found


def debian_package_of(path: Path) -> str:
    real = str(path.resolve())
    owners = subprocess.run(
        ["dpkg-query", "-S", real, real.removeprefix("/usr")], capture_output=True, text=True
    )
    if not owners.stdout:
        raise SystemExit(f"{real} is in no Debian package, so the wheel could not carry its licence.")
    return owners.stdout.split(": ")[0]


def write_notices(sources: list[Path], folder: Path) -> None:
    lines = []
    for package in sorted({debian_package_of(path) for path in sources}):
        name = package.split(":")[0]
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / f"{name}.txt")
        lines.append(
            output_of("dpkg-query", "-W", "-f", "${Package}\t${source:Package}=${source:Version}\n", package)
        )
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    (folder / "SOURCES.txt").write_text(
        "These Debian packages are in the wheel, unchanged but for their library search paths.\n"
        "`apt-get source` with the second column gives each one's source.\n\n" + "".join(lines)
    )


def bundle(build: Path, folder: Path, licences: Path) -> None:
    program, libraries = folder / "lib/tensorloupe", folder / "lib"
    with tempfile.TemporaryDirectory() as prefix:
        output_of("cmake", "--install", build, "--prefix", prefix, "--strip")
        shutil.copytree(Path(prefix, "lib/tensorloupe"), program)
        shutil.copytree(Path(prefix, "share/doc/tensorloupe/notices"), licences / "compiled-in")
        shutil.copy(Path(prefix, "share/doc/tensorloupe/copyright"), licences / "README.md")
        shutil.copytree(Path(prefix, "share/doc/tensorloupe/docs"), folder / "docs")
    (program / "qt.conf").write_text("[Paths]\nPrefix=..\nPlugins=plugins\n")

    plugin_root = Path(output_of("qmake6", "-query", "QT_INSTALL_PLUGINS").strip())
    plugins = [path for pattern in PLUGINS for path in plugin_root.glob(pattern)]
    own = [path for path in program.iterdir() if is_elf(path)]
    needed = libraries_for(own + plugins)
    fonts = [next(Path("/usr/share/fonts").rglob(name)) for name in FONTS]
    copies = {libraries / name: path for name, path in needed.items()}
    copies |= {libraries / "plugins" / path.relative_to(plugin_root): path for path in plugins}
    copies |= {folder / "fonts" / path.name: path for path in [*fonts, PACKAGE_FILES / "fonts.conf"]}
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)

    for path in filter(is_elf, [*copies, *own]):
        up = "/.." * len(path.parent.relative_to(libraries).parts)
        # An RPATH beats LD_LIBRARY_PATH, where conda may have another Qt. The engine finds LibTorch by that.
        kind = [] if path in own and path.name != "tensorloupe" else ["--force-rpath"]
        output_of("patchelf", *kind, "--set-rpath", f"$ORIGIN:$ORIGIN{up}", path)
    write_notices([*needed.values(), *plugins, *fonts], licences)


def oldest_glibc(folder: Path) -> tuple[int, int]:
    binaries = [path for path in folder.rglob("*") if path.is_file() and is_elf(path)]
    versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", output_of("readelf", "--version-info", *binaries))
    return max((int(major), int(minor)) for major, minor in versions)
