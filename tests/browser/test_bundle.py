"""The page's modules, joined into one."""

from playground.ui.framework import assets
from playground.ui.framework.assets.bundle import bundle
from tests.browser.driving import settle

MODULES = {
    "main.js": """\
import { count } from "./widgets/count.js";
import {
  Other,
  later,
} from "./tabs/other.js";
const name = "main";
export const result = async () => [name, new Other().name, count(), await later()];
""",
    "tabs/other.js": """\
import { count } from "../widgets/count.js";
const name = `other ${count()}`;
export class Other { name = name; }
export async function later() { return count(); }
""",
    "widgets/count.js": "let calls = 0;\nexport function count() { return ++calls; } // No newline follows.",
}


def test_each_module_keeps_its_scope_and_runs_once_after_its_imports(open_page):
    run = "async (code) => (await import(`data:text/javascript,${encodeURIComponent(code)}`)).result()"
    page = open_page("about:blank", wait=False)
    assert page.evaluate(run, bundle("main.js", MODULES.__getitem__)) == ["main", "other 1", 2, 3]


def test_a_first_visit_fetches_one_style_sheet_and_one_script_besides_plotly(open_page, server):
    page, urls = open_page("about:blank", wait=False), []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.url)
    settle(page)
    own = [url.rpartition("/")[2] for url in urls if "/play/static/" in url and assets.PLOTLY not in url]
    assert sorted(own) == [assets.STYLES, assets.SCRIPT]
