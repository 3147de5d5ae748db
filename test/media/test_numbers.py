import pytest

from condensation_ros.media.numbers import read_rows

COLUMNS = ("x", "y", "w", "h")


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", '"#VALUE!"', "#NAME?", "#WERT!", "#NV", "#¡REF!", "#####"])
def test_a_spreadsheets_failed_cell_is_refused_by_line(tmp_path, cell):
    (tmp_path / "boxes.txt").write_text(f"1,2,3,4\n{cell},2,3,4\n", "utf-8")
    with pytest.raises(ValueError, match="line 2 must be"):
        read_rows(tmp_path / "boxes.txt", COLUMNS)


def test_comments_are_passed_over(tmp_path):
    (tmp_path / "boxes.txt").write_text("#######\n# NOTE! from run 2\n#x,y,w,h\n1,2,3,4 # first\n#5,6,7,8\n")
    assert read_rows(tmp_path / "boxes.txt", COLUMNS).tolist() == [[1, 2, 3, 4]]
