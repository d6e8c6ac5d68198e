"""The import summary of an upload, and the log of notes and questions that is kept while it is read."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from exprism.analysis.core import Units
from exprism.analysis.core.outcomes import named_values
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IdType
from exprism.analysis.genes.species import Species
from exprism.analysis.util.wording import counted, listed

T = TypeVar("T")
_LONG_NAME = 30
_OF_SURVIVAL = ("event", "time_unit", "tumours", "dates", "start_date")
_OF_UNITS = ("log_base", "normalise")
_TRIVIAL_IF_UNASKED = r"controls|lanes|tumours|dates|(length_)?decimal(:.*)?"
"""Where the files do not raise them, every answer to these gives the same."""


class FileRecord(BaseModel, frozen=True):
    name: str
    sha256: str
    format: str
    describes_samples: bool = False


class Question(BaseModel, frozen=True):
    id: str
    text: str
    options: dict[str, str]
    """Value -> label."""
    answer: str
    """The option that was used."""
    open: bool
    """The file does not settle it, and the user has not answered."""
    several: bool = False
    """The answer may be several options, with commas between."""
    suggested: str = ""
    """An option to offer, which is not taken unasked."""

    @property
    def chosen(self) -> tuple[str, ...]:
        return (
            (self.answer,) if self.answer in self.options else named_values(self.answer, self.options) or ()
        )

    @property
    def offered(self) -> bool:
        return self.suggested not in ("", self.answer)

    @property
    def answer_label(self) -> str:
        return " and ".join(self.options[option] for option in self.chosen)


class Receipt(BaseModel, frozen=True):
    """The import summary. Stored data and the Python API know it as `receipt`."""

    files: tuple[FileRecord, ...]
    genes: int
    samples: int
    id_type: IdType
    recognised_genes: int
    units: Units
    variables: tuple[str, ...]
    patients: int | None
    events: int | None
    notes: tuple[str, ...]
    questions: tuple[Question, ...]
    species: Species = Species.HUMAN
    preprocessing: str = ""
    design: tuple[str, ...] = ()
    """The roles, outcomes and groups of the sample table, a line each."""
    warnings: tuple[str, ...] = ()
    """Those of the notes that may well be a mistake in the files."""
    sample_notes: tuple[str, ...] = ()
    """Those of the notes that are about the sample table, and go when it is replaced."""

    @property
    def files_read(self) -> list[str]:
        """A phrase for the files of each format."""
        names: dict[str, list[str]] = {}
        for file in self.files:
            names.setdefault(file.format, []).append(file.name)
        return [f"{listed(files, 3)} ({kind})" for kind, files in names.items()]

    @property
    def open_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.open)

    def without_sources(self, samples: int) -> "Receipt":
        """Only what is counted from the cohort itself, which has this many samples."""
        counts = {"genes", "id_type", "recognised_genes", "units", "species", "patients", "events"}
        kept = self.model_dump(include=counts | {"variables", "design", "preprocessing"})
        return Receipt(**kept, samples=samples, files=(), notes=(), questions=())


@dataclass
class Log:
    answers: Mapping[str, str]
    guesses: Mapping[str, str] = field(default_factory=dict)
    """Used in place of the likeliest answers. Their questions stay open."""
    questions: dict[str, Question] = field(default_factory=dict)
    remembered: dict[str, str] = field(default_factory=dict)
    """What the first file of an upload showed, to hold the others against."""
    _files_by_note: dict[str, list[str]] = field(default_factory=dict)
    _warnings: set[str] = field(default_factory=set)
    _settled: set[str] = field(default_factory=set)
    _file: str = ""

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(self._with_files, self._files_by_note))

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._with_files(note) for note in self._files_by_note if note in self._warnings)

    def _with_files(self, note: str) -> str:
        return f"{_files(files)}: {note}" if any(files := self._files_by_note[note]) else note

    def note(self, text: str, warn: bool = False) -> None:
        self._files_by_note.setdefault(text, []).append(self._file)
        if warn:
            self._warnings.add(text)

    def note_names(
        self, text: str, noun: str, names: Collection[object], most: int = 10, warn: bool = False
    ) -> None:
        """Note what became of these things, if there are any. `{}` in the text stands for their number."""
        if len(names):
            most = min(most, 3) if len(str(next(iter(names)))) > _LONG_NAME else most
            self.note(f"{text.replace('{}', counted(len(names), noun))}: {listed(names, most)}.", warn)

    def ask(
        self, key: str, text: str, options: dict[str, str], likeliest: str, sure: bool = False, **more: Any
    ) -> str:
        """The answer to go on with. It holds for all files. `more` are fields of a `Question`."""
        if key not in self.questions:
            answer = self.answers.get(key, self.guesses.get(key, likeliest))
            is_open = not sure and key not in self.answers
            question = Question(id=key, text=text, options=options, answer=answer, open=is_open, **more)
            if answer not in options and not (question.several and question.chosen):
                raise Refusal(f"{text} “{answer}” is not possible here. Choose from: {listed(options, 20)}.")
            self.questions[key] = question
        return self.questions[key].answer

    def settle(self, key: str, answer: str) -> None:
        """The files leave one answer only, so there is no question. Any other that was given is refused."""
        if key not in self.questions and self.answers.get(key, answer) != answer:
            only = f"only “{answer}”" if answer else "no choice"
            raise Refusal(f"The answer {key}={self.answers[key]} cannot be followed: the file allows {only}.")
        self._settled.add(key)

    def close(self, key: str) -> None:
        """Something read since has borne out the answer that was taken."""
        if key in self.questions:
            self.questions[key] = self.questions[key].model_copy(update={"open": False})

    def check_answers(self) -> None:
        """Refuses any answer that took no part."""
        for key, answer in self.answers.items():
            if key not in {*self.questions, *self._settled} and not re.fullmatch(_TRIVIAL_IF_UNASKED, key):
                asked = f" They raise: {listed(self.questions, 20)}." if self.questions else ""
                raise Refusal(
                    f"The answer {key}={answer} cannot be followed: the files raise no such question.{asked}"
                )

    @contextmanager
    def about(self, file: str) -> Iterator[None]:
        """Put the file's name before every note and refusal."""
        self._file = file
        try:
            yield
        except Refusal as refusal:
            raise type(refusal)(f"{file}: {refusal}") from None
        finally:
            self._file = ""


def changes_the_table(question_id: str) -> bool:
    """Whether its answer decides which cells are read and how, and so what else there is to ask."""
    return question_id not in ("units", "species", *_OF_UNITS, *_OF_SURVIVAL) and "pair:" not in question_id


def following(question_id: str) -> tuple[str, ...]:
    """The questions whose options depend on this one's answer, though the table does not."""
    return _OF_UNITS if question_id == "units" else ()


def is_about_samples(question_id: str) -> bool:
    return question_id.startswith(("samples", "decimal:", "pair:")) or question_id in _OF_SURVIVAL


def _files(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return listed(distinct) if len(distinct) < 3 else counted(len(distinct), "file")


def with_likeliest_answers(read: Callable[[Log], T], answers: Mapping[str, str]) -> T:
    """Read. If a guess led to a refusal, try its alternatives: a refusal would hide the question."""
    log = Log(answers)
    try:
        return read(log)
    except Refusal as refusal:
        for question in (q for q in log.questions.values() if q.open and changes_the_table(q.id)):
            for option in (option for option in question.options if option != question.answer):
                retry = Log(answers, {question.id: option})
                retry.note(f"The likelier choice, “{question.answer_label}”, failed. {refusal}")
                with suppress(Refusal):
                    return read(retry)
        raise
