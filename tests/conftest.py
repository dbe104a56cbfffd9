import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_CORPUS = os.environ.get("PROFCOMPARE_CORPUS")
_CORPUS = _CORPUS and Path(_CORPUS).resolve()


def pytest_addoption(parser):
    parser.addoption("--update-goldens", action="store_true", help="rewrite the golden files")


@pytest.fixture
def update_goldens(request):
    return request.config.getoption("--update-goldens")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("PROFCOMPARE_TRACEBACK", "1")


@pytest.fixture(scope="session")
def corpus():
    if not _CORPUS:
        pytest.skip("PROFCOMPARE_CORPUS is not set")
    return _CORPUS


@pytest.fixture
def copy(corpus):
    """An editable copy of a folder of the corpus."""

    def make(source, name="copy"):
        target = shutil.copytree(corpus / source, name, copy_function=shutil.copyfile)
        os.chmod(target, 0o755)
        return Path(target)

    return make
