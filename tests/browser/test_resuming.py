"""A teacher closes the browser tab in the middle of a class."""

from playwright.sync_api import expect

from tests.browser.driving import settle


def test_the_phones_wait_and_the_next_tab_goes_on_with_the_class(open_page, server):
    teacher = open_page()
    teacher.click("button:text-is('Chat')")
    settle(teacher).fill("#message", "Marks for class 3B")
    settle(teacher).click("button:text-is('Continue')")
    settle(teacher).fill("#prompt textarea", "The dog")
    settle(teacher).click("header .more summary")
    teacher.click('[data-live="open"]')
    code = teacher.inner_text(".short-code")
    phone = open_page(f"{server.url}#class={code}", width=390, height=700)
    expect(phone.locator("#sentence")).to_have_text("The dog")
    assert "3B" not in phone.input_value("#message")

    def new_tab():
        page = teacher.context.new_page()
        with page.expect_response("**/resume"):
            page.goto(server.url)
        return settle(page)

    expect(new_tab().locator("#class-code")).to_be_hidden()
    teacher.keyboard.press("Escape")
    teacher.click("#open-game")
    settle(teacher).click("#ask")
    phone.fill("#guess", "ran")
    phone.keyboard.press("Enter")
    expect(teacher.locator(".answers")).to_contain_text("1 answer")
    teacher.close()
    expect(phone.locator(".following")).to_have_text("The teacher is away", use_inner_text=True)

    again = new_tab()
    expect(again.locator("#class-code")).to_contain_text(code)
    expect(phone.locator(".following")).to_have_text("Following the teacher", use_inner_text=True)
    again.click("#reveal-guesses")
    expect(phone.locator(".guessed tbody")).to_contain_text("ran")
    again.click("#class-code")
    again.click('[data-live="end"]')
    assert again.evaluate("localStorage['token-playground.teaching']") == "null"
