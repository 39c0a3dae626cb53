"""A report as a tree to search, and what must hold of every report."""

import base64
import hashlib
import re
from html.parser import HTMLParser
from itertools import combinations
from xml.etree.ElementTree import TreeBuilder

TAGS = """html head meta title style body header main footer nav section article aside div span p a b i small code bdi
h1 h2 h3 h4 ul ol li dl dt dd table caption thead tbody tr th td figure figcaption details summary
svg defs marker g path rect circle text tspan"""
ATTRIBUTES = """lang class id charset http-equiv content name href role scope colspan tabindex data-column aria-label
aria-hidden viewbox refx refy markerwidth markerheight markerunits orient marker-end transform d x y cx cy r rx
width height"""
LABELS = {
    "CULPABLE": "culpable",
    "BREACH ONLY": "breach-only",
    "COMPLIANT": "compliant",
    "UNDETERMINED": "undetermined",
}


class Page(HTMLParser):
    """Refuses tags that do not nest. A name that the page marks by its typeface is read as a quotation."""

    def __init__(self, html):
        super().__init__()
        self.builder, self.open = TreeBuilder(), []
        self.feed(html)
        assert not self.open
        self.root = self.builder.close()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        self.open.append(tag)
        self.bare = "name" in (dict(attributes).get("class") or "").split()
        if tag == "meta":
            self.handle_endtag(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.bare = False
        self.builder.end(tag)

    def handle_data(self, data):
        if self.open:
            self.builder.data(f'"{data}"' if self.bare else data)

    def part(self, id):
        return self.root.find(f".//*[@id='{id}']")

    def said(self, id):
        return text(self.part(id))

    def all(self, name, within=None):
        top = self.part(within) if within else self.root
        return [element for element in top.iter() if name in element.get("class", "").split()]

    def findings(self):
        """Each row of the table of findings, by the party as the page shows it."""
        rows = [row for table in self.all("findings") for row in table.find("tbody")]
        return {text(row[0]).rpartition('as "')[0]: [text(cell) for cell in row[1:]] for row in rows}

    def reason(self, party):
        [found] = [each for each in self.all("reason") if f'"{party}"' in text(each.find("h3"))]
        return text(found)

    def boxes(self):
        """The words in each box of the graph."""
        graphs = self.all("graph")
        return [" | ".join(map(text, box.iter("text"))) for graph in graphs for box in graph.findall("g")]

    def own_words(self):
        """The page with every quotation taken out."""

        def words(element):
            if "said" in element.get("class", "").split() or element.tag == "style":
                return ""
            return (element.text or "") + "".join(words(child) + (child.tail or "") for child in element)

        return " ".join(words(self.root).split())


def text(element):
    return " ".join("".join(element.itertext()).split())


def check_inert(page):
    """Nothing can run or load, the policy admits only this style, and every link stays on the page."""
    elements = list(page.root.iter())
    assert {element.tag for element in elements} <= set(TAGS.split())
    assert {name for element in elements for name in element.attrib} <= set(ATTRIBUTES.split())
    ids = [element.get("id") for element in elements if element.get("id")]
    assert len(ids) == len(set(ids))
    assert {element.get("href") for element in elements} - {None} <= {f"#{id}" for id in ids}
    [style] = [element.text for element in page.root.iter("style")]
    assert not re.search(r"url\(|@import", style)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = page.root.find(".//meta[@http-equiv='Content-Security-Policy']").get("content")
    assert policy == f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    assert "".join(page.root.itertext()).replace("\n", "").isprintable()


def check_drawn(page):
    """The boxes of the graph are inside it and apart, and its table has a row for each."""
    for graph in page.all("graph"):
        _, _, width, height = map(int, graph.get("viewbox").split())
        places = [tuple(map(int, re.findall(r"-?\d+", box.get("transform")))) for box in graph.findall("g")]
        wide, high = (int(graph.find("g/rect").get(side)) for side in ("width", "height"))
        assert all(0 <= x <= width - wide and 0 <= y <= height - high for x, y in places)
        assert all(abs(x - u) >= wide or abs(y - v) >= high for (x, y), (u, v) in combinations(places, 2))
        assert len(page.all("in-words")[0].find("tbody")) == len(places) <= 28


def check_findings(page, verdict):
    """The page marks as culpable exactly whom the checker does."""
    found = [each["finding"] for each in verdict.get("principals", {}).values() if each["reason"] != "not examined"]
    if left_out := len(verdict.get("principals", ())) - len(found):
        assert page.said("unexamined").startswith(f"{left_out:,} part") and "not examined" in page.said("summary")
    shown = [LABELS[row[-1].removesuffix(" (advisory)")] for row in page.findings().values()]
    assert sorted(set(shown) - {"compliant"}) == sorted(set(found) - {"compliant"})
    for finding in set(found) - {"compliant"}:
        assert shown.count(finding) == found.count(finding)
    assert len([each for each in page.all("culpable") if each.tag == "article"]) == found.count("culpable")
    if "culpable" not in found:
        assert "CULPABLE" not in page.own_words()


def check(html, verdict):
    page = Page(html)
    check_inert(page)
    check_drawn(page)
    check_findings(page, verdict)
    return page
