"""What is asked of the large catalog, and how long the app takes to answer."""

import statistics
import time

from tests.benchmarks.pages.large_catalog import NOUNS
from tests.support.pages import ADMINISTRATOR, client_for, reader_of

TARGET_MS = 100
REQUESTS = 40


def viewers(size):
    """Each with the tables whose pages they open."""
    return {
        "administrator": (ADMINISTRATOR, size.in_detail),
        "sees half": (reader_of("second"), size.in_detail[51:]),
        "sees 200": (reader_of("team"), [key for key in size.in_detail if key in size.team]),
    }


def cases(tables, size):
    """The addresses of each case, and a text that shows that the work was done."""

    def searches(*queries):
        return [f"/search?q={query}" for query in queries], "<mark>"

    derived = [key for key in tables if key % size.in_service > size.layer]  # fed by their source
    found = {
        "search: id": searches("id"),
        "search: common words": searches("customer", "order id", "customer_id", "daily", "status"),
        "search: rare words": searches(*tables),
        "search: prefixes": searches("i", "id cu", *(noun[:3] for noun in NOUNS)),
        "search: filters": searches("id&kind=view", "id&pii=any", "email&service=2&kind=table"),
        "table page": ([f"/tables/{key}" for key in tables], "column-"),
        "three hops": ([f"/tables/{key}/lineage?depth=3" for key in derived], "<svg"),
    }
    if size.hub in tables:
        found["three hops from the hub"] = [f"/tables/{size.hub}/lineage?depth=3"], "<svg"
    return found


def percentile_95(client, addresses, proof):
    """Of the time that passed, and of the app's own CPU time, which a busy machine sways less."""
    client.get(addresses[0])
    times = []
    for turn in range(REQUESTS):
        address = addresses[turn % len(addresses)]
        started, used = time.perf_counter(), time.process_time()
        response = client.get(address)
        times.append((time.perf_counter() - started, time.process_time() - used))
        assert response.status_code == 200, address
        assert proof in response.text, address
    return [
        1000 * statistics.quantiles(each, n=20, method="inclusive")[-1]
        for each in zip(*times, strict=True)
    ]


def report(database, url, size):
    print(f"\n{database}: ms at the 95th percentile; the target is {TARGET_MS}")
    for who, (viewer, tables) in viewers(size).items():
        with client_for(url, viewer) as client:
            for case, (addresses, proof) in cases(tables, size).items():
                ms, cpu = percentile_95(client, addresses, proof)
                verdict = "  missed" * (ms >= TARGET_MS)
                print(f"  {who:14} {case:24} {ms:5.0f}  (CPU {cpu:3.0f}){verdict}", flush=True)
