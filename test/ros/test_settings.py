from pathlib import Path

import pytest
import yaml

from condensation_ros.core.parameters import flatten
from condensation_ros.ros.settings import Settings, load_settings

CONFIG = Path(__file__).parents[2] / "config"
HEAD = "/**:\n  ros__parameters:\n"
CLEAN = HEAD + "    coast: 2.0\n    motion:\n      jolts: false\n    target:\n      point: [10.0, 20.5]\n"


@pytest.fixture
def load(tmp_path):
    def loaded(content, node=None):
        (tmp_path / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(tmp_path / "mine.yaml", node)

    return loaded


def test_the_shipped_file_holds_the_defaults_for_any_node():
    assert load_settings(CONFIG / "tracker.yaml", "/robot/renamed") == Settings()
    assert load_settings(CONFIG / "classic.yaml").measure.cues == ("edges",)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\n# Küche\n" + CLEAN.rstrip(),
        CLEAN.replace("2.0", "2").replace("10.0", "10").replace("false", "False"),
        CLEAN.replace("2.0", "2e0").replace("false", "off"),
        CLEAN.replace("motion:\n      jolts", "motion.jolts"),
        CLEAN.replace("/**", "condensation_tracker"),
        CLEAN
        + "    max_particles: 2000\n    use_sim_time: true\namcl:\n  ros__parameters:\n    seed: x\n    alpha1: 0.2\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(load, content):
    assert load(content) == load(CLEAN) != Settings()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (HEAD + "    partciles: 5", "line 3: .*nearest is particles"),
        (HEAD + "    motion:\n      velocity: 5", "unknown parameter motion.velocity"),
        (HEAD + "    coast: .nan", "coast must be a finite number from 0 to 60"),
        (HEAD + "    coast: 1,5", "coast must be"),
        (HEAD + "    particles: 1_000", "particles must be"),
        (HEAD + "    particles: 1", "from 2 to 30000"),
        (HEAD + "\tcoast: 1", "not valid YAML"),
        (HEAD + "    coast:1", "space after the colon"),
        ("coast: 1", "ros__parameters"),
        ("", "mine.yaml has no section"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(load, content, reason):
    with pytest.raises(ValueError, match=reason):
        load(content)


def test_a_parameter_dump_loads(load):
    dump = {"qos_overrides": {"/parameter_events": {"publisher": {"depth": 1000}}}, "use_sim_time": False}
    for name, value in flatten(load(CLEAN)).items():
        group, _, key = name.rpartition(".")
        (dump.setdefault(group, {}) if group else dump)[key] = list(value) if isinstance(value, tuple) else value
    assert load(yaml.dump({"/robot/condensation_tracker": {"ros__parameters": dump}})) == load(CLEAN)


NODE = "condensation_tracker:\n  ros__parameters:\n"
RCL_READS = [
    (HEAD + "    seed: 1\n" + NODE + "    seed: 2\n" + HEAD + "    seed: 3\n", "seed", 2),
    (NODE + "    seed: 1\n" + HEAD + "    seed: 2\n" + NODE + "    seed: 3\n", "seed", 2),
    (NODE + "    seed: 1\n" + HEAD + "    seed: 2\n/" + NODE + "    seed: 3\n", "seed", 3),
    *[(HEAD + f"    seed: {text}\n", "seed", value) for text, value in (("0x10", 16), ("010", 8), ("+09", 9))],
    *[(HEAD + f"    recover: {text}\n", "recover", text in "yY") for text in "nNyY"],
]


@pytest.mark.parametrize(("content", "name", "value"), RCL_READS)
def test_values_are_those_that_rcl_gives(load, content, name, value):
    assert getattr(load(content), name) == value


@pytest.mark.ros
def test_rcl_does_give_those_values(ros_context, tmp_path):
    import rclpy

    for content, name, value in RCL_READS:
        (tmp_path / "mine.yaml").write_text(content)
        arguments = ["--ros-args", "--params-file", str(tmp_path / "mine.yaml")]
        node = rclpy.create_node(
            "condensation_tracker", cli_args=arguments, automatically_declare_parameters_from_overrides=True
        )
        given = node.get_parameter(name).value
        node.destroy_node()
        assert given == value
