"""Note which tables get likely keys and enumerations, and match the names of their columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from airflow_provider_nilus.catalog.inference.plans import Plan, named_tables, replace_plans
from airflow_provider_nilus.catalog.lookup import KnownTable, sighted_tables
from airflow_provider_nilus.model.discovery import TableSettings
from airflow_provider_nilus.model.inference import Enumerations, ForeignKeys
from airflow_provider_nilus.model.key_names import Candidate, KeyIndex, Naming
from airflow_provider_nilus.model.plugin_kinds import Role
from airflow_provider_nilus.model.report import Report
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.plugins import build, report_failures


def prepare_inference(context: StageContext) -> None:
    """For all the pipeline's tables, however narrow the run: any may point at a new one."""
    discovery = context.job.discovery
    with context.catalog.read() as connection:
        sighted = sighted_tables(connection, context.service_id, context.pipeline_id)
    tables = [table for table in sighted if discovery.keeps(table.name)]
    # Equal settings are one object, and its identity is far cheaper than its hash.
    made: dict[int, tuple[TableSettings, Plan]] = {}
    plans = {}
    for table in tables:
        settings = discovery.settings_for(table.name)
        if id(settings) not in made:
            made[id(settings)] = settings, _plan(settings, context.report)
        plans[table.id] = made[id(settings)][1]
    candidates = _candidates(context, tables, plans)
    replace_plans(
        context.catalog,
        context.service_id,
        context.pipeline_id,
        plans,
        candidates,
        afresh=context.job.full_refresh,
    )


def _plan(settings: TableSettings, report: Report) -> Plan:
    built = build(settings.plugins, Role.CATALOG)
    report_failures(report, built.failures)
    return Plan(
        tuple(unit for _, unit in built.units if isinstance(unit, ForeignKeys)),
        tuple(unit for _, unit in built.units if isinstance(unit, Enumerations)),
    )


def _candidates(
    context: StageContext, tables: Sequence[KnownTable], plans: Mapping[int, Plan]
) -> Iterator[tuple[str, Candidate]]:
    asked: dict[Naming, list[tuple[int, str]]] = defaultdict(list)
    for table_id, plan in plans.items():
        for plugin in plan.keys:
            asked[plugin.naming].append((table_id, plugin.name))
    for naming, askers in asked.items():
        index = KeyIndex(named_tables(context.catalog, tables), naming)
        for table_id, name in askers:
            yield from ((name, candidate) for candidate in index.candidates(table_id))
