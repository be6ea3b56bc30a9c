"""The worker's tools in a small model's hands: one short, constrained reply at a time."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from deputize import Documents, Model, Tables, Toolbox
from deputize.errors import TaskError

from ..figures import figures
from .assignment import Assignment, paragraphs
from .reading import LINE, Passage, Reader, show

_PROMPTS = Path(__file__).parent / "prompts"
_FACTS = r'("Fact: " line "\n"){1,5}'
# One sentence, in which a point may also be an initial's or a number's.
_SENTENCE = r'([^.\u3002\n] | "." [^ \n] | " " ([A-Z] [a-z]{0,2} | [0-9]{1,2}) ".")+ [.\u3002]?'
_ANSWER = f'"Answer: " {_SENTENCE}'  # A small model that goes on argues with itself.
_CALCULATE = r'"Calculate: " [-+*/(). 0-9]{1,100} [=\n]'
_SEARCH = r'"Search: " line'
_QUERY = r'root ::= "SELECT " [^;]+ ";"'
_NO_ROW = "No row matches. ILIKE ignores case."
_OVERVIEW = "Do not list the passages. Say in at most four sentences what they cover together."
_WORD = "root ::= [A-Z] [a-z]{2,15}"
_MAX_SEARCHES = 2
_MAX_TRIES = 3
# A look-up can calculate too, but a sum that is worked from memory makes its numbers up.
_DOUBT_OF_MEMORY = 0.1
_MAX_NOTES = 60
_REQUEST_CHARACTERS = 600
_EARLIER_CHARACTERS = 1200
_SIGN = "-+*/\u00d7\u00f7"
_ARITHMETIC = re.compile(rf"[\d .()]++[{_SIGN}^][{_SIGN}^\d .()]+")
# Digits and signs, then `=` and a number, with neither side a piece of a longer expression.
_EQUATION = re.compile(
    rf"(?m)(?:^|(?<=[:=,] )|(?<=[^\W\d] ))([$(\d][\d $.,()]*[{_SIGN}][{_SIGN}\d $.,()]+)"
    rf"= \$?(-?\d[\d,]*(?:\.\d+)?)(?![\d%]|[.,]\d| ?[{_SIGN}])"
)


@dataclass(frozen=True)
class ShortSteps:
    model: Model
    toolbox: Toolbox
    reader: Reader
    assignment: Assignment
    tables: str
    """The tables' columns and first rows."""

    async def run(self) -> str:
        tools, asked = self.toolbox.tools, self.assignment
        if _ARITHMETIC.fullmatch(asked.request) and not (asked.earlier or asked.revision):
            evidence = await self.toolbox.call("calculator", {"expression": asked.request})
            if not evidence.failed:
                return evidence.result
        kinds = {"math": self._solve, "write": self._write}
        if "search_documents" in tools:
            kinds |= {"find": self._find, "summary": self._summarise}
        if "query_tables" in tools:
            kinds["table"] = self._query
        heads = re.findall(r"(?m)^(\S+) \(.*\d rows\): (.*)", self.tables)[:3]
        listed = "".join(f"Table {name}: {columns[:200]}\n" for name, columns in heads)
        choices = ["find", "write", "math", "summary", "table"]  # The first wins a tie.
        posed = listed + _both_ends(asked.request)
        odds = await self.model.odds(_PROMPTS / "choose.txt", posed, choices=choices)
        if await self.reader.bears_on(asked.request):
            odds["math"] *= _DOUBT_OF_MEMORY
        for kind, stand_in in (("table", "find"), ("summary", "write"), ("find", "write")):
            if kind not in kinds:
                odds[stand_in] += odds.pop(kind)
        return await kinds[max(odds, key=odds.__getitem__)]()

    async def _find(self) -> str:
        passages, complete = await self._gather()
        searches = 0 if complete else _MAX_SEARCHES
        # Unless it is told the language by name, a small model drifts into that of its prompt.
        quoted = f'"{self.assignment.request[:120]}" is written in which language?'
        language = await self.model.ask(_PROMPTS / "language.txt", quoted, grammar=_WORD)
        hint = f"Copy the facts. Then calculate, or answer in {language}." * (language != "English")
        while True:
            moves = " | ".join([_ANSWER, _CALCULATE, *[_SEARCH] * bool(searches)])
            root = f"{_FACTS} ({moves})" if passages else _SEARCH
            rules = f"root ::= {root}\nline ::= [^\\n]{{1,500}}"
            text = paragraphs(self._posed(show(passages)), hint)
            reply = await self.model.ask(_PROMPTS / "find.txt", text, grammar=rules, max_tokens=400)
            *lines, last = reply.splitlines()
            facts = [line.removeprefix("Fact: ") for line in lines]
            move, _, said = last.partition(": ")
            if move != "Search":
                break
            new = [each for each in await self.reader.search(said) if each not in passages][:2]
            if not (new or passages) or (passages and not searches):  # Some ignore a grammar.
                return "Not found in the documents."
            searches = searches - 1 if new else 0
            # New passages go last, since the model has cached what it has read.
            passages = passages + new
        await self.reader.cite([*facts, said], passages, self.assignment.request)
        mental = _EQUATION.search(said)  # A sum in the answer is the calculator's work too.
        if move != "Calculate" and not mental:
            return said if move in ("Answer", "Fact") else reply
        if "query_tables" in self.toolbox.tools and self.reader.cited_part_of_table():
            return await self._query()  # A sum of the rows that a search found is no total.
        expression = (mental[1] if mental else said.partition("=")[0]).strip()
        evidence = await self.toolbox.call("calculator", {"expression": expression})
        known = " ".join(facts)
        return known if evidence.failed else await self._report(known, evidence.result)

    async def _solve(self) -> str:
        """The model works the problem out, and the calculator does each of its sums again."""
        corrections = ""
        for _ in range(_MAX_TRIES):
            posed = paragraphs(self._posed(lead=""), corrections)
            working = await self.model.ask(_PROMPTS / "solve.txt", posed)
            if not (correction := await self._first_slip(working)) or correction in corrections:
                break
            corrections += f"Note that {correction}.\n"
        await self.reader.task.progress(working)
        return working.rpartition("Answer:")[2].strip(" *\n") or working

    async def _first_slip(self, working: str) -> str:
        unlabelled = re.sub(r" \([^\d()]*\)", "", working)  # As in `4 (apples) + 2 (pears)`.
        for expression, stated in dict.fromkeys(_EQUATION.findall(unlabelled)):
            evidence = await self.toolbox.call("calculator", {"expression": expression.strip()})
            if not (evidence.failed or all(f.agrees(evidence.result) for f in figures(stated))):
                return f"{expression.strip()} = {evidence.result}"
        return ""

    async def _query(self) -> str:
        fault = ""
        for _ in range(_MAX_TRIES):
            text = paragraphs(self.assignment.today, self._posed(self.tables), fault)
            sql = await self.model.ask(_PROMPTS / "query.txt", text, grammar=_QUERY, max_tokens=200)
            evidence = await self.toolbox.call("query_tables", {"sql": sql})
            table, notes, _ = Tables.split(evidence.result)
            if not evidence.failed and (rows := table.splitlines()[1:]) != ["NULL"]:
                single = len(rows) == 1 and " | " not in rows[0]
                return (await self._report(sql, rows[0]) if single else table) + notes
            fault = f"{sql} failed: {evidence.result if evidence.failed else _NO_ROW}"
        raise TaskError(f"The tables could not be queried. {fault}")

    async def _summarise(self) -> str:
        asked, attached = self.assignment, await self.reader.names(attached=True)
        if not attached and (asked.inputs or len(asked.request) > _REQUEST_CHARACTERS):
            return await self._write([])  # The text came in the message.
        names = await self.reader.meant_by(asked.request)
        passages, complete = await self.reader.whole(names)
        read = {source.partition(" \u203a ")[0] for source, _ in passages}
        for name in [] if complete else [n for n in names if n not in read]:
            if f" ({name}, " in self.tables:  # Notes on a table's rows would say nothing.
                passages.append((name, self.tables))
                continue
            evidence = await self.toolbox.call("summarise_document", {"name": name})
            if evidence.failed:
                raise TaskError(evidence.result)
            passages += Documents.split(evidence.result)
        if complete or len(passages) <= (_MAX_NOTES if asked.feeds_step else 1):
            return await self._write(passages)
        # A small model leaves much out of a summary of summaries, so the notes come with it.
        notes = "\n".join(f"- {source}: {text}" for source, text in passages)
        return paragraphs(await self._write(passages[:_MAX_NOTES], _OVERVIEW), notes)

    async def _write(self, passages: list[Passage] | None = None, hint: str = "") -> str:
        if passages is None and await self.reader.bears_on(self.assignment.request):
            passages, _ = await self._gather()
        instructions = (_PROMPTS / "write.txt").read_text("utf-8") + self.assignment.guidance
        posed = paragraphs(self._posed(show(passages or []), lead=""), hint)
        return await self.model.ask(instructions, posed, stream=True)

    async def _gather(self) -> tuple[list[Passage], bool]:
        """What to read first, and whether it is all that there is."""
        asked, folder = self.assignment, await self.reader.names(attached=False)
        passages, complete = await self.reader.whole(await self.reader.names(attached=True))
        if complete and not folder:
            return passages, complete
        found = await self.reader.search(asked.request[:1000])
        if asked.earlier:  # "When did he die?" needs the last answer, which buries a new subject.
            query = paragraphs(asked.request, asked.earlier[-200:])[:1000]
            found[2:] = [x for x in await self.reader.search(query) if x not in found[:2]][:2]
        if not (found or passages):  # The question may be in another language than the folder.
            return await self.reader.whole(folder)
        return list(dict.fromkeys(passages + found)), False

    async def _report(self, source: str, result: str) -> str:
        """A result in a sentence, unless the model miscopies it."""
        if self.assignment.feeds_step:
            return result
        posed = f"{source}\nQuestion: {_both_ends(self.assignment.request)}\nResult: {result}"
        said = await self.model.ask(_PROMPTS / "report.txt", posed, grammar=LINE, max_tokens=80)
        stated = {value for each in figures(said) for value in each.readings}
        copied = result in said and {*figures(result)} <= {*figures(said)}  # 72 is not in 720.
        if re.fullmatch(r"-?\d+(\.\d+)?", result):  # A number may be written in any notation.
            copied = Decimal(result) in stated
        return said if copied else result

    def _posed(self, material: str = "", lead: str = "Question: ") -> str:
        asked = self.assignment
        earlier = _both_ends(asked.earlier[-4 * _EARLIER_CHARACTERS :], _EARLIER_CHARACTERS)
        return paragraphs(material, earlier, asked.inputs, lead + asked.request, asked.revision)


def _both_ends(text: str, length: int = _REQUEST_CHARACTERS) -> str:
    return text if len(text) <= length else f"{text[: length // 2]} ... {text[-length // 2 :]}"
