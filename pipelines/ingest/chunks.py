"""Cutting steps into parts that are small enough to embed."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.catalog.plain_text import plain, without_decoration
from core.catalog.terms import terms, words
from parsers.records import Step, Tutorial

# Characters. A chunk with its titles stays within the 256 tokens that the local model reads.
CHUNK_SIZE = 900
TITLE_SIZE = 150
PASSAGE_SIZE = 4_000
# The opening of a code block says what it is; the keyword index has the rest.
CODE_PIECE_SIZE = 2_000
CODE_OPENING_SIZE = 80

_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_ADDRESS = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Chunk:
    """`passage` is the Markdown that a model is shown, `text` what is embedded."""

    passage: str
    text: str

    @property
    def vector_hash(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class ChunkedStep:
    number: int
    title: str
    anchor: str
    content_hash: str
    terms: bytes
    chunks: tuple[Chunk, ...]


@dataclass(frozen=True)
class _Block:
    markdown: str
    gist: str


def chunk_tutorial(tutorial: Tutorial) -> list[ChunkedStep]:
    outside = "\n\n".join(filter(None, (tutorial.description, tutorial.intro, tutorial.outro)))
    step_zero = Step(number=0, title="", body=outside, line=1)
    return [_chunk_step(tutorial.title, step) for step in (step_zero, *tutorial.steps)]


def _chunk_step(tutorial_title: str, step: Step) -> ChunkedStep:
    body = step.body
    for branch in step.branch_point.branches if step.branch_point else ():
        body += "".join(f"\n\n{branch.label}: {part.title}\n\n{part.body}" for part in branch.steps)
    # Titles but no number, so that a step keeps its vectors when it moves.
    heading = ". ".join(plain(title)[:TITLE_SIZE] for title in (tutorial_title, step.title) if title)
    chunks = []
    for blocks in _packed(list(_blocks(body))):
        passage = "\n".join(block.markdown for block in blocks)
        gist = " ".join(block.gist for block in blocks)
        chunks.append(Chunk(passage, f"{heading}. {gist}".strip()))
    content_hash = hashlib.sha256(f"{heading}\n{body}".encode()).hexdigest()
    # The step's own title counts twice.
    keywords = terms("\n".join([heading, step.title, *(chunk.passage for chunk in chunks)])).tobytes()
    return ChunkedStep(step.number, step.title, step.anchor, content_hash, keywords, tuple(chunks))


def _packed(blocks: list[_Block]) -> Iterator[list[_Block]]:
    """At least one list, and evenly filled, so that a step does not end in a scrap."""
    total = sum(len(block.gist) for block in blocks)
    share = total / max(1, -(-total // CHUNK_SIZE))
    packed: list[_Block] = []
    size = length = 0
    for block in blocks:
        full = size + len(block.gist) / 2 > share or size + len(block.gist) > CHUNK_SIZE * 1.2
        if packed and (full or length + len(block.markdown) > PASSAGE_SIZE):
            yield packed
            packed, size, length = [], 0, 0
        packed.append(block)
        size, length = size + len(block.gist), length + len(block.markdown)
    yield packed


def _blocks(markdown: str) -> Iterator[_Block]:
    lines = iter(markdown.split("\n"))
    for line in lines:
        if fence := _FENCE.match(line):
            yield from _code_blocks(line, fence[1], lines)
        elif prose := without_decoration(line).strip():
            for piece in _pieces(prose, CHUNK_SIZE, " "):
                yield _Block(piece, _ADDRESS.sub("", plain(piece)))


def _code_blocks(opening: str, fence: str, lines: Iterator[str]) -> Iterator[_Block]:
    indent, code = len(opening) - len(opening.lstrip()), []
    for line in lines:
        if line.strip(" \t>").startswith(fence) and not line.strip(" \t>`~"):
            break
        code.append(line[:indent].lstrip() + line[indent:])
    for piece in _pieces("\n".join(code), CODE_PIECE_SIZE, "\n"):
        gist = " ".join(words(_ADDRESS.sub("", piece[: 4 * CODE_OPENING_SIZE])))[:CODE_OPENING_SIZE]
        yield _Block(f"{opening.strip()}\n{piece}\n{fence}", gist)


def _pieces(text: str, size: int, separator: str) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        cut = text.rfind(separator, start + size // 2, start + size)
        yield text[start : cut if cut > 0 else start + size]
        start = cut + 1 if cut > 0 else start + size
    yield text[start:]
