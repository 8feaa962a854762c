"""Writes the sample shop's tables from a seed. Customers are ids; no address exists."""

import argparse
import csv
import random
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

SEED = 2026
FIRST_DAY, TODAY = date(2026, 2, 1), date(2026, 10, 1)
ORDERS, CUSTOMERS = 2400, 300

_SIZES, _SHOES, _COLOURS, _ONE = "S M L XL", "240 250 260 270", "블랙 화이트 그레이", "기본"
_PRODUCTS = (
    ("무선 이어폰", "전자기기", 159_000, _COLOURS),
    ("블루투스 스피커", "전자기기", 89_000, _COLOURS),
    ("기계식 키보드", "전자기기", 119_000, _COLOURS),
    ("보조 배터리", "전자기기", 29_000, _COLOURS),
    ("후드 티셔츠", "의류", 49_000, _SIZES),
    ("청바지", "의류", 59_000, _SIZES),
    ("경량 패딩", "의류", 129_000, _SIZES),
    ("러닝화", "신발", 99_000, _SHOES),
    ("실내 슬리퍼", "신발", 15_000, _SHOES),
    ("텀블러", "주방", 24_000, _COLOURS),
    ("프라이팬", "주방", 39_000, _ONE),
    ("전기 주전자", "주방", 45_000, _COLOURS),
    ("요가 매트", "운동", 35_000, _COLOURS),
    ("덤벨 세트", "운동", 69_000, _ONE),
    ("탁상 조명", "생활", 42_000, _COLOURS),
    ("수건 세트", "생활", 19_000, _COLOURS),
)


def make_tables(folder: Path, seed: int = SEED) -> None:
    rng = random.Random(seed)
    customers = [
        (
            f"C{number:04}",
            rng.choices(["일반", "실버", "골드"], [6, 3, 1])[0],
            FIRST_DAY - timedelta(rng.randrange(1, 900)),
            f"가상시 예시구 견본로 {number}",
        )
        for number in range(1, CUSTOMERS + 1)
    ]
    options = [
        (name, option, 0 if rng.random() < 0.15 else rng.randrange(1, 60))
        for name, _, _, choices in _PRODUCTS
        for option in choices.split()
    ]
    products = [
        (name, category, price, sum(stock for owner, _, stock in options if owner == name))
        for name, category, price, _ in _PRODUCTS
    ]
    orders = [_order(rng, number, rng.choice(customers)) for number in range(1, ORDERS + 1)]
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "customers.csv", "customer_id grade joined_date address", customers)
    _write(folder / "products.csv", "product_name category price stock", products)
    _write(folder / "options.csv", "product_name option stock", options)
    _write(
        folder / "orders.csv",
        "order_id customer_id product_name quantity amount order_date status channel option "
        "address delivery_date",
        orders,
    )


def _order(rng: random.Random, number: int, customer: Sequence[object]) -> Sequence[object]:
    name, _, price, choices = rng.choice(_PRODUCTS)
    quantity = rng.choices([1, 2, 3], [7, 2, 1])[0]
    ordered = FIRST_DAY + timedelta(rng.randrange((TODAY - FIRST_DAY).days + 1))
    delivered = ordered + timedelta(rng.randrange(2, 6))
    if delivered <= TODAY:
        status = rng.choices(["배송완료", "취소", "환불"], [88, 7, 5])[0]
    else:
        status = "배송준비중" if (TODAY - ordered).days < 2 else "배송중"
    return (
        *(f"O{number:06}", customer[0], name, quantity, price * quantity, ordered, status),
        *(rng.choice(["앱", "웹", "제휴몰"]), rng.choice(choices.split()), customer[3]),
        delivered if status in ("배송완료", "환불") else "",
    )


def _write(path: Path, header: str, rows: Sequence[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("data/tables"))
    parser.add_argument("--seed", type=int, default=SEED)
    make_tables(**vars(parser.parse_args()))
