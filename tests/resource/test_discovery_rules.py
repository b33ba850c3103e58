import pytest

from airflow_provider_nilus.model.discovery import Discovery, Sample
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.resource import load_file
from tests.support.pipelines import write_pipeline
from tests.support.rules import write_rules

SHIPPED = Discovery().baseline_settings
TABLES = ("hr.staff", "hr.pay", "sales.orders", "sales.notes", "web.hits")
BADGE = "{name: badge, uses: pattern, active: false, params: {values: '^B[0-9]+$'}}"


@pytest.fixture
def rules(tmp_path):
    def rules(*lines, baseline="{}", pipeline="crm"):
        write_rules(tmp_path, *lines, baseline=baseline)
        file = load_file(write_pipeline(tmp_path / f"{pipeline}.yaml"))
        assert not file.problems
        return file.pipelines[0].discovery

    return rules


def table(name):
    return TableName(*["db", *name.split(".")][-3:])


def kept(discovery):
    return [name for name in TABLES if discovery.keeps(table(name))]


def plugins(discovery, name="hr.staff"):
    return {plugin.name: plugin for plugin in discovery.settings_for(table(name)).plugins}


def test_without_differences_all_is_as_shipped(rules):
    for discovery in rules(), rules("{platform: other, schemas: [hr]}"):
        assert not discovery and kept(discovery) == list(TABLES)
        assert discovery.settings_for(table("hr.pay")) == SHIPPED


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["{platform: crm, schemas: [HR]}"], "hr.staff hr.pay"),
        (["{platform: crm, schemas: hr, datasets: Pay}"], "hr.pay"),
        (
            ["{platform: crm, schemas: hr}", "{platform: crm, schemas: web}"],
            "hr.staff hr.pay web.hits",
        ),
        (
            ["{platform: crm, schemas: [hr, web]}", "{platform: crm, schemas: hr, datasets: pay}"],
            "hr.pay web.hits",
        ),
        (
            ["{platform: '*', schemas: [hr, web]}", "{platform: crm, schemas: [web, sales]}"],
            "web.hits",
        ),
        (["{platform: crm, databases: other, schemas: hr}"], ""),
        (
            ["{platform: CRM, schemas: SALES, datasets: NOTES, filter: exclude_this}"],
            "hr.staff hr.pay sales.orders web.hits",
        ),
        (
            ["{platform: [x, 'c*'], schemas: '*', datasets: '*S', filter: exclude_this}"],
            "hr.staff hr.pay",
        ),
    ],
)
def test_filters(rules, lines, expected):
    assert kept(rules(*lines)) == expected.split()


@pytest.mark.parametrize("rest", ["filter: exclude_others", "override: {read_views: true}"])
def test_no_rule_brings_back_what_is_excluded(rules, rest):
    specific = f"{{platform: crm, databases: db, schemas: hr, datasets: pay, {rest}}}"
    for discovery in (
        rules("{platform: '*', schemas: HR, filter: exclude_this}", specific),
        rules("{platform: '*', schemas: web}", specific),
        rules(specific, baseline="{exclude_schemas: ['^H']}"),
    ):
        assert not discovery.keeps(table("hr.pay"))


def test_a_workspaces_own_catalog_goes_by_its_written_name(rules):
    discovery = rules(
        "{platform: crm, databases: hive_metastore, schemas: '*', filter: exclude_this}"
    )
    assert not discovery.keeps_database("hive_metastore@42") and discovery.keeps_database("main")


def test_an_override_of_one_table_filters_nothing(rules):
    discovery = rules(
        "{platform: crm, schemas: sales, datasets: orders, override: {sample: {percent: 25}}}",
        baseline="{sample: {percent: 10}}",
    )
    assert kept(discovery) == list(TABLES)
    samples = [discovery.settings_for(table(name)).sample.percent for name in TABLES]
    assert samples == [10, 10, 25, 10, 10]
    assert discovery.settings_for(table("hr.pay")) is discovery.settings_for(table("web.hits"))


def test_a_rule_can_both_filter_and_activate_a_plugin(rules):
    discovery = rules(
        "{platform: crm, schemas: hr, filter: exclude_others,"
        " override: {plugins: [{name: badge, active: true}]}}",
        baseline=f"{{plugins: [{BADGE}]}}",
    )
    assert kept(discovery) == ["hr.staff", "hr.pay"] and plugins(discovery)["badge"].active


def test_a_platform_an_excluded_schema_and_tables_with_plugins_of_their_own(rules):
    discovery = rules(
        "{platform: crm, override: {read_views: true, plugins: [{name: age, active: false}]}}",
        "{platform: crm, schemas: sales, filter: exclude_this}",
        "{platform: crm, schemas: hr, datasets: pay,"
        " override: {plugins: [{name: phone, active: false}]}}",
        "{platform: crm, schemas: web, override: {sample: {rows: 50}}}",
    )
    inactive = {
        name: [plugin.name for plugin in plugins(discovery, name).values() if not plugin.active]
        for name in kept(discovery)
    }
    assert inactive == {"hr.staff": ["age"], "hr.pay": ["phone"], "web.hits": ["age"]}
    assert discovery.settings_for(table("hr.pay")).read_views
    assert discovery.settings_for(table("web.hits")).sample == Sample(rows=50)


def test_the_baselines_changes_reach_each_rule_that_does_not_say_otherwise(rules):
    discovery = rules(
        "{platform: crm, schemas: hr, override: {plugins: [{name: age, active: true}]}}",
        "{platform: crm, schemas: web, override: {plugins: [{name: age, params: {words: [yrs]}}]}}",
        baseline="{plugins: [{name: age, active: false, params: {min_share: 0.9}}]}",
    )
    hr, web = plugins(discovery)["age"], plugins(discovery, "web.hits")["age"]
    assert (hr.active, hr.params["min_share"], hr.params["words"]) == (True, 0.9, ())
    assert (web.active, web.params["min_share"], web.params["words"]) == (False, 0.9, ("yrs",))


def test_a_new_plugin_goes_last_and_can_be_active_for_one_platform(rules):
    rule = "{platform: crm, override: {plugins: [{name: badge, active: true}]}}"
    for pipeline, active in ("crm", True), ("shop", False):
        found = plugins(rules(rule, baseline=f"{{plugins: [{BADGE}]}}", pipeline=pipeline))
        assert list(found) == [*(plugin.name for plugin in SHIPPED.plugins), "badge"]
        assert found["badge"].active is active


def test_a_copy_starts_from_the_tuned_original_and_can_be_moved(rules):
    discovery = rules(
        "{platform: crm, schemas: web, override: {plugin_order: [age]}}",
        baseline="{plugin_order: [pager],"
        " plugins: [{name: pager, uses: phone, params: {words: [bleep]}},"
        " {name: phone, active: false, params: {min_distinct: 9}}]}",
    )
    first = next(iter(plugins(discovery).values()))
    assert (first.name, first.uses, first.active) == ("pager", "phone", True)
    assert (first.params["min_distinct"], first.params["words"]) == (9, ("bleep",))
    assert plugins(discovery)["phone"].params["words"] == ()
    assert list(plugins(discovery, "web.hits"))[:3] == ["age", "pager", "email"]


def test_the_digest_of_filters_changes_with_them_alone(rules):
    never = "{platform: crm, schemas: hr, filter: exclude_this}"
    before = rules(never).filters_digest
    override = "{platform: crm, override: {read_views: true}}"
    assert rules(override, never.replace("hr", "HR")).filters_digest == before
    assert rules(never.replace("hr", "web")).filters_digest != before
    assert rules(never, baseline="{exclude_schemas: [x]}").filters_digest != before


def problem_of(path):
    [problem] = load_file(path).problems
    assert problem.position.path == path
    return problem


@pytest.mark.parametrize(
    ("rule", "at", "what", "fix"),
    [
        ("{schemas: hr}", "{", "platform is required", "add platform"),
        ("{platform: 'crm,hr', schemas: hr}", "'crm", "not a pipeline's name", "[crm, billing]"),
        ("{platform: crm, schema: hr}", "schema", "unknown key", 'did you mean "schemas"'),
        ("{platform: crm}", "{", "neither filters nor overrides", "add an override"),
        (
            "{platform: crm, datasets: a, filter: exclude_this}",
            "exclude",
            "needs a schema",
            "add schemas",
        ),
        ("{platform: crm, schemas: a, filter: exclude}", "exclude", "cannot be", "exclude_this"),
        ("{platform: crm, schemas: a, filter: }", "filter", "is empty", "give it a value"),
        ("{platform: crm, schemas: a, datasets: []}", "[]", "is empty", "name one"),
        ("{platform: crm, schemas: a, datasets: }", "datasets", "is empty", "give a value"),
        (
            "{platform: crm, schemas: a, override: }",
            "override",
            "override is empty",
            "indent sample",
        ),
        ("{platform: crm, schemas: ['^TMP_']}", "[", "regular expression", '"TMP_*"'),
        ("{platform: crm, schemas: a, datasets: a.notes}", "a.notes", "has a dot", "under schemas"),
        (
            "{platform: crm, schemas: a, filter: exclude_this, override: {read_views: true}}",
            "override",
            "takes no override",
            "filter: none",
        ),
        ("{platform: crm, override: {sample: {percent: 101}}}", "101", "at most 100", "write 25"),
        (
            "{platform: crm, override: {exclude_schemas: [a]}}",
            "exclude",
            "unknown key",
            "move it to discovery.baseline",
        ),
        (
            "{platform: crm, override: {plugins: [{name: badge, active: true}]}}",
            "badge",
            "has no plugin",
            "baseline.plugins",
        ),
        (
            "{platform: crm, override: {plugins: [{name: b, uses: phone}]}}",
            "phone",
            "cannot add a plugin",
            "baseline.plugins",
        ),
        (
            "{platform: crm, override: {plugins: [{name: age}]}}",
            "{name",
            "nothing is said",
            "active: true",
        ),
        ("{platform: crm, override: {plugin_order: [emial]}}", "emial", "has no plugin", '"email"'),
    ],
)
def test_a_bad_rule_has_a_place_and_a_fix(tmp_path, rule, at, what, fix):
    problem = problem_of(write_rules(tmp_path, rule))
    assert problem.position[1:] == (4, rule.index(at) + 5)
    assert what in problem.what and fix in problem.fix


@pytest.mark.parametrize(
    ("entries", "what", "fix"),
    [
        ("{name: emial, active: false}", "there is no plugin", '"email"'),
        ("{name: email, uses: pattern}", "cannot be replaced", "active: false"),
        ("{name: age, active: no}, {name: age}", "listed twice", "merge"),
        ("{name: b, uses: patern}", "not built in", '"pattern"'),
        ("{name: My Id, uses: phone}", "cannot name a plugin", "use "),
        ("{name: b, uses: pattern}", "needs values or names", "add params"),
        ("{name: b, uses: pattern, params: {values: '('}}", "regular expression", "correct"),
        ("{name: age, params: {minshare: 1}}", "has no parameter", '"min_share"'),
        ("{name: age, params: {min_share: 2}}", "a number from 0 to 1", "correct"),
        ("{name: age, params: {min_distinct: 1.5}}", "a whole number", "correct"),
    ],
)
def test_a_bad_plugin_has_a_line_and_a_fix(tmp_path, entries, what, fix):
    problem = problem_of(write_rules(tmp_path, baseline=f"{{plugins: [{entries}]}}"))
    assert problem.position.line == 2 and what in problem.what and fix in problem.fix


@pytest.mark.parametrize(
    ("one", "other", "setting"),
    [
        (
            "schemas: [a, b], override: {sample: {rows: 5}}",
            "schemas: [B, c], override: {sample: {percent: 5}}",
            "sample",
        ),
        (
            "datasets: 'ab*', override: {read_views: true}",
            "datasets: '*yz', override: {read_views: false}",
            "read_views",
        ),
        ("schemas: a", "schemas: a, filter: exclude_this", "filter"),
        (
            "override: {plugins: [{name: age, active: on}]}",
            "override: {plugins: [{name: age, active: off}]}",
            "plugins.age.active",
        ),
    ],
)
def test_equally_specific_rules_that_disagree_name_both_lines(tmp_path, one, other, setting):
    between = "{platform: shop, schemas: a}"
    path = write_rules(
        tmp_path, f"{{platform: crm, {one}}}", between, f"{{platform: crm, {other}}}"
    )
    what = problem_of(path).what
    assert "rule 1 (line 4) and rule 3 (line 6)" in what and f"disagree on {setting}:" in what
    assert not load_file(write_pipeline(tmp_path / "crm.yaml")).pipelines
