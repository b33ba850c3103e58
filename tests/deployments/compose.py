"""docker-compose.yaml as Compose reads it, and its services as local processes on loopback."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import psycopg

from airflow_provider_nilus.demo.processes import Processes
from airflow_provider_nilus.demo.rest import RestClient
from tests.deployments.environments import CHECKOUT, new_environment, run
from tests.support.machine import free_port, require
from tests.support.postgres import running_postgres


def compose_config(folder):
    """Run `docker compose config`, with the .env that this folder may have."""
    has_plugin = shutil.which("docker") and not subprocess.call(["docker", "compose", "version"])
    program = ["docker", "compose"] if has_plugin else ["docker-compose"]
    require(shutil.which(program[0]), "Docker Compose is not installed")
    shutil.copy(CHECKOUT / "docker-compose.yaml", folder)
    shell = {name: value for name, value in os.environ.items() if not name.startswith("NILUS_")}
    command = [*program, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=shell, capture_output=True, text=True)


def services_with_new_secrets(folder):
    run("make", "--file", CHECKOUT / "Makefile", ".env", cwd=folder)
    config = compose_config(folder)
    assert (config.returncode, config.stderr) == (0, "")
    return json.loads(config.stdout.replace("$$", "$"))["services"]


def image_packages():
    """The arguments of the Dockerfile's `pip install`."""
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", "")
    version = re.search(r"^FROM apache/airflow:slim-([\d.]+)-", text, re.MULTILINE)[1]
    line = re.search(r"^RUN pip install --no-cache-dir (.*)", text, re.MULTILINE)[1]
    words = shlex.split(line.replace("${AIRFLOW_VERSION}", version))
    return [word.replace("/opt/nilus", str(CHECKOUT)) for word in words]


class LocalDeployment(Processes):
    """Each container is a process, with the command and variables that the file gives it."""

    def __init__(self, home, shell, postgres_port):
        super().__init__(home)
        api, redis = free_port(), free_port()
        self.url = f"http://127.0.0.1:{api}"
        self._redis_options = ["--bind", "127.0.0.1", "--port", str(redis)]
        text = json.dumps(services_with_new_secrets(home))
        for address, port in {
            "postgres:5432": postgres_port,
            "redis:6379": redis,
            "api-server:8080": api,
            "localhost:8080": api,
        }.items():
            text = text.replace(address, f"127.0.0.1:{port}")
        self.services = json.loads(text)
        self.password = self.services["init"]["environment"]["ADMIN_PASSWORD"]
        self.catalog_url = self.services["worker"]["environment"]["AIRFLOW__NILUS__CATALOG_URL"]
        self._shell = shell | {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(api),
            "AIRFLOW__CORE__HOSTNAME_CALLABLE": "airflow_provider_nilus.demo.airflow.hostname",
            "AIRFLOW__LOGGING__WORKER_LOG_SERVER_PORT": "0",
            "no_proxy": "127.0.0.1",
        }

    def up(self, api, queues):
        """One worker for each queue, named after it."""
        self.start_service("redis", *self._redis_options)
        self.initialise()
        self.start_service("api-server")
        self.start_service("dag-processor")
        # Log servers bind every interface. The logs are in the shared folder anyway.
        self.start_service("scheduler", "--skip-serve-logs")
        self.wait_for("the API server", api.is_up)
        assert len(queues) == self.services["worker"]["deploy"]["replicas"]
        for queue in queues:
            own = ["--queues", queue, "--celery-hostname", queue, "--pid", f"{self.home}/{queue}"]
            self.start_service("worker", "--skip-serve-logs", *own, name=queue)
        api.log_in("admin", self.password)

    def initialise(self):
        self.start_service("init")
        self.finish("init")

    def start_service(self, service, *arguments, name=None):
        command = [*self.services[service]["command"], *arguments]
        self.start(name or service, command, self._environment(service))

    def is_healthy(self, service, hostname):
        kind, *command = self.services[service]["healthcheck"]["test"]
        command = ["sh", "-c", *command] if kind == "CMD-SHELL" else command
        variables = self._environment(service) | {"HOSTNAME": hostname}
        return not subprocess.run(command, env=variables, cwd=self.home, timeout=300).returncode

    def _environment(self, service):
        return self._shell | self.services[service]["environment"]


@contextmanager
def local_deployment(home, queues):
    """Yields the deployment and a client that has logged in. The DAGs are in `home`/dags."""
    require(shutil.which("redis-server"), "redis-server is not installed")
    with ExitStack() as stack:
        shell = stack.enter_context(new_environment(home, *image_packages()))
        server = stack.enter_context(running_postgres())
        deployment = LocalDeployment(home, shell, server.rpartition(":")[2])
        postgres = deployment.services["postgres"]["environment"]
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE USER {postgres['POSTGRES_USER']} SUPERUSER")
            connection.execute(f"CREATE DATABASE {postgres['POSTGRES_DB']}")
        stack.callback(deployment.stop)
        api = stack.enter_context(RestClient(deployment.url))
        deployment.up(api, queues)
        yield deployment, api
