import pytest
from reference_cases import CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_reference_case(case):
    figures = list(case())
    assert figures
    assert [figure for figure in figures if not figure.error <= figure.tolerance] == []
