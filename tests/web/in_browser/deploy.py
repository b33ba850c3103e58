from functools import partial

from airflow_provider_nilus.web.dependencies import API


def test_files_follow_airflows_rights_ignore_files_and_copies(airflow, client_of, request):
    admin, analyst = client_of("admin"), client_of("analyst")
    listing = analyst.get(f"{API}/files").json()
    assert [file["path"] for file in listing["files"]] == ["shop.yaml"]
    shop = analyst.get(f"{API}/files/text?dag_id=shop").json()
    assert analyst.post(f"{API}/deploy", json=shop).status_code == 403

    ignore, copy = airflow.dags / ".airflowignore", airflow.dags / "kept.yaml"
    ignore.write_text("kept.yaml")
    copy.write_text(shop["text"])
    request.addfinalizer(ignore.unlink)
    request.addfinalizer(copy.unlink)
    assert admin.post(f"{API}/deploy", json=shop).json()["plan"]["dags"] == []
    taken = {"path": "new.yaml", "text": shop["text"].replace("name: shop", "name: unrelated")}
    assert "a DAG from unrelated.py" in admin.post(f"{API}/deploy", json=taken).json()["detail"]

    # A file with a name that we would not write is left to Airflow's copy.
    odd = airflow.dags / "odd (1).yaml"
    odd.write_text(shop["text"].replace("name: shop", "name: odd"))
    try:
        opened = partial(admin.get, f"{API}/files/text?dag_id=odd")
        airflow.wait_for("its copy", lambda: opened().is_success)
        assert (opened().json()["text"], opened().json()["version"]) == (odd.read_text(), None)
    finally:
        odd.unlink()
    airflow.wait_for("the DAG to go", lambda: opened().status_code == 404)
