"""A report on data whose names are markup shows them as text. It needs `chromium` on the path."""

import csv
import subprocess
from html.parser import HTMLParser

SCRIPT = "<script>document.title='ran'</script>"
QUOTES = 'a"b\' onload="x'
LEVELS = ["</svg><img src=x>", "<b>&amp;", "plain"]
OWN_TAGS = (
    "html head meta style title body h1 h2 div p b br code table caption thead tbody tr th td "
    "svg g path circle text clippath rect"
)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text(tmp_path):
    with (tmp_path / "data.csv").open("w", newline="") as file:
        rows = [[i * 7 % 5, i / 10, LEVELS[i % 3]] for i in range(90)]
        csv.writer(file).writerows([[SCRIPT, QUOTES, "<i>"], *rows])
    formula = f"`{SCRIPT}` ~ `{QUOTES}` * `<i>`"
    command = ["linkfit", "report", formula, "data.csv", "--family=poisson", "-o", "a.html"]
    subprocess.run(command, cwd=tmp_path, check=True)
    # The sandbox does not start as root.
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/profile"]
    browser += ["--disable-background-networking", "--dump-dom", (tmp_path / "a.html").as_uri()]
    page = Page(subprocess.run(browser, check=True, capture_output=True, text=True).stdout)

    assert set(page.tags) <= set(OWN_TAGS.split())
    assert not any(name.startswith("on") or name in ("src", "href") for name in page.attributes)
    assert page.tags.count("svg") == 6
    assert page.texts.count(formula) >= 2  # the title and the heading
    assert {QUOTES, *LEVELS} <= set(page.texts)  # an axis and the legend
