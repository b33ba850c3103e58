from playwright.sync_api import expect


def open_graph(tab, query=""):
    """The demo's `customer_value`, which has two hops upstream and one downstream."""
    hits = tab.get("/search?q=customer_value")["items"]
    [key] = {hit["table"]["id"] for hit in hits if hit["table"]["name"] == "customer_value"}
    return tab.open(f"/tables/{key}/lineage{query}")


def test_a_column_lights_its_path_and_an_edge_shows_its_sql(tab):
    frame = open_graph(tab, "?level=tables")
    contact = frame.locator(".node.root .column", has_text="contact")
    before = contact.bounding_box()
    contact.click()
    expect(contact).to_have_attribute("aria-current", "true")
    expect(frame.locator(".edge.lit")).to_have_count(4)
    assert abs(contact.bounding_box()["y"] - before["y"]) < 2
    assert "column=contact" in tab.page.url

    on_edge = frame.locator(".edge.lit .line").first.evaluate(
        """line => {
          const point = line.getPointAtLength(10).matrixTransform(line.getScreenCTM());
          const frame = line.ownerSVGElement.getBoundingClientRect();
          return {x: point.x - frame.x, y: point.y - frame.y};
        }"""
    )
    frame.locator(".graph").click(position=on_edge)
    expect(frame.locator("#evidence")).to_be_focused()
    expect(frame.locator("#evidence pre").last).to_contain_text("customer_value")
    assert "target_column=contact" in tab.page.url

    tab.page.keyboard.press("Escape")
    expect(frame.locator("#evidence")).to_have_count(0)
    tab.page.keyboard.press("Escape")
    expect(frame.locator(".edge.lit")).to_have_count(0)
    contact.press("Enter")
    expect(frame.locator(".edge.lit")).to_have_count(4)
    expect(contact).to_be_focused()
    frame.locator(".edge-list summary").press("Enter")
    frame.get_by_role("link", name="Show the SQL").first.press("Enter")
    expect(frame.locator("#evidence")).to_be_focused()


def test_the_graph_pans_zooms_and_fits(tab):
    frame = open_graph(tab)
    mouse, card = tab.page.mouse, frame.locator(".node.root .body")
    frame.get_by_role("button", name="Fit").click()
    fitted = card.bounding_box()

    def moved(side):
        frame.evaluate("new Promise(requestAnimationFrame)")
        return round(card.bounding_box()[side] - fitted[side])

    mouse.move(fitted["x"] + 20, fitted["y"] + 10)  # on a link, which a drag must not follow
    mouse.down()
    mouse.move(fitted["x"] + 100, fitted["y"] + 10, steps=4)
    mouse.up()
    assert moved("x") == 80
    mouse.wheel(0, 30)
    assert moved("y") == -30
    tab.page.keyboard.down("Control")
    mouse.wheel(0, -100)
    tab.page.keyboard.up("Control")
    assert moved("width") > 0

    frame.locator(".graph").press("0")
    assert (moved("x"), moved("y"), moved("width")) == (0, 0, 0)
    frame.locator(".graph").press("ArrowRight")
    assert moved("x") == -60
    frame.locator(".graph").press("-")
    assert moved("width") < 0
