"""Whom or what a whole rule covers, as its title says: 교원, 계약직, 박물관."""

import re
from functools import lru_cache

from rag.search.query import Query

# Kinds of people, and parts of an organisation. 직원 and 학생 are everybody, and so are no scope.
_PEOPLE = (
    r"교원|교수|강사|조교|연구원|임원|계약직|기간제|공무직|비정규직|임시직|별정직|일용직|단시간|인턴|파견"
    r"|대학원|외국인|유학생|장애|시간제|faculty|contractor|intern\b|executive|part-time"
)
_PARTS = (
    r"[가-힣a-z]{0,12}(?:캠퍼스|센터|연구소|협력단|사업단|교육원|어학원|유치원|어린이집|병원|출판부|방송국|신문사)"
    r"|[가-힣]{1,6}(?:물관|술관|서관|활관|육관|숙사)"
)
_SCOPE = re.compile(f"{_PARTS}|{_PEOPLE}")


@lru_cache(maxsize=1024)
def scopes_of(title: str) -> tuple[str, ...]:
    """The words of a title that limit its rule to some people, or to a part of the organisation."""
    return tuple(dict.fromkeys(_SCOPE.findall(title.lower())))


def unnamed_scopes(title: str, query: Query) -> list[str]:
    """Those of which the asker has not said that they are one."""
    said = query.case.whole.lower()
    return [
        scope
        for scope in scopes_of(title)
        if scope[:2] not in said and not any(word.is_in(scope) for word in query.words)
    ]
