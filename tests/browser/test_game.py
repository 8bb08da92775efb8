"""A guess that the teacher removes."""

from playwright.sync_api import expect

from tests.browser.driving import settle


def test_a_removed_guess_stays_hidden_in_the_next_game_and_its_student_is_told(open_page):
    teacher, phone = open_page(), open_page(width=390, height=700)
    teacher.click("header .more summary")
    teacher.click('[data-live="open"]')
    code = teacher.inner_text(".short-code")
    teacher.keyboard.press("Escape")
    phone.evaluate("(code) => (location.hash = `class=${code}`)", code)
    teacher.click("#open-game")

    def play(opening, guess):
        settle(teacher).fill("[data-field=opening]", opening)
        teacher.click("#ask")
        expect(phone.locator(".written-so-far")).to_contain_text(opening)
        phone.fill("#guess", guess)
        phone.keyboard.press("Enter")
        expect(teacher.locator(".answers")).to_contain_text("1 answer")
        teacher.click("#reveal-guesses")

    play("a red", "rude")
    teacher.hover(".guessed tbody tr")
    teacher.click("[data-action=withdraw]")
    expect(phone.locator(".left-out")).to_contain_text("left your guess out")
    teacher.click("[data-panel=game] [data-action=prepare]")
    expect(phone.locator(".left-out")).to_be_hidden()
    play("a hat", "Rude!")
    expect(teacher.locator("[data-slot=reveal]")).to_contain_text("Nobody guessed.")
