"""A small source that gives every stage work, and a day's changes to it."""

from airflow_provider_nilus.model.kinds import SourceKind

PEOPLE = [(n, f"someone{n}@example.com", n % 4, 73_190_000 + n) for n in range(30)]
NUMBERS = [(n, n % 3) for n in range(30)]


def fill(system):
    columns = {"id": "int", "contact": "text", "score": "int", "code": "bigint"}
    system.create_schema("sales")
    system.create_table("sales", "people", columns, PEOPLE, comment="Who buys")
    system.create_table("sales", "copies", {"c1": "text"})
    for name in "orders", "drafts", "totals":
        system.create_table("sales", name, {"id": "int", "amount": "int"}, NUMBERS)
    system.create_view("sales", "contacts", "people", ["contact"])
    _use(
        system,
        "INSERT INTO @`totals` SELECT `id`, `score` FROM @`people`",
        "INSERT INTO @`copies` SELECT `contact` FROM @`people` WHERE `id` < 0",
        "INSERT INTO @`drafts` SELECT `id`, `amount` FROM @`orders`",
        "SELECT o.`amount` FROM @`orders` o JOIN @`people` p ON o.`id` = p.`id`",
        "SELECT `contact` FROM @`contacts`",
        *(f"SELECT `amount` FROM @`totals` WHERE `id` > {n}" for n in range(3)),
    )


def change(system):
    system.drop_table("sales", "drafts")
    system.rename_table("sales", "orders", "purchases")
    system.alter_columns("sales", "totals", add="note", widen="amount")
    system.create_table("sales", "leads", {"email": "text"}, [row[1:2] for row in PEOPLE])
    system.create_view("sales", "mailing", "leads", ["email"])
    _use(
        system,
        "INSERT INTO @`totals` SELECT `id`, `amount`, NULL FROM @`purchases`",
        "INSERT INTO @`copies` SELECT `email` FROM @`leads`",
        "SELECT `note` FROM @`totals`",
    )


def _use(system, *statements):
    kind = system.endpoint.kind
    if kind is not SourceKind.LAKEHOUSE:
        quote = "`" if kind is SourceKind.DATABRICKS else '"'
        place = f"`{system.database}`.`sales`."
        system.run_sql(*(sql.replace("@", place).replace("`", quote) for sql in statements))
