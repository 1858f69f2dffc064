import signal

import pytest
from driver import BUILD, SANITIZED, Harness, dataset_files, write_files
from network import Namespace, mpi_harness
from turns import turn_in

pytest.register_assert_rewrite("known_answers", "made_up_results", "on_gpu")


def pytest_configure():
    """Tests send these signals, which `nohup` and a script's `&` have every child ignore."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def pytest_collection_modifyitems(items):
    """Whole trainings go first, since at the end they would leave the other cores idle."""
    items.sort(key=lambda item: "known_answers" not in item.name)


@pytest.fixture(autouse=True)
def turn(request, tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    with turn_in(own.parent if hasattr(request.config, "workerinput") else own):
        yield


@pytest.fixture
def folder(tmp_path):
    """An empty working folder, but for a small dataset called tiny."""
    write_files(tmp_path / "tiny", dataset_files())
    return tmp_path


@pytest.fixture
def mlpbench(folder):
    return Harness(SANITIZED, folder)


@pytest.fixture
def with_mock_gpu(mlpbench):
    mlpbench.env["LD_LIBRARY_PATH"] = str(mlpbench.prefix / "tests/mocks")
    mlpbench.env.pop("CUDA_VISIBLE_DEVICES", None)
    return mlpbench


@pytest.fixture
def optimized(folder):
    """The build without sanitizers, for full-size training and for the GPU."""
    return Harness(BUILD, folder)


@pytest.fixture
def namespace():
    """mpirun listens on every address that it finds."""
    with Namespace() as made:
        yield made


@pytest.fixture
def with_mpi(namespace, folder):
    return mpi_harness(namespace, SANITIZED, folder)


@pytest.fixture
def optimized_with_mpi(namespace, folder):
    return mpi_harness(namespace, BUILD, folder)
