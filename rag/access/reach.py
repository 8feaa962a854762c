"""Tells a file that is only out of reach from one that has left its folder.

A build keeps the text of the first, and removes that of the second. Until that build, the text of
the second is in doubt, since its file may have gone to a restricted folder. Both decide it here.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

Absence = Literal["empty", "unmounted", "upload"]


def out_of_reach(
    lost: Collection[Path],
    present: Collection[Path],
    *,
    empty: Iterable[Path],
    unmounted: Iterable[Path],
    uploads: Collection[str],
) -> dict[Path, Absence]:
    """The places whose lost files count as still there, besides those that cannot be opened.

    `lost` are the known files that are missing and whose bytes have turned up nowhere else, and
    `present` those that are in their place.
    """
    lost_under = Counter(folder for path in lost for folder in path.parents)
    places: dict[Path, Absence] = {}
    # A share that is not mounted looks like an empty folder. So does one whose last file has left.
    for folder in empty:
        if lost_under[folder] > 1:
            places[folder] = "empty"
    for folder in unmounted:
        if lost_under[folder] and not any(folder in path.parents for path in present):
            places[folder] = "unmounted"
    # Only a server removes an upload, so one that is missing was lost in a restore.
    for path in lost:
        if str(path.parent) in uploads and path.parent not in places:
            places[path] = "upload"
    return places
