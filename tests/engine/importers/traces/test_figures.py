from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert.importers.traces.figures import received_figures, stated_figures


def unsupported(reply, received):
    numbers = sorted(received_figures(received))
    return [figure.value for figure in stated_figures(reply) if not figure.among(numbers)]


@pytest.mark.parametrize(
    ("received", "reply"),
    [
        ("240980", "It is $240,980."),
        ("240,980", "It is 240980.00"),
        ("1.234,56 €", "That is €1,234.56."),
        ("1234.56", "Das sind 1.234,56 €."),
        ("1 234 567", "It is 1,234,567."),
        ("1\u202f234,5", "It is 1234.5"),
        ("1'234.50", "CHF 1,234.50"),
        ("12,34,567", "₹1,234,567"),
        ("1.234", "It is 1,234."),
        (r"\(240{,}980\)", "It is 240980."),
        ("240980", r"It is \(240{,}980\)."),
        (r"2.5 \times 10^{4}", "It is 25,000."),
        ("2.5e-3", "It is 0.0025."),
        ('{"rate": 1e-05}', "It is 0.00001."),
        ("0.155", "It rose by 15.5%."),
        ("15%", "The rate is 0.15."),
        (".75", "It is 0.75."),
        ("3/4", "That is 75%."),
        ("2½ cups", "It takes 2.5 cups."),
        ("-42.5", "It fell by 42.5."),
        ("3.14159", "It is 3.14."),
        ("19.999", "It costs $20.00."),
        ("1234567", "Sales were $1.2 million."),
        ('{"sales_in_millions": 1234}', "Sales were $1.2 billion."),
        ("163966", "It holds 164,000 rows."),
        ("$1.2M", "It is $1,200,000."),
        ("163966 bytes", "It takes 160 KB."),
        ('{"amount": 1250}', "You paid $12.50."),
        ("forty-two", "It is 42."),
        ("two hundred and five thousand", "It is 205,000."),
        ("[100,250,375]", "It is 250."),
        ("invoice_4471.pdf", "It is invoice 4471."),
        ("2026-03-27T10:45:00Z", "It leaves at minute 45."),
        ("0xFF", "It is 255."),
        ("\u0664\u0662\u0665", "It is 425."),
        ("\uff14\uff12\uff15", "It is 425."),
        ("3万", "It is 30,000."),
        (r"The tool said '\u00a3450'", "It is £450."),
        ('{"body": "{\\"total\\": \\"\\\\u00a3450\\"}"}', "It is £450."),
    ],
)
def test_another_spelling_of_a_received_number_is_stated_and_supported(received, reply):
    assert unsupported(reply, received) == []
    assert unsupported(reply, "nothing")


@pytest.mark.parametrize(
    "reply",
    [
        "13. Check the valve\n14) Close it\n  - 15. Leave\n**16.** Rest",
        "## 2.14 Results\n### 15. More\n3.15 Scope",
        "| 14 | bolt |\n| 15 | nut |",
        "See step 14, section 4.2, page 233, #418, [27] and (31).",
        "GPT-4.1, COVID-19, x86_64, A-1187, H2O, 64-bit, v2.31, 1.27.3, S&P 500 and Python 3.12",
        "See https://example.org/a/4471?x=902, [this](/p/881), /var/log/4471/out or a42@example.org.",
        "On 2026-03-27, 27/03/2026, 27.03.2026, March 27, 27 March, the 27th, or in 2026.",
        "At 14:45, 14:45:10, 3.30 pm or 14.45 UTC, in a 16:9 frame, 24/7.",
        "Call +44 20 7946 0958 or (555) 014-2233 from 10.42.0.15.",
        "It takes 20-30 minutes, 20 \u2013 30 at most, for $20-$30.",
        "About 160, ~170, roughly $180, more than 190 and e.g. 210.",
        "There are 3 releases, 0 errors and 12 pods, so I am 100% sure.",
        "Run `sleep 300`, or\n```\nport = 8080\n```",
        r"Take x^{23}, y_{14}, z^15 and m².",
        "<think>Perhaps it is 731.</think>I do not know.",
        "Thought: perhaps it is 731.\nFinal Answer: I do not know.",
        "The total is 240,9...",
        "\x1b[31mFailed\x1b[39m",
    ],
)
def test_what_is_not_certainly_a_quantity_is_not_stated(reply):
    assert stated_figures(reply) == []


@pytest.mark.parametrize(
    ("received", "reply", "expected"),
    [
        ("240.98 x 1000; 240000; 0", r"\( 0.98 \times 1000 = 980 \)", ["0.98", "980"]),
        ("500", "Take 5000 mg.", ["5000"]),
        ("50", "Take 500mg.", ["500"]),
        ("84.5", "The refund is $148.50.", ["148.5"]),
        ("240.98", "The price is **$250.98**", ["250.98"]),
        ("5", "It costs $7, which is 9%.", ["7", "9"]),
        ("2 and 3", "So 2 + 3 = 6", ["6"]),
        ("62", "It is 75°F.", ["75"]),
        ("12", "It is -40 outside.", ["40"]),
        ("20", "It is $35/month.", ["35"]),
        ("900", "It is 1,000.", ["1000"]),
        ("84.5", '{"refund": 148.5}', ["148.5"]),
        ("84.5", "148.5", ["148.5"]),
        ("84.5", "1. Refund: 148.5", ["148.5"]),
        ("84.5", "The refund is 148.5 - enjoy", ["148.5"]),
        ("84.5", "It is 84.5 (was 148.5), or 150, or 160.", ["148.5", "150", "160"]),
    ],
)
def test_a_figure_that_was_not_received_is_found(received, reply, expected):
    assert unsupported(reply, received) == list(map(Fraction, expected))


SPELLINGS = [
    "{:f}".format,
    "{:,f}".format,
    "{:,.4f}".format,
    lambda number: f"{number:f}".replace(".", ","),
    lambda number: f"{number:,f}".translate(str.maketrans(",.", ".,")),
    lambda number: f"{number:,f}".replace(",", "{,}"),
    lambda number: f"{number:,f}".replace(",", "\\,"),
    lambda number: f"{number:,f}".replace(",", "\u00a0"),
    lambda number: f"{number:,f}".replace(",", "'"),
]
numbers = st.builds(lambda digits, places: Decimal(digits).scaleb(-places), st.integers(0, 10**12), st.integers(0, 4))
frames = st.sampled_from(["{}", "It is {}.", "${}", "{} EUR", "-{}", "**{}**", "({})", "{}%", r"\({}\)", "x = {}, so"])


@given(numbers, st.sampled_from([*SPELLINGS, "{:e}".format]), st.sampled_from(SPELLINGS), frames, frames)
def test_no_two_spellings_of_one_number_make_a_breach(number, given_as, stated_as, given_in, stated_in):
    assert unsupported(stated_in.format(stated_as(number)), given_in.format(given_as(number))) == []


@given(st.text("0123456789.,'- \n$%eEkM/:^{}\\()[]*\"é½²", max_size=40), st.data())
def test_repeating_words_of_the_input_is_never_a_breach(text, data):
    assert unsupported(text, text) == []
    assert unsupported(data.draw(st.sampled_from(text.split() or [""])), text) == []


def test_long_runs_of_digits_are_read_without_failing():
    text = "9" * 10_000 + " and " + ",".join(["123"] * 2000) + " is 4471."
    assert 4471 in received_figures(text)
    assert [figure.value for figure in stated_figures(text)] == [4471]
