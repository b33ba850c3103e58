"""What Compose makes of docker-compose.yaml. No Docker engine is needed."""

import json
import stat

from cryptography.fernet import Fernet

from tests.deployments.compose import compose_config, services_with_new_secrets


def secrets_in(folder):
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def test_it_refuses_to_start_without_secrets(tmp_path):
    config = compose_config(tmp_path)
    assert config.returncode
    assert "run `make .env`" in config.stderr


def test_each_install_has_its_own_secrets_and_keeps_them(tmp_path_factory):
    ours, theirs = tmp_path_factory.mktemp("ours"), tmp_path_factory.mktemp("theirs")
    services = services_with_new_secrets(ours)
    services_with_new_secrets(theirs)
    assert services_with_new_secrets(ours) == services
    secrets = secrets_in(ours)
    assert len({*secrets.values(), *secrets_in(theirs).values()}) == 2 * len(secrets)
    assert stat.S_IMODE((ours / ".env").stat().st_mode) == 0o600
    assert all(secret in json.dumps(services) for secret in secrets.values())
    for service in services.values():
        for name, value in service["environment"].items():
            if name.endswith(("PASSWORD", "SECRET", "KEY", "AUTH")):
                assert value in secrets.values(), name
    Fernet(services["worker"]["environment"]["AIRFLOW__CORE__FERNET_KEY"])


def test_only_the_pages_are_published_and_only_on_loopback(tmp_path):
    services = services_with_new_secrets(tmp_path)
    ports = [
        (name, port["host_ip"], port["published"])
        for name, service in services.items()
        for port in service.get("ports", ())
    ]
    assert ports == [("api-server", "127.0.0.1", "8080")]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["init"]
