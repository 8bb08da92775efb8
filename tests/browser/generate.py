"""Read and click the Generate tab."""

from tests.browser.driving import settle

GENERATED = "#tokens .generated [data-token-id]"
TEMPERATURE = "#temperature input[type=number]"


def ids(page, selector="#tokens [data-token-id]"):
    return [int(cell.get_attribute("data-token-id")) for cell in page.locator(selector).all()]


def bars(page):
    return page.evaluate("document.querySelector('#next-token-chart').data[0].x")


def click_bar(page, index):
    box = page.locator("#next-token-chart :is(.bar, .bars .point path)").nth(index).bounding_box()
    page.mouse.click(box["x"] + 1, box["y"] + box["height"] / 2)
    return settle(page)
