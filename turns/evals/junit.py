"""Runs as JUnit XML, with a suite for each set."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from turns.evals.scores import results_of
from turns.models.evaluation import EvalResult, EvalRun, Verdict

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_of(runs: Sequence[EvalRun]) -> bytes:
    root = Element("testsuites", name="agentops eval")
    for run in runs:
        began = f"{run.created_at:%Y-%m-%dT%H:%M:%S}"
        suite = SubElement(root, "testsuite", name=str(run.set), timestamp=began)
        suite.set(
            "time", f"{((run.ended_at or run.created_at) - run.created_at).total_seconds():.3f}"
        )
        properties = SubElement(suite, "properties")
        about = {"run": run.pk, "version": run.version.number, "model": run.model}
        for name, value in about.items():
            SubElement(properties, "property", name=name, value=_legal(str(value)))
        for result in results_of(run).select_related("replay").order_by("pk"):
            _add_case(suite, f"{run.set.agent.name}.{run.set.name}", result)
        _count(suite)
    _count(root)
    root.attrib.pop("skipped")  # The common schema has it only on a suite.
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _add_case(suite: Element, classname: str, result: EvalResult) -> None:
    replay, seconds = result.replay, 0.0
    if replay and replay.started_at and replay.ended_at:
        seconds = (replay.ended_at - replay.started_at).total_seconds()
    case = SubElement(
        suite, "testcase", classname=classname, name=result.case.name, time=f"{seconds:.3f}"
    )
    findings = [_legal(each) for each in result.findings] or ["The run ended before this case."]
    if result.is_excused:
        SubElement(case, "skipped", message=f"Known to fail. {findings[0]}")
    elif result.verdict != Verdict.PASSED:
        tag = "failure" if result.verdict == Verdict.FAILED else "error"
        problem = SubElement(case, tag, message=findings[0], type=result.trend or result.verdict)
        problem.text = "\n".join(findings)


def _count(element: Element) -> None:
    for name, tag in COUNTED.items():
        element.set(name, str(len(element.findall(f".//{tag}"))))


def _legal(text: str) -> str:
    """XML 1.0 cannot hold these characters, not even as references."""
    return NOT_IN_XML.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)
