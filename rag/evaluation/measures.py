"""The figures that `rag eval` reports of answers and of clauses."""

from statistics import mean, median

from rag.evaluation.metrics import Measure, rate
from rag.evaluation.trials import Trial
from rag.text.strings import squash


def answer_measures(trials: list[Trial]) -> dict[str, Measure | None]:
    """The measures of answers by page. To decline is to answer without the tick."""
    pairs = [(trial, trial.answer) for trial in trials if trial.answer]
    answerable = [(trial, answer) for trial, answer in pairs if trial.question.is_answerable]
    unanswerable = [(trial, answer) for trial, answer in pairs if trial.question.is_unanswerable]
    labelled = answerable + unanswerable
    unlabelled = [answer for trial, answer in pairs if not trial.question.is_labelled]
    answers = [answer for _, answer in pairs]

    def middle(values: list[float] | list[int]) -> Measure | None:
        return Measure(median(values), len(values)) if values else None

    tokens = [answer.usage.input_tokens + answer.usage.output_tokens for answer in answers]
    kinds = sorted({trial.question.kind for trial, _ in unanswerable if trial.question.kind})
    return {
        "cites_right_page": rate(any(trial.right_citations) for trial, _ in answerable),
        "quotes_evidence": rate(
            squash(trial.question.evidence) in squash("".join(c.quote for c in trial.ticked))
            for trial, _ in answerable
            if trial.question.evidence
        ),
        "right_when_answering": rate(any(t.right_citations) for t, _ in labelled if t.is_sure),
        "right_citations": rate(right for trial, _ in labelled for right in trial.right_citations),
        "declines_answerable": rate(not trial.is_sure for trial, _ in answerable),
        "declines_unanswerable": rate(not trial.is_sure for trial, _ in unanswerable),
        **{
            f"declines_{kind}": rate(
                not t.is_sure for t, _ in unanswerable if t.question.kind == kind
            )
            for kind in kinds
            if len(kinds) > 1
        },
        **{
            f"none_for_{kind}": rate(
                a.certainty == "none" for t, a in unanswerable if t.question.kind == kind
            )
            for kind in kinds
        },
        "shows_right_page": rate(trial.shows_right_page for trial, _ in answerable),
        "shows_evidence": rate(t.shows_evidence for t, _ in answerable if t.question.evidence),
        **{
            f"unlabelled_{certainty}": rate(answer.certainty == certainty for answer in unlabelled)
            for certainty in ("sure", "likely", "none")
        },
        "median_quote_length": middle([len(c.quote) for a in answers for c in a.citations]),
        "median_answer_length": middle([len(a.answer) for t, a in pairs if t.is_sure]),
        "median_seconds": middle([trial.seconds for trial in trials]),
        "mean_tokens": Measure(mean(tokens), len(tokens)),
    }


def clause_measures(trials: list[Trial]) -> dict[str, Measure | None]:
    """The measures by clause, which are stricter than those by page and need no pages."""
    named = [trial for trial in trials if trial.question.names_its_clause]
    if not named:
        return {}
    answered = [trial for trial in named if trial.answer]
    judged = [*named, *(trial for trial in trials if trial.question.is_unanswerable)]
    ticks = [trial.cites_right_clause for trial in judged if trial.is_sure]
    return {
        "clause_hit@1": rate(trial.clause_rank == 1 for trial in named),
        "clause_hit@3": rate(trial.clause_rank in (1, 2, 3) for trial in named),
        "cites_right_clause": rate(trial.cites_right_clause for trial in answered),
        "shows_right_clause": rate(trial.shows_right_clause for trial in answered),
        "right_clause_when_answering": rate(ticks),
        "wrong_ticks": Measure(ticks.count(False), len(ticks)) if answered else None,
    }
