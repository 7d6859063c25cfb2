import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(autouse=True)
def _failures_go_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
