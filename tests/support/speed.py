"""Set-up that is the same for every test, done once in each process. tests/conftest.py loads this plugin."""

import gc
import itertools
import marshal
import os
import ssl
import time
from functools import cache, lru_cache

import certifi
import pytest

from ces_mcp.emulator.ces import sample_conversations, sample_history
from ces_mcp.emulator.search import sample as search_sample
from ces_mcp.emulator.state import State
from ces_mcp.registry import schemas


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported lives to the end, and the garbage collector would go through it again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(autouse=True, scope="session")
def sample_built_once():
    """Each new emulator gets a deep copy of the sample. One with a clock of its own builds the sample itself."""
    build_shop, build_search = sample_history.populate, search_sample.populate
    shop, help_centre = State(0), State(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample_conversations, "populate", lambda store, now: None)
        build_shop(shop, sample=True)
    build_search(help_centre, sample=True)
    counted, help_centre_copy = next(shop._counter), marshal.dumps(help_centre.store._collections)

    @lru_cache(1)
    def shop_copy(second):
        """Only the recent conversations move with the clock."""
        sample_conversations.populate(shop.store, second)
        return marshal.dumps(shop.store._collections)

    def copy_shop(state, *, sample):
        if not sample or state.clock is not time.time:
            return build_shop(state, sample=sample)
        state._counter, state._latest = itertools.count(counted), shop._latest
        return restore(state, shop_copy(int(state.clock())))

    def copy_search(state, *, sample):
        if not sample or state.clock is not time.time:
            return build_search(state, sample=sample)
        return restore(state, help_centre_copy)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample_history, "populate", copy_shop)
        patch.setattr(search_sample, "populate", copy_search)
        yield


def restore(state, copy):
    for collection in marshal.loads(copy).values():
        for resource in collection.values():
            state.store.put(resource)


@pytest.fixture(autouse=True, scope="session")
def certificates_loaded_once():
    """httpx loads the usual bundle for each client, in 35 ms. A test's own certificates are loaded afresh."""
    create, usual = ssl.create_default_context, {"cafile": os.environ.get("SSL_CERT_FILE") or certifi.where()}
    shared = cache(lambda: create(**usual))

    def create_or_share(*args, **kwargs):
        return shared() if not args and kwargs == usual else create(*args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", create_or_share)
        yield


@pytest.fixture(autouse=True, scope="session")
def full_schemas_made_once():
    """They take a second for each server that lists them, and depend on the model alone."""
    make = schemas.full_schema
    copy_of = cache(lambda model: marshal.dumps(make(model)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schemas, "full_schema", lambda model: marshal.loads(copy_of(model)))
        yield
