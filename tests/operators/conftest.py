"""Every scenario runs for each operator on each cluster. The pairings last for the whole run."""

from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from clusters import CLUSTERS
from pairing import OPERATORS, Pairing, paired
from shop import Shop


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--operator", action="append", choices=OPERATORS, help="repeatable; the default is kopf and josdk")
    parser.addoption("--cluster", action="append", choices=CLUSTERS, help="repeatable; the default is both")


def _chosen(config: pytest.Config) -> dict[str, tuple[str, str]]:
    operators = config.getoption("operator") or ["kopf", "josdk"]
    clusters = config.getoption("cluster") or CLUSTERS
    return {f"{operator}-{cluster}": (operator, cluster) for operator in operators for cluster in clusters}


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "pairing" in metafunc.fixturenames:
        metafunc.parametrize("pairing", _chosen(metafunc.config), indirect=True)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{name}: {value}")


@pytest.fixture(scope="session")
def pairings(pytestconfig: pytest.Config) -> Iterator[dict[str, Pairing]]:
    with ExitStack() as stack:
        yield {name: stack.enter_context(paired(*parts)) for name, parts in _chosen(pytestconfig).items()}


@pytest.fixture
def pairing(pairings: dict[str, Pairing], request: pytest.FixtureRequest) -> Iterator[Pairing]:
    """Prints the ends of its logs, which pytest shows if the test has failed."""
    pairing = pairings[request.param]
    yield pairing
    for program in pairing.operator, pairing.sidecar:
        print(f"--- {program.log.name}", *program.log.read_text(errors="replace").splitlines()[-40:], sep="\n")


@pytest.fixture
def shop(pairing: Pairing) -> Shop:
    """A Site that is ready."""
    shop = Shop(pairing.cluster)
    shop.create()
    shop.become_ready()
    return shop
