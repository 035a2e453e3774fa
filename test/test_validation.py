"""Checks every reference case. Run this file to print the table of docs/validation.md."""

import importlib

import pytest
from figures import CASES

for module in ("reference_cases", "body_cases", "winch_cases", "circuit_cases"):
    importlib.import_module(module)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_reference_case(case):
    figures = list(case())
    assert figures
    assert [figure for figure in figures if not figure.error <= figure.tolerance] == []


if __name__ == "__main__":
    print("| Case | Figure | Expected | hitl_sim | Error | Allowed |\n|---|---|---|---|---|---|")
    for function in CASES:
        for index, figure in enumerate(function()):
            error, allowed = (
                f"{value:.2g} {figure.unit}" if figure.unit else f"{100 * value:.3g} %"
                for value in (round(figure.error, 6), figure.tolerance)
            )
            title = "" if index else f"`{function.__name__}`"
            print(f"| {title} | {figure.name} | {figure.expected:.8g} | {figure.ours:.7g} | {error} | {allowed} |")
