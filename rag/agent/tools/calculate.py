"""The tool that does arithmetic on figures from the evidence or the question."""

from collections.abc import Callable

from rag.agent.tools.formatting import shown
from rag.answers.request import Request
from rag.answers.run import Run
from rag.errors import UsageError
from rag.sources import arithmetic
from rag.sources.computed import BadToolCall, calculation
from rag.sources.operands import Operands
from rag.text.figures.finding import normalised
from rag.text.figures.units import CURRENCY_SIGNS, unit_at


def calculate_tool(request: Request, run: Run) -> Callable[..., str]:
    def calculate(
        expression: str, evidence: list[int], unit: str = "", places: int | None = None
    ) -> str:
        """Do exact arithmetic on figures from the question or from numbered sentences.

        Args:
            expression: Numbers with + - * / ( ) and %, as in 39*2 + 39*(1 - 20%).
            evidence: The numbers of the sentences that its figures come from.
            unit: Optional. The result's unit: one that an input has, such as 원, or %.
            places: Optional. Round to this many decimal places.
        """
        try:
            worked = arithmetic.calculate(expression)
            operands = Operands(run.ledger, evidence, request.said)
            for place, (written, value) in enumerate(worked.inputs):
                operands.number(written, value, optional=place in worked.formal)
            if len(worked.inputs) < 2 or not operands.units:
                raise BadToolCall("there is nothing to work out from the evidence or the question")
            result, exact = worked.rounded(places)
            result += _checked_unit(unit, operands)
        except UsageError as error:
            return f"Not calculated: {error}."
        working = f"{worked.working} {'=' if exact else '≈'} {result}"
        return shown(run.ledger, [calculation(working, operands.used, topic=request.question)])

    return calculate


def _checked_unit(unit: str, operands: Operands) -> str:
    """Otherwise "30 × 1" could turn 30 days into 30 business days."""
    unit = normalised(unit)
    unit = CURRENCY_SIGNS.get(unit, unit)
    found = unit_at(unit.lower(), 0)
    if unit and not (
        found and found[1] == len(unit) and found[0].name in {*operands.units, "percent"}
    ):
        raise BadToolCall(f'no input is in "{unit}"; give the unit of an input, or none')
    return f" {unit}" if unit[:1].isascii() and unit[:1].isalpha() else unit
