"""The HTML report, as Chromium shows it. Each page is compared with the JSON of the same sweep."""

import itertools
import math
import os
import shutil
import struct
from collections import Counter

import pytest
from driver import BUILD, Castcheck
from html_sweep import (
    HOSTILE,
    HOSTILE_NAME,
    LONG,
    RIGHT,
    SOURCE,
    run_sweep,
    run_whole_sweep,
)
from playwright.sync_api import expect, sync_playwright

PHONE, TABLET, DESKTOP = 375, 720, 1280


@pytest.fixture(scope="module")
def sweep(program, tmp_path_factory):
    return run_whole_sweep(Castcheck(program, tmp_path_factory.mktemp("html")))


@pytest.fixture(scope="module")
def browser():
    """scripts/setup puts Playwright's own Chromium in the build folder where apt has none."""
    has_own = (BUILD / "browsers").is_dir()
    if has_own:
        os.environ["PLAYWRIGHT_BROWSERS_PATH"] = str(BUILD / "browsers")
    path = None if has_own else shutil.which("chromium")
    assert has_own or path, "there is no Chromium; run scripts/setup dev"
    with sync_playwright() as playwright:
        # The sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=path, chromium_sandbox=False)


@pytest.fixture
def page(browser, sweep):
    """Whatever a test does, the page must ask for no other file and cause no complaint."""
    page = browser.new_page(viewport={"width": DESKTOP, "height": 800}, offline=True)
    page.set_default_timeout(10_000)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.goto(sweep.path.as_uri())
    yield page
    page.close()
    assert requests[0] == sweep.path.as_uri()
    assert all(url.startswith("file:") and url.endswith("/report.html") for url in requests)
    assert complaints == []


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")


def unfold(page):
    each(page, "details", "e.open = true")


def standing(result):
    if result["verdict"] != "pass":
        return result["verdict"]
    if result["coverage"] != "exhaustive":
        return "directed"
    return "domain" if "domain" in result else "pass"


def test_the_totals_are_those_of_the_json(page, sweep):
    shown = each(page, ".totals strong", "[e.nextElementSibling.classList[1], +e.textContent]")
    assert dict(shown) == Counter(map(standing, sweep.results))
    assert len(shown) == 6
    inputs = sum(result["inputs"] for result in sweep.results)
    expect(page.locator("main > header")).to_contain_text(
        f"{len(sweep.results)} casts in 2 libraries; {inputs:,} inputs"
    )


def test_each_cast_has_its_verdict_in_its_cell(page, sweep):
    shown = each(
        page,
        ".matrix a",
        """[e.hash, [e.closest('details').querySelector('.title').textContent,
            e.closest('tr').cells[0].textContent,
            e.closest('table').rows[0].cells[e.parentNode.cellIndex].textContent,
            e.classList[1]]]""",
    )
    assert len(shown) == len(sweep.results)
    assert dict(shown) == {
        sweep.anchor(r["id"]): [f"from {r['from']}", r["to"], r["subject"], standing(r)]
        for r in sweep.results
    }
    assert each(page, "#matrix details[open] .title", "e.textContent") == ["from f32"]
    expect(page.locator(f".matrix a[href='{sweep.anchor('plain/f32-bf16-chop')}']")).to_have_text(
        "✗chop"
    )


def test_verdicts_differ_without_colour(page):
    signs = dict(each(page, ".matrix a", "[e.classList[1], e.firstChild.textContent]"))
    assert len(set(signs.values())) == len(signs) == 6


def test_every_link_leads_to_one_place(page, sweep):
    ids = Counter(each(page, "[id]", "'#' + e.id"))
    assert {ids[link] for link in each(page, "a", "e.getAttribute('href')")} == {1}
    for name, text in {
        "plain/f32-bf16-chop": "truncation",
        "plain/f16-e5m2-absent": "ABSENT",
        "plain/f16-e5m2-finite": "domain: finite",
    }.items():
        each(page, "#matrix details", "e.open = true")
        page.click(f".matrix a[href='{sweep.anchor(name)}']")
        home = page.locator(":is(article, tr):is(:target, :has(:target))")
        expect(home).to_be_in_viewport()
        expect(home).to_contain_text(text)


def test_whatever_was_not_checked_in_full_has_its_reason(page, sweep):
    shown = dict(
        each(
            page,
            ".reason li",
            "[e.textContent, e.closest('article').querySelector('pre').textContent]",
        )
    )
    for result in sweep.results:
        is_partial = result["coverage"] == "directed" or "domain" in result or "message" in result
        assert (result["id"] in shown) == is_partial
        if "message" in result:
            assert shown[result["id"]] == result["message"]


def test_a_failure_shows_its_whole_diagnosis(page, sweep):
    assert page.locator(".failure").count() == len(sweep.failures())
    assert any("fits" in result for result in sweep.failures())
    for result in sweep.failures():
        anchor = sweep.anchor(result["id"])
        facts = page.text_content(f"{anchor} .facts")
        compilers = [build["compiler"] for build in result["builds"] if "unavailable" not in build]
        for fact in [result["code"], result["rule"], *result.get("fits", []), *compilers]:
            assert fact in facts
        texts = each(page, f"{anchor} .cause", "e.textContent")
        for cause, text in zip(result["diagnosis"], texts, strict=True):
            assert text.startswith(f"{cause['cause']} {cause['inputs']:,} input")
            assert text.endswith(cause["replay"])
            assert cause["example"]["input"] in text
            assert cause["example"]["reason"] in text
            if cause["cause"] != "crash":
                assert cause["text"] in text
                assert f"{result['mismatches']:,} of" in page.text_content(f"{anchor} > header")


def test_a_class_with_mismatches_is_marked_even_where_its_probe_is_right(page, sweep):
    headings = {
        "nan": "NaN",
        "infinity": "infinity",
        "saturation": "overflow",
        "negative_zero": "\N{MINUS SIGN}0",
        "subnormal": "subnormal",
        "normal": "the rest",
    }
    rows = dict(
        each(
            page,
            ".behaviour tbody tr",
            """[e.querySelector('a').hash, Object.fromEntries([...e.cells].map((cell, i) => [
                e.closest('table').rows[0].cells[i].firstChild.data,
                [cell.className, cell.textContent]]))]""",
        )
    )
    for result in sweep.results:
        if not result["probes"]:
            continue
        for name, heading in headings.items():
            kind, text = rows[sweep.anchor(result["id"])].get(heading, ["", ""])
            mismatches = result["classes"][name]["mismatches"]
            assert (f"✗ {mismatches:,} wrong" in text) == (mismatches != 0)
            assert (kind == "wrong") == (mismatches != 0 or "want" in text)
            assert result["probes"].get(name, {"got": ""})["got"] in text
    assert rows[sweep.anchor("plain/f16-e5m2-one-nan")]["NaN"] == ["wrong", "nan 0x7e✗ 1 wrong"]
    assert "want 0x80" in rows[sweep.anchor("plain/f16-e5m2-zero")][headings["negative_zero"]][1]


def boxes(page, selector):
    return each(page, selector, "e.getBoundingClientRect().toJSON()")


def ticks(page, half):
    """Where each labelled value lies."""
    pairs = each(
        page, f"{half} .tick", "[e.children[1].textContent, e.firstChild.x1.baseVal.value]"
    )
    (box,) = boxes(page, half)
    return {float(text.replace("\N{MINUS SIGN}", "-")): box["x"] + x for text, x in pairs}


def test_marks_lie_where_the_ranges_are(page, sweep):
    """The scale is read off the ticks, as a reader would."""
    name = "plain/f32-bf16-spotty"
    (result,) = (one for one in sweep.results if one["id"] == name)
    seen = 0
    for (lane, cause), half in itertools.product(
        enumerate(result["diagnosis"], 1), ["negative", "positive"]
    ):
        svg = f"{sweep.anchor(name)} svg.{half}"
        places = ticks(page, svg)
        sign = -1 if half == "negative" else 1
        one, decade = places[sign], (places[sign * 3.39e38] - places[sign]) / math.log10(3.39e38)
        ranges = [r for r in cause["ranges"] if (int(r["first"], 16) >> 31 == 1) == (sign < 0)]
        marks = boxes(page, f"{svg} .lane:nth-of-type({lane}) .share")
        (track, *_) = boxes(page, f"{svg} .track")
        for counted, mark in zip(ranges, marks, strict=True):
            values = [
                struct.unpack(">f", bytes.fromhex(counted[end][2:]))[0] for end in ("first", "last")
            ]
            left, right = sorted(one + decade * math.log10(abs(value)) for value in values)
            assert (mark["left"] + mark["right"]) / 2 == pytest.approx((left + right) / 2, abs=0.5)
            assert mark["width"] == pytest.approx(max(right - left, 6), abs=0.5)
            share = counted["mismatches"] / counted["inputs"]
            assert mark["height"] == pytest.approx(max(share * track["height"], 3), abs=0.5)
            seen += 1
    assert seen >= 2


def test_a_wide_range_runs_from_tick_to_tick(page, sweep):
    svg = f"{sweep.anchor('plain/e2m1fn-f32')} svg.negative"
    places = ticks(page, svg)
    assert sorted(places, key=places.get) == [-6, -4, -3, -2, -1.5, -1, -0.5]
    marks = boxes(page, f"{svg} .share")
    for value in (-6, -0.5):
        assert any(mark["left"] - 1 <= places[value] <= mark["right"] + 1 for mark in marks)


@pytest.mark.parametrize(
    ("name", "half", "slot"),
    [("one-nan", "positive", "NaN"), ("zero", "negative", "\N{MINUS SIGN}0")],
)
def test_a_special_input_lies_in_its_slot(page, sweep, name, half, slot):
    anchor = sweep.anchor(f"plain/f16-e5m2-{name}")
    (mark,) = boxes(page, f"{anchor} .share")
    label = page.locator(f"{anchor} svg.{half} .slot", has_text=slot).bounding_box()
    (track,) = (
        box
        for box in boxes(page, f"{anchor} .track")
        if box["left"] < label["x"] + label["width"] / 2 < box["right"]
    )
    assert track["left"] - 1 < mark["x"] + mark["width"] / 2 < track["right"] + 1
    # One NaN of many does not fill its slot.
    assert mark["width"] == pytest.approx(6 if slot == "NaN" else track["width"], abs=0.5)


def test_the_line_has_only_what_the_source_has(page, sweep):
    def slots(name):
        return each(page, f"{sweep.anchor(name)} svg", "e.querySelectorAll('.slot').length")

    assert slots("plain/f64-e4m3fn") == [3, 3]
    assert slots("plain/e2m1fn-f32") == [1, 1]
    assert slots("plain/e4m3fnuz-e2m1fn") == [0, 2]
    assert slots("plain/e8m0fnu-f16") == [1]


def test_the_target_keeps_room_in_a_plot_of_doubles(page, sweep):
    places = ticks(page, f"{sweep.anchor('plain/f64-e4m3fn')} svg.positive")
    assert places[448] - places[0.0156] > 150
    assert sorted(places) == sorted(places, key=places.get)


@pytest.mark.parametrize("width", [PHONE, TABLET, DESKTOP])
def test_the_page_fits_and_its_plots_are_legible(page, sweep, width):
    page.set_viewport_size({"width": width, "height": 800})
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    plots = each(
        page,
        "figure",
        """[...e.querySelectorAll('text')].map(text => text.getBoundingClientRect().toJSON())
            .filter(box => box.width > 0)""",
    )
    assert len(plots) == len(sweep.failures())
    for labels in plots:
        assert all(box["height"] >= 12 and 0 < box["left"] < box["right"] < width for box in labels)
        for a, b in itertools.combinations(labels, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert across <= 0 or down <= 2
    landmarks = page.locator(f"{sweep.anchor('plain/f64-e4m3fn')} .positive .landmark:visible")
    expect(landmarks).to_have_text(["0.0156least normal", "448largest"])


def test_hostile_words_stay_text(page, sweep):
    sweep.path.read_bytes().decode("utf-8")
    assert page.locator("script, img, [onerror], [src]").count() == 0
    assert page.locator("style").count() == 1
    name = f"{HOSTILE_NAME}/f16-e5m2-{HOSTILE}"
    anchor = sweep.anchor(name)
    assert page.text_content(f"{anchor} h4") == name
    assert page.get_attribute(f".matrix a[href='{anchor}']", "title").startswith(name)
    assert HOSTILE + LONG in page.text_content(f"{anchor} .facts")
    library = each(page, ".libraries tbody tr:last-child > *", "e.textContent")
    assert library[:3] == [HOSTILE_NAME, HOSTILE, HOSTILE]
    crash = page.text_content(sweep.anchor(f"{HOSTILE_NAME}/f16-e5m2-throws") + " .cause > p")
    assert HOSTILE + "\ufffd" * 5 + " end" in crash
    assert "<script>alert(2)</script>" in page.text_content(".reason:has(.error) pre")


def test_the_policy_forbids_loads(browser, sweep):
    page = browser.new_page(offline=True)
    page.goto(sweep.path.as_uri())
    refused = page.evaluate(
        """() => new Promise(resolve => {
            addEventListener('securitypolicyviolation', e => resolve(e.effectiveDirective));
            setTimeout(resolve, 5000);
            new Image().src = 'report.json';
        })"""
    )
    assert refused == "img-src"


# The colour of each text and each mark, with the colour behind it.
COLOURS = """() => {
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour.startsWith('rgba') ? behind(e.parentElement) : colour;
  };
  const hasText = e => [...e.childNodes].some(node => node.nodeType == 3 && node.data.trim());
  const fill = selector => getComputedStyle(document.querySelector(selector)).fill;
  return {
    page: behind(document.body),
    texts: [...document.querySelectorAll('body :not(title)')].filter(hasText).map(
      e => [getComputedStyle(e)[e instanceof SVGElement ? 'fill' : 'color'], behind(e)]),
    marks: ['.track', '.normal', '.extent'].map(ground => [fill('.share'), fill(ground)]),
  };
}"""


def luminance(colour):
    """WCAG 2.2's relative luminance."""
    parts = [int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(pair):
    darker, lighter = sorted(map(luminance, pair))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_schemes_have_enough_contrast(page, scheme):
    page.emulate_media(color_scheme=scheme)
    colours = page.evaluate(COLOURS)
    assert (luminance(colours["page"]) < 0.1) == (scheme == "dark")
    assert {tuple(pair) for pair in colours["texts"] if contrast(pair) < 4.5} == set()
    assert [pair for pair in colours["marks"] if contrast(pair) < 3] == []


def test_a_sweep_of_one_cast_has_no_empty_sections(page, castcheck):
    sweep = run_sweep(castcheck, {"one": RIGHT})
    assert "the report/report.html and the report/report.json" in sweep.summary
    page.goto(sweep.path.as_uri())
    expect(page.locator("h2")).to_have_text(["Verdicts", "Special values", "Libraries"])
    expect(page.locator(".matrix a")).to_be_visible()
    expect(page.locator(".behaviour")).to_be_visible()


def test_a_page_that_cannot_be_written_is_refused_before_the_run(castcheck):
    castcheck.write("subject.hpp", SOURCE)
    sweep = ["sweep", castcheck.write("one.toml", RIGHT), "--out", "out"]
    (castcheck.folder / "link").symlink_to("out")
    for path in ("out/report.html", "./link/../out/report.html", "link/report.html"):
        assert "would overwrite another output" in castcheck.refusal(*sweep, "--json", path)
    (castcheck.folder / "out/report.html").mkdir()
    assert "it is a folder" in castcheck.refusal(*sweep)
    assert not (castcheck.folder / "out/report.json").exists()
