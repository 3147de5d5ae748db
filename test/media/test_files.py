import os

import pytest

from condensation_ros.media.files import check_outputs, write_atomically


def test_an_existing_output_needs_overwrite(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(ValueError, match="--overwrite"):
        check_outputs([tmp_path / "out"], [], overwrite=False)
    check_outputs([tmp_path / "out", None], [None], overwrite=True)


def test_an_input_is_never_an_output_under_any_name(tmp_path):
    (tmp_path / "in").touch()
    (tmp_path / "soft").symlink_to(tmp_path / "in")
    os.link(tmp_path / "in", tmp_path / "hard")
    for name in ("in", "soft", "hard", "."):
        with pytest.raises(ValueError, match="is an input"):
            check_outputs([tmp_path / name], [tmp_path / "in"], overwrite=True)


def test_outputs_need_their_own_paths_in_folders_that_exist(tmp_path):
    with pytest.raises(ValueError, match="two outputs"):
        check_outputs([tmp_path / "out", tmp_path / "out"], [], overwrite=True)
    with pytest.raises(ValueError, match="no folder"):
        check_outputs([tmp_path / "missing" / "out"], [], overwrite=True)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    write_atomically(tmp_path / "out", b"old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "out", "not bytes")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_link_that_leads_back_to_itself_is_refused_and_left_alone(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    with pytest.raises(ValueError, match="leads back to itself"):
        check_outputs([loop], [], overwrite=True)
    with pytest.raises(ValueError, match="leads back to itself"):
        write_atomically(loop, b"new")
    assert loop.is_symlink()
