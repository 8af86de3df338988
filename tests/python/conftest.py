import os

import pytest

import waza

# What lets Python load a sanitized library is not for the programs that the tests start.
for name in "LD_PRELOAD", "ASAN_OPTIONS":
    os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["promp", "dmp"])
def method(request):
    return request.param


@pytest.fixture(scope="session")
def ur5_recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ur5")
    waza.collect("ur5-reach", folder, episodes=6)
    return folder


@pytest.fixture(scope="session")
def ur5_motion(ur5_recordings):
    return waza.learn("promp", ur5_recordings).setup(robot="ur5")
