"""Whether an Airflow serves the catalog. It answers any unknown path with 200, so bodies count."""

import html
import re

import httpx

from tests.deployments.environments import CHECKOUT

_STATIC = CHECKOUT / "airflow_provider_nilus/web/static"


def assert_serves_the_demo(url, password):
    """Follows one link of each shape, starting from the front page and a DAG's tab."""
    with httpx.Client(base_url=url, timeout=120, trust_env=False, follow_redirects=True) as client:
        assert client.get("/nilus/").status_code == 401
        login = client.post("/auth/token", json={"username": "admin", "password": password})
        client.headers["Authorization"] = f"Bearer {login.json()['access_token']}"

        plugins = client.get("/api/v2/plugins").json()["plugins"]
        [views] = [plugin["external_views"] for plugin in plugins if plugin["name"] == "nilus"]
        assert {view["destination"] for view in views} == {"nav", "dag", "task", "task_instance"}
        assert client.get("/nilus/static/base.css").content == (_STATIC / "base.css").read_bytes()
        assert "mailing_list" in client.get("/nilus/search?q=is_vip").text
        assert "page_views" in client.get("/nilus/search?q=visit_id").text
        assert "card_number" in client.get("/nilus/review").text

        waiting, shapes = ["/nilus/", "/nilus/dags/shop", "/nilus/search?q=customers"], set()
        for link in waiting:
            shape = re.sub(r"\d+|=[^&]*", "", link)
            if shape not in shapes:
                shapes.add(shape)
                answer = client.get(link)
                assert answer.status_code == 200, f"{link}: {answer.text}"
                if answer.headers["content-type"].startswith("text/html"):
                    assert " · Catalog</title>" in answer.text, link
                    found = re.findall(r'(?:href|src)="(/nilus/[^"#]*)', answer.text)
                    waiting += map(html.unescape, found)
        assert shapes >= {"/nilus/tables/", "/nilus/runs/", "/nilus/static/lineage.js"}
