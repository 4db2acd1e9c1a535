"""`leanpage tokens` as JSON and for people. The JSON is a stored format: see docs/evaluate.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from leanpage.evaluation.billing import EXAMPLE, Month, month_of, text_price
from leanpage.evaluation.english import length_ratio
from leanpage.evaluation.report_tables import ReportTable, language_name
from leanpage.evaluation.token_counts import Counts, Tokenizer, relative_to_english
from leanpage.vlm.cost import Price
from leanpage.vlm.cost.prices import format_money

SCHEMA_VERSION = 1
_WAYS = {"token": "per token", "request": "per request", "gpu_hour": "per GPU-hour"}


@dataclass(frozen=True)
class TokenReport:
    files: Sequence[Counts]
    tokenizers: Sequence[Tokenizer]
    price: Price
    monthly: int  # pages
    tokens_per_second: float

    def as_data(self) -> dict[str, Any]:
        whole, price = self._whole(), self.price
        rates = (price.per_million_input, price.per_million_output, price.per_request, price.per_hour)
        return {
            "schema_version": SCHEMA_VERSION,
            "prices": {
                **dict(zip(("input", "output", "request", "hour"), map(float, rates), strict=True)),
                "currency": price.currency,
                "are_examples": price is EXAMPLE,
                "tokens_per_second": self.tokens_per_second,
            },
            "pages": whole.pages,
            "characters": whole.characters.total(),
            "tokenizers": [
                {"name": one.name, "is_real": one.is_real, "tokens": whole.tokens[one.name].total()}
                | {"monthly": _month_data(self._month(whole, one))}
                for one in self.tokenizers
            ],
            "languages": self._languages(whole),
            "files": [
                {"source": file.source, "pages": file.pages, "characters": file.characters.total()}
                | {"languages": self._languages(file)}
                for file in self.files
            ],
        }

    def as_text(self) -> Iterator[str]:
        whole = self._whole()
        counts = {"file": len(self.files), "page": whole.pages, "character": whole.characters.total()}
        yield ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items()) + "\n"
        for tokenizer in self.tokenizers:
            yield from self._table(whole, tokenizer).as_text()
            yield from (f"{line}\n" for line in self._billing(self._month(whole, tokenizer)))
        if self.price is EXAMPLE:
            yield (
                f"\nThe prices are examples, not a vendor's: {EXAMPLE.per_million_input} and "
                f"{EXAMPLE.per_million_output} USD a million tokens in and out, {EXAMPLE.per_request} a request, "
                f"{EXAMPLE.per_hour} an hour.\nGive yours with --price-input, --price-output, --price-request and "
                "--price-hour.\n"
            )

    @cached_property
    def _english(self) -> dict[str, float]:
        return {one.name: one.english_rate(self._whole()) for one in self.tokenizers}

    def _whole(self) -> Counts:
        whole = Counts("")
        for file in self.files:
            whole.add(file)
        return whole

    def _month(self, whole: Counts, tokenizer: Tokenizer) -> Month:
        a_page = whole.tokens[tokenizer.name].total() / whole.pages
        return month_of(self.monthly, tokenizer.page_tokens, a_page, self.price, self.tokens_per_second)

    def _languages(self, counts: Counts) -> list[dict[str, Any]]:
        return [
            {
                "language": tag,
                "characters": characters,
                "is_length_known": length_ratio(tag) is not None,
                "tokenizers": {one.name: self._figures(counts, tag, one) for one in self.tokenizers},
            }
            for tag, characters in counts.characters.most_common()
        ]

    def _figures(self, counts: Counts, language: str, tokenizer: Tokenizer) -> dict[str, Any]:
        tokens = counts.tokens[tokenizer.name][language]
        relative = relative_to_english(language, counts.characters[language], tokens, self._english[tokenizer.name])
        cost = _number(text_price(self.price, tokens))
        return {"tokens": tokens, "relative_to_english": relative and round(relative, 2), "cost": cost}

    def _table(self, whole: Counts, tokenizer: Tokenizer) -> ReportTable:
        def row(name: str, characters: int, tokens: int, relative: str) -> list[str]:
            cost = text_price(self.price, tokens)
            figures = f"{characters:,}", f"{tokens:,}", f"{tokens / characters:.2f}", relative
            return [name, *figures, "no price" if cost is None else self._money(cost)]

        tokens, rows = whole.tokens[tokenizer.name], []
        for tag, characters in whole.characters.most_common():
            relative = relative_to_english(tag, characters, tokens[tag], self._english[tokenizer.name])
            shown = "-" if relative is None else f"{'' if length_ratio(tag) else '*'}{relative:.1f}"
            rows.append(row(language_name(tag), characters, tokens[tag], shown))
        note = "* for as many characters, as this language's length against English is not known"
        note *= any(cells[4].startswith("*") for cells in rows)
        rows += [row("IN ALL", whole.characters.total(), tokens.total(), "")] if len(rows) > 1 else []
        how = "counted by its own tokenizer"
        if not tokenizer.is_real:
            how = "estimated from measured rates for each script, as its tokenizer is not on this computer"
        heads = ["Language", "Characters", "Tokens", "A character", "English = 1", "Price"]
        return ReportTable(f"{tokenizer.name}: {how}", heads, rows, note)

    def _billing(self, month: Month) -> Iterator[str]:
        pictures = f"{month.input_tokens:,} tokens of pictures and " if month.input_tokens else ""
        busy = f"{month.busy_hours:,.2f} busy hours at {self.tokens_per_second:g} tokens a second"
        details = {
            "token": f"{pictures}{month.output_tokens:,} tokens of text",
            "request": "one for each page",
            "gpu_hour": f"{busy}, in whole hours",
        }
        yield f"\n  {month.pages:,} such pages a month:"
        for way, name in _WAYS.items():
            cost = self._money(month.costs[way]) if way in month.costs else "no price"
            yield f"{cost:>18}  {name}: {details[way]}"
        if month.gpu_all_month is not None:
            pays = f"; that pays from {month.gpu_pays_from:,} pages" if month.gpu_pays_from else "; that never pays"
            pays *= len(month.costs) > 1
            yield f"{self._money(month.gpu_all_month):>18}  if the GPU stays on all month{pays}"
        if month.cheapest:
            yield f"  Billing {_WAYS[month.cheapest]} is the cheapest."
        else:
            yield from (f"  {text}" for text in self._break_even(month))

    def _break_even(self, month: Month) -> Iterator[str]:
        """With one price, the others at which the month would cost the same."""
        for way, cost in month.costs.items():
            units = {
                "token": (Decimal(max(month.input_tokens + month.output_tokens, 1)) / 10**6, "a million tokens"),
                "request": (Decimal(month.pages), "a request"),
                "gpu_hour": (Decimal(month.rented_hours), "an hour"),
            }
            for other, (count, unit) in units.items():
                if other != way:
                    yield f"Billing {_WAYS[other]} is cheaper below {self._money(cost / count)} {unit}."

    def _money(self, amount: Decimal) -> str:
        return format_money(amount, self.price.currency)


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)


def _month_data(month: Month) -> dict[str, Any]:
    return {
        "pages": month.pages,
        "input_tokens": month.input_tokens,
        "output_tokens": month.output_tokens,
        "busy_hours": round(month.busy_hours, 4),
        "costs": {way: _number(month.costs.get(way)) for way in _WAYS},
        "cheapest": month.cheapest,
        "gpu_all_month": _number(month.gpu_all_month),
        "gpu_pays_from": month.gpu_pays_from,
    }
