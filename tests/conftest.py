import glob
import os
import shutil

import numpy as np
import pytest
from hypothesis import Phase, settings

from tests.databases import database, postgresql  # noqa: F401 - they are fixtures
from tests.servers import serve

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None, phases=[Phase.explicit, Phase.generate]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _arithmetic_as_in_an_operation(request):
    """The library's own tests go without it, to show that no NumPy warning reaches a caller."""
    with np.errstate(all="warn" if "library" in request.path.parts else "ignore"):
        yield


@pytest.fixture(scope="session")
def server():
    with serve() as started:
        yield started


@pytest.fixture(scope="session")
def program():
    """Finds a program, or skips the test. With REQUIRE_PROGRAMS set, a missing one fails it."""

    folders = [os.environ["PATH"], "/usr/sbin", *glob.glob("/usr/lib/postgresql/*/bin")]

    def find(name):
        if not (path := shutil.which(name, path=os.pathsep.join(folders))):
            (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")
        return path

    return find
