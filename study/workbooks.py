"""The sheets of a spreadsheet program's file."""

import csv
import fnmatch
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse

import python_calamine as calamine

from .errors import UserError
from .files import suggestion


def sheets(path: Path, content: bytes, wanted: str | None, max_bytes: int) -> dict[str, str]:
    """Return each sheet by its name, or only the wanted one, as comma-separated text."""
    found = {}
    try:
        if content.startswith(b"PK"):  # all but xls
            _check_archive(path, zipfile.ZipFile(io.BytesIO(content)), max_bytes)
        book = calamine.load_workbook(io.BytesIO(content))
        for name in book.sheet_names:
            if wanted is None or wanted.casefold() == name.casefold():
                # An error such as #N/A must not pass for an empty cell, which can mean FALSE or a default.
                rows = book.get_sheet_by_name(name, load_merged_cells=False).iter_rows(preserve_errors=True)
                csv.writer(text := io.StringIO()).writerows(
                    [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row] for row in rows
                )
                found[name] = text.getvalue()
    except calamine.PasswordError as error:
        raise UserError(f"{path} is protected by a password. Save a copy without one.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        NotImplementedError,
        ValueError,
        calamine.CalamineError,
    ) as error:
        raise UserError(
            f"{path} is not a workbook that psyrig can read ({error}). Save the table alone as xlsx or CSV."
        ) from error
    if not found:
        raise UserError(f"{path} has no sheet '{wanted}'.{suggestion(wanted or '', book.sheet_names)}")
    return found


def _check_archive(path: Path, archive: zipfile.ZipFile, max_bytes: int) -> None:
    if sum(part.file_size for part in archive.infolist()) > max_bytes:
        raise UserError(f"{path} unpacks to more than {max_bytes // 10**6} MB. Save the table as CSV.")
    # Scripts write a formula with no value, or with 0 and a request to compute it. calamine tells of neither.
    asks = "xl/workbook.xml" in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if any(value is None or (asks and value in ("", "0")) for value in _formula_values(archive)):
        raise UserError(
            f"{path} holds formulas that were never computed, and would read as empty or 0. "
            "Open it in a spreadsheet program, recalculate it, and save it."
        )


def _formula_values(archive: zipfile.ZipFile) -> Iterator[str | None]:
    for part in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        if b"</f>" in archive.read(part):  # parsing a large sheet takes seconds
            for row in (element for _, element in iterparse(archive.open(part)) if element.tag.endswith("}row")):
                yield from (cell.findtext("{*}v") for cell in row.iterfind("{*}c[{*}f]"))
                row.clear()
