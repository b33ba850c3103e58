"""Note which tables get likely keys and enumerations, and match the names of their columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from airflow_provider_nilus.catalog.inference.plans import Plan, named_tables, replace_plans
from airflow_provider_nilus.catalog.lookup import KnownTable, sighted_tables
from airflow_provider_nilus.model.discovery import TableSettings
from airflow_provider_nilus.model.inference import Enumerations, ForeignKeys
from airflow_provider_nilus.model.key_names import Candidate, KeyIndex, Naming
from airflow_provider_nilus.stages.context import StageContext


def prepare_inference(context: StageContext) -> None:
    """For all of the pipeline's tables, however narrow the run: a new one may be anyone's target."""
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
            made[id(settings)] = settings, _plan(settings)
        plans[table.id] = made[id(settings)][1]
    candidates = _candidates(context, tables, plans)
    replace_plans(context.catalog, context.service_id, context.pipeline_id, plans, candidates)


def _plan(settings: TableSettings) -> Plan:
    active = settings.active_plugins
    return Plan(
        tuple(ForeignKeys(p.name, **p.params) for p in active if p.uses == "foreign_keys"),
        tuple(Enumerations(p.name, **p.params) for p in active if p.uses == "enumerations"),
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
