import pytest

from tests.chaos.running import Plan, run

pytestmark = [
    pytest.mark.processes,
    pytest.mark.once,
    pytest.mark.timeout(400),
    pytest.mark.usefixtures("postgres"),
]


def test_a_short_chaos_run_breaks_no_promise(tmp_path):
    report = run(Plan(turns=60, kills=15, freezes=1, restarts=1), tmp_path)
    assert report.failures == {}
    assert report.faults.total() == 17
    assert report.effects > 60


@pytest.mark.parametrize(
    ("sabotage", "faults", "promise"),
    [
        ("intent", {"kills": 9, "freezes": 0}, "repeated effects"),
        ("fence", {"kills": 0, "freezes": 3}, "writes by a worker without the lease"),
    ],
)
@pytest.mark.slow
def test_the_run_fails_when_a_safeguard_is_broken(tmp_path, sabotage, faults, promise):
    report = run(Plan(turns=16, restarts=0, sabotage=sabotage, **faults), tmp_path)
    assert promise in report.failures
