"""A teacher's page and a student's phone in one class."""

from playwright.sync_api import expect

from playground.ui.classroom import links
from tests.browser.driving import go, settle


def test_a_phone_follows_wanders_plays_and_keeps_its_own_work(open_page):
    teacher, phone = open_page(), open_page(width=390, height=700)
    phone.fill("#prompt textarea", "My own sentence")
    go(settle(phone), "train")
    teacher.click("header .more summary")
    teacher.click('[data-live="open"]')
    code = teacher.inner_text(".short-code")
    teacher.keyboard.press("Escape")
    phone.click("header .more summary")
    phone.click('[data-live="ask-code"]')
    phone.fill("#joining input", f" {code.lower()}")
    phone.keyboard.press("Enter")

    teacher.fill("#prompt textarea", "The capital of France is")
    go(settle(teacher), "train")
    expect(phone.locator("[data-panel=train]")).to_be_visible()
    go(teacher, "generate")
    expect(phone.locator("#sentence")).to_have_text("The capital of France is")
    expect(teacher.locator("#class-code")).to_contain_text("1 student")
    teacher.dispatch_event('[data-field="guess_first"]', "click")
    expect(phone.locator(".written-so-far")).to_be_visible()
    expect(phone.locator("#next-token-chart")).to_be_hidden()
    teacher.click('[data-tool="reveal"]')
    expect(phone.locator("#next-token-chart")).to_be_visible()
    expect(phone.locator(".undo")).to_contain_text("Your text was replaced", use_inner_text=True)
    phone.click("#step")
    expect(phone.locator("#follow")).to_have_text("Back to the class", use_inner_text=True)

    teacher.click("#open-game")
    expect(opening := teacher.locator("[data-field=opening]")).to_have_value("The capital of France is")
    opening.fill("France's capital is")
    go(settle(teacher), "generate").click("#open-game")
    settle(teacher).click("#ask")
    expect(teacher.locator(".written-so-far")).to_contain_text("France's capital is")
    expect(phone.locator("#follow")).to_have_text("Answer the question", use_inner_text=True)
    phone.click("#follow")
    teacher.click("summary:text('Words to tap')")
    teacher.fill("[data-field=choices]", "Saint-Germain-en-Laye-sur-Mer Lyon")
    expect(words := phone.locator(".choices button")).to_have_count(2)
    assert words.first.evaluate("(button) => button.scrollWidth <= button.clientWidth")
    phone.fill("#guess", "ｐａｒｉｓ")
    phone.keyboard.press("Enter")
    expect(teacher.locator(".answers")).to_contain_text("1 answer")
    for page in (teacher, phone):
        page.reload()
    expect(phone.locator(".sent bdi")).to_have_text("paris")
    teacher.click("#reveal-guesses")
    expect(phone.locator(".guessed tbody")).to_contain_text("100%")
    teacher.click("#go-on")
    expect(phone.locator(".written-so-far b")).to_have_text("Paris")

    go(teacher, "generate").click(".still-asking button")
    expect(phone.locator("#sentence")).to_be_visible()
    expect(teacher.locator(".still-asking")).to_be_hidden()
    teacher.click("#undo")
    expect(phone.locator(".written-so-far b")).to_have_text("Paris")
    phone.fill("#guess", "and")
    phone.keyboard.press("Enter")
    expect(teacher.locator(".answers")).to_contain_text("1 answer")
    teacher.click(".backstage [data-action=prepare]")
    expect(phone.locator(".preparing")).to_be_visible()
    teacher.click("#undo")
    expect(phone.locator(".sent bdi")).to_have_text("and")
    expect(teacher.locator(".answers")).to_contain_text("1 answer")

    teacher.click("#class-code")
    teacher.click('[data-live="end"]')
    expect(phone.locator(".class-notice")).to_contain_text("The class has ended.")
    teacher.click("#undo")
    expect(teacher.locator("#class-code")).to_contain_text(code)
    expect(phone.locator(".sent bdi")).to_be_visible()
    teacher.click("#reveal-guesses")
    expect(phone.locator(".guessed tbody")).to_contain_text("100%")

    phone.click("#undo")  # The step that it took in the teacher's sentence.
    expect(phone.locator("#follow")).to_be_visible()


def test_a_phone_that_is_to_guess_gets_what_the_model_read_first(open_page, server):
    scene = {"what_if": "read", "read_first": "hot: cold", "prompt": "big:", "guess_first": True}
    teacher = open_page(f"{server.url}#{links.encode('generate', scene)}")
    teacher.click("header .more summary")
    teacher.click('[data-live="open"]')
    phone = open_page(f"{server.url}#class={teacher.inner_text('.short-code')}", width=390, wait=False)
    expect(phone.locator(".written-so-far")).to_have_text("hot: cold big:?")
