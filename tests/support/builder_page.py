"""What a user does on the builder's page."""

import yaml
from playwright.sync_api import expect


class BuilderPage:
    def __init__(self, frame):
        self.frame = frame
        self.yaml = frame.get_by_label("YAML", exact=True)
        self.drawer = frame.get_by_role("region", name="Settings")
        self.dialog = frame.get_by_role("dialog")
        self.said = frame.locator("#said")
        expect(self.card("metadata")).to_be_visible()

    def card(self, name):
        return self.frame.locator(f"[data-card='{name}'] .face")

    def wire(self, source, target):
        return self.frame.locator(f".wire[data-source='{source}'][data-target='{target}']")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.drawer.get_by_label(label, exact=True).locator("visible=true")

    def unfold(self, title):
        self.drawer.locator("summary").get_by_text(title, exact=True).click()

    def add(self, button, kind, name, **fields):
        self.button(button).click()
        self.frame.get_by_role("menuitem", name=kind, exact=True).click()
        expect(self.drawer).to_be_focused()
        self.field("Name").fill(name)
        for label, text in fields.items():
            self.field(label).fill(text)
        expect(self.card(name)).to_be_visible()
        self.button("Close the settings").click()
        self.settle()

    def drag(self, source, target):
        self.button(f"Add a task after {source}").drag_to(self.card(target))

    def settle(self):
        expect(self.frame.locator("#builder")).to_have_attribute("aria-busy", "false")

    @property
    def spec(self):
        self.settle()
        return yaml.safe_load(self.yaml.input_value())["spec"]
