import logging
import traceback

import pytest

from airflow_provider_nilus.model.errors import NilusError
from airflow_provider_nilus.model.kinds import Mode, stages_of
from tests.standins.control import Fault
from tests.support.catalogs import stored_bytes
from tests.support.leaks import leaked_forms
from tests.support.shop import fill_shop, run_all
from tests.support.systems import SECRET


def test_the_secret_is_in_no_log_report_error_or_row(remote_system, caplog, capfd):
    system = remote_system
    system.create_table("sales", "t", {"id": "int"}, [(1,)])
    caplog.set_level(logging.DEBUG)
    seen = [str(system.run(s).to_json()) for s in stages_of(system.endpoint.kind, Mode.DEEP)]
    system.control.fail(r"\btables\b", Fault.FAILED)
    for endpoint in system.wrong_login(), system.endpoint:
        with pytest.raises(NilusError) as raised:
            system.run(endpoint=endpoint)
        seen += [*traceback.format_exception(raised.value), repr(endpoint)]
    seen += [caplog.text, *capfd.readouterr(), stored_bytes(system.catalog_url).decode("latin-1")]
    assert "metadata of test took" in caplog.text
    assert not leaked_forms(SECRET, "\n".join(seen))


def test_no_literal_of_a_query_and_no_sampled_value_is_kept(sql_system, caplog):
    fill_shop(sql_system)
    quote = "`" if sql_system.endpoint.kind == "databricks" else '"'
    statement = (
        f"INSERT INTO `{sql_system.database}`.`sales`.`totals` /* remark-x91 */ "
        f"SELECT length(`c2` || 'literal-x91') FROM `{sql_system.database}`.`sales`.`people`"
    )
    sql_system.run_sql(statement.replace("`", quote))
    caplog.set_level(logging.DEBUG)
    run_all(sql_system)
    ours = [r.getMessage() for r in caplog.records if r.name != "sqlglot"]  # the stand-ins' own
    kept = stored_bytes(sql_system.catalog_url).decode("latin-1") + "\n".join(ours)
    assert "length(" in kept.lower()
    assert "x91" not in kept
    assert "@example.com" not in kept
