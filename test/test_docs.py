import re
from pathlib import Path

from condensation_ros.ros.launching import ARGUMENTS
from condensation_ros.ros.reference import parameter_table

ROOT = Path(__file__).parents[1]


def test_the_reference_has_every_parameter_and_launch_argument():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert text.endswith(parameter_table() + "\n"), "paste in `python -m condensation_ros.ros.reference`"
    assert all(f"| `{name}` |" in text for name in ARGUMENTS)


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for link in links if not link.exists()] == []
