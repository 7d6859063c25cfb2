import importlib.util
import inspect
from pathlib import Path

import pytest

collect_ignore = ["first"]  # The tutorial's kernel, whose test fails.


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """Gives a copy of a module in which one piece of text is replaced."""
    monkeypatch.chdir(tmp_path)

    def planted(module, right, wrong):
        source = inspect.getsource(module)
        assert source.count(right) == 1
        path = tmp_path / Path(module.__file__).name
        path.write_text(source.replace(right, wrong))
        spec = importlib.util.spec_from_file_location(f"faulty_{module.__name__}", path)
        copy = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(copy)
        return copy

    return planted
