"""A remembered answer is never stale, and never another viewer's."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.remembering import remembered
from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.services.browsing import Browsing
from tests.support.pages import ADMINISTRATOR, reader_of


@remembered(8)
def owners(view):
    query = sa.select(entities.c.id, entities.c.owner).where(view.sees(entities.c.id))
    rows = dict(view.connection.execute(query).all())
    return rows, view.auditable(rows)


@pytest.fixture
def browsing(demo_url):
    with closing(Browsing(demo_url)) as opened:
        yield opened


def ask(browsing, viewer=ADMINISTRATOR):
    with browsing.view(viewer) as view:
        return owners(view)


def give_to(catalog, owner):
    with catalog.write() as connection:
        connection.execute(entities.update().values(owner=owner))


def test_an_unchanged_catalog_is_not_asked_again(browsing):
    # On PostgreSQL, a commit in any other database of the server ends the state too.
    assert any(ask(browsing) is ask(browsing) for _ in range(20))


def test_each_write_shows_at_once_whoever_made_it(browsing, demo_url):
    with open_catalog(demo_url) as other:
        for owner, catalog in zip("abcd", [other, browsing.catalog] * 2, strict=True):
            ask(browsing)
            give_to(catalog, owner)
            assert set(ask(browsing)[0].values()) == {owner}


def test_a_reader_from_before_a_write_leaves_no_stale_answer(browsing):
    give_to(browsing.catalog, "old")
    with browsing.view(ADMINISTRATOR) as early:
        give_to(browsing.catalog, "new")
        assert set(ask(browsing)[0].values()) == {"new"}
        assert set(owners(early)[0].values()) == {"old"}
        assert set(ask(browsing)[0].values()) == {"new"}
    assert set(ask(browsing)[0].values()) == {"new"}


def test_viewers_with_other_rights_get_their_own_answers(browsing):
    everything, _ = ask(browsing)
    seen, audited = ask(browsing, reader_of("shop", audits=True))
    assert set() < audited == seen.keys() < everything.keys()
    assert ask(browsing, reader_of("shop")) == (seen, set())
    assert ask(browsing, reader_of("shop", audits=True)) == (seen, audited)
    assert ask(browsing, reader_of()) == ({}, set())
