"""Extracts a PDF's text in a subprocess, since a malicious file can make the parser hang."""

import asyncio
import hashlib
import io
import json
import sys

from tabwarden.errors import TabwardenError

MAX_PAGES = 1000
MAX_LENGTH = 2_000_000
EXTRACTION_S = 25.0
MAX_REMEMBERED = 8
SCREENSHOT_ADVICE = "safari_screenshot shows it."

_cache: dict[bytes, str] = {}
"""Extracted text by the file's SHA-256, so that paging doesn't extract it again."""
_slots = asyncio.Semaphore(2)


async def pdf_text(pdf: bytes) -> str:
    digest = hashlib.sha256(pdf).digest()
    if digest not in _cache:
        async with _slots:
            _cache[digest] = await _extract_in_subprocess(pdf)
        if len(_cache) > MAX_REMEMBERED:
            del _cache[next(iter(_cache))]
    return _cache[digest]


async def _extract_in_subprocess(pdf: bytes) -> str:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    # -P keeps the working directory, which may contain downloads, out of the import path.
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=nowhere
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(pdf), EXTRACTION_S)
    except TimeoutError:
        raise TabwardenError(f"The PDF's text took over {EXTRACTION_S:g} s to extract. {SCREENSHOT_ADVICE}") from None
    finally:
        if child.returncode is None:
            child.kill()
    if child.returncode:
        raise TabwardenError(f"The PDF is damaged, or of a kind that can't be read. {SCREENSHOT_ADVICE}")
    answer: dict[str, str] = json.loads(output)
    if "problem" in answer:
        raise TabwardenError(answer["problem"])
    return answer["text"]


def _extract(pdf: bytes) -> dict[str, str]:
    from pypdf import PdfReader  # Only the child pays for the import.

    # Viewers open a PDF without an xref table. pypdf rebuilds the table if its offset is wrong.
    if b"startxref" not in pdf:
        pdf += b"\nstartxref\n1\n%%EOF\n"
    reader = PdfReader(io.BytesIO(pdf))
    if reader.is_encrypted and not reader.decrypt(""):
        return {"problem": "The PDF needs a password, which only its viewer takes. Ask the user for an unlocked copy."}
    count, length, has_text, parts = len(reader.pages), 0, False, []
    for number, page in enumerate(reader.pages, 1):
        if number > MAX_PAGES or length > MAX_LENGTH:
            parts.append(f"[Pages {number} to {count} are past the limit of what is read.]")
            break
        text = page.extract_text().strip()[:MAX_LENGTH]
        length, has_text = length + len(text), has_text or bool(text)
        parts.append(f"[Page {number} of {count}]\n{text}" if text else f"[Page {number} of {count} has no text]")
    if fields := [f"{name}: {field.value}" for name, field in (reader.get_fields() or {}).items() if field.value]:
        parts.append("\n".join(["[Form fields]", *fields]))
    if not has_text and not fields:
        return {"problem": f"The PDF has no text, as with a scan. {SCREENSHOT_ADVICE}"}
    return {"text": "\n\n".join(parts).encode(errors="replace").decode()}


if __name__ == "__main__":
    json.dump(_extract(sys.stdin.buffer.read()), sys.stdout)
