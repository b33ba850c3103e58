from playwright.sync_api import expect


def test_a_table_leads_to_checking_a_migration(tab):
    table = tab.get("/search?q=customer_value")["items"][0]["table"]
    frame = tab.open(f"/tables/{table['id']}/impact")
    frame.get_by_role("link", name="Check a migration").click()
    sql = frame.get_by_label("The migration's SQL")
    sql.fill(f"DROP TABLE {table['schema']}.{table['name']};\nDORP TABLE t")
    frame.wait_for_load_state()
    sql.press("Control+Enter")
    expect(frame.locator("#review tbody tr").first).to_contain_text(table["name"], timeout=60_000)
    expect(frame.locator("#review table").nth(1)).to_contain_text("not understood")
