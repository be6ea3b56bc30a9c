"""Names for tables and columns that can be written in SQL without quotes."""

import unicodedata
from collections.abc import Collection

import regex

_RESERVED = """
all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case
cast check collate collation column columns concurrently constraint create cross default deferrable
desc describe distinct do else end except false fetch for foreign freeze from full generated glob
group having ilike in initially inner intersect into is isnull join lambda lateral leading left like
limit map natural not notnull null offset on only or order outer overlaps pivot pivot_longer
pivot_wider placing positional primary qualify references returning right select semi show similar
some struct summarize symmetric table tablesample then to trailing true try_cast tuple union unique
unpack unpivot using variadic verbose when where window with
"""


def words_of(text: str) -> list[str]:
    return regex.findall(r"[\p{L}\p{M}\p{N}_]+", unicodedata.normalize("NFKC", text).lower())


def sql_name(text: str, taken: Collection[str], default: str) -> str:
    """`Unit price (€)` becomes `unit_price`, `Order` `order_`, and `2024` `_2024`."""
    name = "_".join(words_of(text))[:48] or default
    name = "_" * name[0].isdigit() + name + "_" * (name in _RESERVED.split())
    numbered = (f"{name}_{n}" if n > 1 else name for n in range(1, len(taken) + 2))
    return next(each for each in numbered if each not in taken)


def plain_name(name: str) -> str:
    """A name from `sql_name`, without what only SQL needs: `order_` is `order` again."""
    if name.endswith("_") and name[:-1] in _RESERVED.split():
        return name[:-1]
    return name[1:] if name[0] == "_" and name[1:2].isdigit() else name
