"""Nothing is lost to a reload or a double click, and the page does without what older browsers lack."""

from playwright.sync_api import expect

from playground.ui.framework import assets
from playground.ui.tabs import TABS
from tests.browser.driving import go, settle
from tests.browser.generate import GENERATED, ids

PROMPT = "#prompt textarea"
GUESS_FIRST = "[data-field=guess_first]"
PERPLEXITY = "[data-panel=perplexity] "


def point_at(page, selector):
    page.locator(selector).first.hover()


def press(page, count):
    """The `count`th click of a quick series, wherever the mouse is. Tests can wait between them."""
    page.mouse.down(click_count=count)
    page.mouse.up(click_count=count)


def actions_sent(page):
    """A list that gains the name of each action that the page sends from now on."""
    names = []

    def note(request):
        if "/play/" in request.url and request.method == "POST" and "upload" not in request.url:
            names.extend((request.post_data_json.get("action") or [])[:1])

    page.on("request", note)
    return names


def open_lesson(page):
    page.click("[data-for=lesson] summary")
    page.click("[data-value='\"temperature\"']")
    expect(page.locator(".lesson .place")).to_contain_text("1/")
    return settle(page)


def test_text_that_the_server_never_got_or_refused_survives_a_reload(open_tiny, tiny):
    page = open_tiny(tolerate=["ERR_FAILED"])
    problem = page.locator("[data-panel=generate] .problem")
    page.route("**/play/generate", lambda route: route.abort())
    page.fill(PROMPT, "a red hat")
    expect(problem).not_to_be_empty()
    page.reload()
    expect(problem).not_to_be_empty()
    assert page.input_value(PROMPT) == "a red hat"

    page.unroute("**/play/generate")
    page.reload()
    assert settle(page).input_value(PROMPT) == "a red hat"
    assert ids(page) == list(tiny.start("a red hat").ids)

    too_long = "a red hat " * 5001
    page.fill(PROMPT, too_long)
    expect(problem).to_contain_text("50,000")
    page.reload()
    expect(problem).to_contain_text("50,000")
    assert page.input_value(PROMPT) == too_long


def test_guess_first_and_what_it_hides_survive_a_reload_a_change_of_language_and_a_lesson(open_tiny):
    page = open_tiny(details=True)

    def state():
        return settle(page).is_checked(GUESS_FIRST), page.is_visible("#next-token-chart")

    page.check(GUESS_FIRST)
    for is_revealed in (False, True):
        if is_revealed:
            page.click("[data-tool=reveal]")
        page.reload()
        assert state() == (True, is_revealed)
        page.click("#language")
        assert state() == (True, is_revealed)
    page.click("#step")
    expect(page.locator(GENERATED)).to_have_count(1)
    assert state() == (True, False)
    open_lesson(page)
    assert state() == (True, False)


def test_a_double_click_on_score_does_not_stop_it(open_tiny):
    page = open_tiny("perplexity")
    file = {"name": "long.txt", "mimeType": "text/plain", "buffer": "猫が鬱 a blue hat ".encode() * 30_000}
    page.set_input_files(PERPLEXITY + "[data-upload=file]", file)
    point_at(page, PERPLEXITY + "[data-action=score]")
    sent = actions_sent(page)
    press(page, 1)
    point_at(page, PERPLEXITY + "[data-action=stop]")
    press(page, 2)
    page.click(PERPLEXITY + "[data-action=stop]")
    page.wait_for_selector(PERPLEXITY + "[data-action=score]")
    assert sent == ["score", "stop"]


def test_a_double_click_acts_only_on_the_control_that_it_began_on(open_tiny):
    page = open_lesson(open_tiny())
    sent = actions_sent(page)
    point_at(page, "#next-step")
    press(page, 1)
    expect(page.locator(".lesson .place")).to_contain_text("2/")
    for other in ("#next-step", ".lesson [data-action=close]"):
        point_at(settle(page), other)
        press(page, 2)
    page.locator("#next-token-chart").hover()
    press(page, 2)
    settle(page)
    assert sent == ["turn"]

    point_at(page, "#step")
    for count in range(1, 11):
        press(page, count)
    expect(page.locator(GENERATED)).to_have_count(10)

    point_at(page, "#play")
    press(page, 1)
    press(page, 2)
    assert page.get_attribute("#play", "aria-pressed") == "true"


def test_a_double_tap_is_known_by_time_and_place_since_ios_counts_no_taps(open_tiny):
    button = open_tiny().locator("#play")
    pressed = button.evaluate("""(button) => {
        const touch = () => new PointerEvent("pointerdown", { pointerType: "touch", bubbles: true });
        for (const down of [touch(), touch()]) {
            button.dispatchEvent(down);
            button.dispatchEvent(new MouseEvent("click", { detail: 1, bubbles: true }));
        }
        return button.getAttribute("aria-pressed");
    }""")
    assert pressed == "true"


def test_an_export_is_busy_until_its_file_comes_and_three_clicks_give_one(open_tiny):
    page = open_tiny("perplexity")
    csv, sent, held = page.locator(PERPLEXITY + "button:text('CSV')"), actions_sent(page), []
    page.route("**/play/perplexity", lambda route: held.append(route), times=1)
    for _ in range(3):
        csv.click()
    expect(csv).to_have_attribute("aria-busy", "true")
    page.click(PERPLEXITY + ".cell >> nth=0")  # The next click does not cancel it.
    with page.expect_download():
        held[0].continue_()
    expect(csv).to_have_attribute("aria-busy", "false")
    csv.hover()
    press(page, 2)
    settle(page)
    assert sent == ["export", "inspect_a"]


def test_the_enter_that_confirms_input_in_safari_does_not_submit(open_tiny):
    page = open_tiny()
    clicks = page.locator("[data-enter]").first.evaluate("""(box) => [229, 13].map((keyCode) => {
        let clicks = 0;
        box.parentElement.querySelector("button").onclick = (event) => (clicks++, event.stopPropagation());
        box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode, bubbles: true }));
        return clicks;
    })""")
    assert clicks == [0, 1]


def test_text_boxes_grow_and_shrink_without_field_sizing(open_tiny):
    page = open_tiny()
    page.add_init_script("CSS.supports = () => false")
    page.reload()
    page.add_style_tag(content="textarea { field-sizing: fixed !important; }")

    def lines():
        box = settle(page).locator(PROMPT)
        return box.evaluate("""(box) => {
            const { lineHeight, paddingTop } = getComputedStyle(box);
            return Math.round((box.clientHeight - 2 * parseFloat(paddingTop)) / parseFloat(lineHeight));
        }""")

    page.fill(PROMPT, "a\nred\nhat")
    assert lines() == 3
    page.fill(PROMPT, "a red hat " * 6)
    assert lines() == 1
    page.set_viewport_size({"width": 390, "height": 720})
    assert lines() == 2

    page.fill(PROMPT, "a\nred\nhat")
    page.reload()
    page.add_style_tag(content="textarea { field-sizing: fixed !important; }")
    assert lines() == 3


_PARSED = """(css) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    const rules = (parent) => [...(parent.cssRules ?? [])].flatMap((rule) => [rule, ...rules(rule)]);
    return rules(sheet).filter((rule) => rule.parentRule instanceof CSSStyleRule).length;
}"""
_COMPUTED = """(sheets) => {
    document.querySelector("link[href$='playground.css']").disabled = true;
    const kinds = new Map();
    for (const element of document.querySelectorAll("#playground, #playground :not(svg *)")) {
        const { parentElement, tagName, className } = element;
        kinds.set(`${parentElement.className} > ${tagName}.${className}`, element);
    }
    const styles = sheets.map((css) => {
        const textContent = css + "* { transition: none !important; }";
        return document.head.appendChild(Object.assign(document.createElement("style"), { textContent }));
    });
    // Any other property follows from those that a sheet sets.
    const setIn = (rule) => [...(rule.style ?? []), ...[...(rule.cssRules ?? [])].flatMap(setIn)];
    const declared = new Set(styles.flatMap(({ sheet }) => setIn(sheet)));
    const names = [...declared].filter((name) => name !== "all" && !name.startsWith("--"));
    const [nested, flat] = styles.map((chosen) => {
        for (const style of styles) style.disabled = style !== chosen;
        return [...kinds].flatMap(([kind, element]) => {
            const computed = element.computedStyleMap();
            // The compiler writes a zero as 0, whatever its unit.
            return names.map((name) => `${kind} ${name}: ${computed.getAll(name)}`.replace(/\\b0%/g, "0px"));
        });
    });
    for (const style of styles) style.remove();
    const differences = flat.map((line, n) => [nested[n], line]).filter(([a, b]) => a !== b);
    return { compared: flat.length, differences: differences.slice(0, 20) };
}"""


def test_the_served_styles_have_no_nesting_and_give_what_the_nested_sheets_give(open_tiny):
    page = open_tiny()
    sheets = [assets.nested_styles(), assets.styles()]
    nested, flat = (page.evaluate(_PARSED, css) for css in sheets)
    assert nested > 100
    assert flat == 0

    for tab in TABS:
        go(page, tab.name)
    page.evaluate("for (const tab of document.querySelectorAll('[data-tab]')) tab.hidden = false")
    page.route("**/play/*", lambda route: None)  # A narrower page would be drawn anew.
    for width, theme, projector in ((1280, "light", False), (1000, "dark", True), (390, "light", False)):
        page.set_viewport_size({"width": width, "height": 720})
        display = {"theme": theme, "projector": projector}
        page.locator("#playground").evaluate("(root, to) => Object.assign(root.dataset, to)", display)
        result = page.evaluate(_COMPUTED, sheets)
        assert result["compared"] > 10_000
        assert result["differences"] == []
