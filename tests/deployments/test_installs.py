"""The package as people get it, in new environments: `nilus demo`, then `nilus ui`."""

import pytest

from tests.deployments.demo import nilus_ui, run_the_demo
from tests.deployments.environments import CHECKOUT, PINNED, new_environment, uv
from tests.deployments.pages import assert_serves_the_demo
from tests.support.machine import require

pytestmark = pytest.mark.long


def test_a_wheel_built_from_the_source_archive(tmp_path):
    uv("build", "--out-dir", tmp_path / "dist", CHECKOUT)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    with new_environment(tmp_path, *PINNED, wheel) as shell:
        run_the_demo(tmp_path, shell)
        with nilus_ui(tmp_path, shell) as (_, url, password):
            assert_serves_the_demo(url, password)


def test_a_git_url_with_the_newest_dependencies(tmp_path):
    """This installs the last commit, not the files as they are now."""
    require((CHECKOUT / ".git").exists(), "this is not a git checkout")
    with new_environment(tmp_path, f"airflow-provider-nilus @ git+{CHECKOUT.as_uri()}") as shell:
        run_the_demo(tmp_path, shell)
        with nilus_ui(tmp_path, shell) as (_, url, password):
            assert_serves_the_demo(url, password)
