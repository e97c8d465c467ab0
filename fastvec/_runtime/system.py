"""Whatever differs between operating systems. The other modules use only what Linux, macOS and Windows all have."""

import ctypes
import math
import mmap
import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

WINDOWS = sys.platform == "win32"
# Windows neither replaces nor removes a file while it is mapped.
MAPPING_LOCKS_FILES = WINDOWS
# On Windows a file keeps the access list of the folder that it was made in, so a private one would hide every output.
DRAFT_FOLDER_MODE = 0o777 if WINDOWS else 0o700
# Windows has no such file, but fastvec takes the name there too.
STANDARD_OUTPUT = "/dev/stdout"

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)")
_MOST_LINKS = 40
_ACCESS_LIST = "system.posix_acl_access"
_CACHE = {
    True: ("active_file", "inactive_file", "slab_reclaimable"),
    False: ("total_active_file", "total_inactive_file"),
}


def is_descriptor(path: str | os.PathLike[str]) -> bool:
    """Whether it names a descriptor that some process has open."""
    return bool(_descriptor_link(path))


def own_descriptor(path: str | os.PathLike[str]) -> int | None:
    """The descriptor of this process that it names, if any."""
    link = _descriptor_link(path)
    return int(link[2]) if link and link[1] in (None, os.path.basename(os.path.realpath("/proc/self"))) else None


def _descriptor_link(path: str | os.PathLike[str]) -> re.Match[str] | None:
    """Follows links one at a time, since the last of them leads on to whatever file the descriptor has open."""
    if WINDOWS:
        return _DESCRIPTOR.fullmatch("/dev/fd/1") if Path(path) == Path(STANDARD_OUTPUT) else None
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        folder = os.path.realpath(folder)
        path = os.path.join(folder, name)
        if (found := _DESCRIPTOR.fullmatch(path)) or not os.path.islink(path):
            return found
        path = os.path.join(folder, os.readlink(path))
    return None


def native_path(url_path: str) -> str:
    """In a file:// URL, a slash comes before the letter of a drive."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", url_path) if WINDOWS else url_path


def copy_access(source: str, draft: Path) -> None:
    """The same mode would admit other people under another group, or without the same access list."""
    facts = os.stat(source)
    mode = stat.S_IMODE(facts.st_mode)
    if hasattr(os, "setxattr"):
        with suppress(OSError):
            os.removexattr(draft, _ACCESS_LIST)
        with suppress(OSError):
            os.setxattr(draft, _ACCESS_LIST, os.getxattr(source, _ACCESS_LIST))
    if hasattr(os, "chown"):
        for owner, group in ((-1, facts.st_gid), (facts.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)
        if draft.stat().st_gid != facts.st_gid:
            mode &= ~stat.S_IRWXG
    draft.chmod(mode)


def detached_options() -> dict[str, Any]:
    """The options of `subprocess.Popen` that keep the terminal's Ctrl-C from the new process."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def release_pages(mapping: mmap.mmap, start: int, length: int) -> None:
    """Stops these bytes of a mapped file from counting as this process's memory, where the system can."""
    if hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED, start, length)


def release_freed_memory() -> None:
    """glibc keeps freed arrays of up to 32 MB for later ones, so they would add to the peak of a large model."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def allowed_cores(root: Path = Path("/")) -> int:
    """The cores in the affinity mask, or fewer under a CPU quota. `root` holds /proc and /sys."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for quota in _cpu_quotas(root))])


def available_memory(root: Path = Path("/")) -> int | None:
    """The bytes that this process can still take, by the system's, its container's and its own limit, if known."""
    system, own = (_kilobyte_fields(root / "proc" / name) for name in ("meminfo", "self/status"))
    memory = [system["MemAvailable"]] if "MemAvailable" in system else []
    swap = [system.get("SwapFree", 0)]
    rooms = []
    for folder, unified in _control_groups(root, "memory"):
        # Usage counts the cached pages of files, which the system gives up when it must.
        stat = dict(re.findall(r"(\w+) (\d+)", _read(folder / "memory.stat")))
        cache = sum(int(stat.get(name, 0)) for name in _CACHE[unified])
        if unified:
            memory += _room(folder / "memory.max", folder / "memory.current", cache, own)
            swap += _room(folder / "memory.swap.max", folder / "memory.swap.current", 0, {})
        else:
            memory += _room(folder / "memory.limit_in_bytes", folder / "memory.usage_in_bytes", cache, own)
            rooms += _room(folder / "memory.memsw.limit_in_bytes", folder / "memory.memsw.usage_in_bytes", cache, own)
    if memory:
        rooms.append(min(memory) + min(swap))
    if limited := re.search(r"Max address space +(\d+)", _read(root / "proc/self/limits")):
        rooms.append(int(limited[1]) - own.get("VmSize", 0))
    return max(min(rooms), 0) if rooms else None


def _room(limit: Path, usage: Path, cache: int, own: dict[str, int]) -> list[int]:
    """What is left under a control group's limit, if it has one. Its usage is at least this process's own."""
    most = _read(limit).strip()
    used = _read(usage).strip()
    return [max(int(most) - max(int(used or 0) - cache, own.get("RssAnon", 0)), 0)] if most.isdigit() else []


def _cpu_quotas(root: Path) -> Iterator[float]:
    for folder, unified in _control_groups(root, "cpu"):
        names = ("cpu.max",) if unified else ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        fields = " ".join(_read(folder / name) for name in names).split()
        if len(fields) == 2 and fields[0].isdigit():
            yield int(fields[0]) / int(fields[1])


def _control_groups(root: Path, controller: str) -> Iterator[tuple[Path, bool]]:
    """The folders of this process's control groups and their ancestors, and whether each is of version 2."""
    for membership in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = membership.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            for level in (PurePosixPath(group), *PurePosixPath(group).parents):
                yield mount / level.relative_to("/"), not controllers


def _kilobyte_fields(path: Path) -> dict[str, int]:
    return {name: int(size) * 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", _read(path))}


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
