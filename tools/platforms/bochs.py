"""Runs a Python module on Linux under Bochs, the one emulator in Debian that has AVX-512."""

from __future__ import annotations

import os
import pty
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tools.platforms.place import WORK, CheckError, require, run

_PACKAGES = "`apt install bochs bochs-term bochsbios vgabios isolinux syslinux-common xorriso cpio`"
_BOOT_LOADER = ("/usr/lib/ISOLINUX/isolinux.bin", "/usr/lib/syslinux/modules/bios/ldlinux.c32")
_LINUX_OPTIONS = (
    "console=ttyS0,115200 loglevel=5 panic=-1 reboot=triple",
    "clearcpuid=xsaves,xsavec",  # With either, Linux turns AVX off on this CPU model.
    "mitigations=off cryptomgr.notests",  # to save time
)
_SILENT_SECONDS = 1200
# When the first process ends, Linux resets the machine by a triple fault, which ends Bochs.
_CONFIGURATION = """\
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
memory: guest=2048, host=2048
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.txt
display_library: term
speaker: enabled=0
sound: driver=dummy
clock: sync=none
log: bochs.log
panic: action=fatal
"""


def require_programs() -> None:
    for program in ("bochs", "xorriso", "cpio"):
        require(program, _PACKAGES)
    for path in _BOOT_LOADER:
        if not os.path.exists(path):
            raise CheckError(f"{path} was not found; {_PACKAGES}")


def _linux() -> Path:
    """Debian's cloud kernel, which is unpacked and not installed."""
    folder = WORK / "environments" / "linux"
    if not list(folder.glob("boot/vmlinuz-*")):
        apt = require("apt-get", "it fetches Debian's kernel")
        needed = run("apt-cache", "depends", "linux-image-cloud-amd64", capture=True)
        folder.mkdir(parents=True, exist_ok=True)
        run(
            apt,
            "download",
            "-qq",
            *re.findall(r"Depends: (linux-image-\S+)", needed),
            folder=folder,
        )
        run("dpkg-deb", "--extract", max(folder.glob("*.deb")), folder)
    return max(folder.glob("boot/vmlinuz-*"))


def _archive(files: Iterable[str], folder: Path, into: Path) -> None:
    """Each file keeps its path, and brings the libraries that it is linked to."""
    paths = {os.path.realpath(sys.executable), *files}
    binaries = [path for path in paths if path.endswith(".so") or os.access(path, os.X_OK)]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    paths |= set(map(os.path.normpath, re.findall(r"(/\S+) \(0x", linked)))
    paths |= {str(parent) for path in paths for parent in Path(path).parents} - {"/"}
    listed, command = "\n".join(sorted(paths)).encode(), ["cpio", "-oL", "-Hnewc", "--quiet"]
    with into.open("wb") as archive:
        subprocess.run(command, input=listed, stdout=archive, cwd=folder, check=True)


def _drain(terminal: int) -> None:
    with suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


def _boot(folder: Path) -> None:
    (folder / "bochsrc").write_text(_CONFIGURATION)
    (folder / "debugger").write_text("continue\nquit\n")  # Debian's Bochs starts in its debugger.
    (console := folder / "console.txt").touch()
    ours, theirs = pty.openpty()
    emulator = subprocess.Popen(
        ["nice", "bochs", "-q", "-f", "bochsrc", "-rc", "debugger"],
        cwd=folder,
        env=os.environ | {"TERM": "vt100"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    threading.Thread(target=_drain, args=[ours], daemon=True).start()
    try:
        size = -1
        while emulator.poll() is None and size < (size := console.stat().st_size):
            with suppress(subprocess.TimeoutExpired):
                emulator.wait(_SILENT_SECONDS)
    finally:
        emulator.kill()
        emulator.wait()
        os.close(ours)


def emulate(
    arguments: Iterable[str], files: Iterable[str], variables: Mapping[str, str], folder: Path
) -> str:
    """What the console showed of `python ARGUMENTS`, on a machine that has only these files."""
    disc = folder / "disc"
    disc.mkdir(parents=True)
    for path in _BOOT_LOADER:
        shutil.copy(path, disc)
    shutil.copy(_linux(), disc / "linux")
    _archive(files, folder, disc / "initrd")
    words = [*_LINUX_OPTIONS, *(f'{name}="{v}"' for name, v in variables.items())]
    words += [f'rdinit="{os.path.realpath(sys.executable)}"', "--", *(f'"{a}"' for a in arguments)]
    (disc / "isolinux.cfg").write_text(
        f"default linux\nlabel linux\nkernel linux\nappend initrd=initrd {' '.join(words)}\n"
    )
    bootable = ("-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", "4", "-boot-info-table")
    run("xorriso", "-as", "mkisofs", "-quiet", *bootable, "-o", folder / "disc.iso", disc)
    _boot(folder)
    return (folder / "console.txt").read_text(errors="replace")
