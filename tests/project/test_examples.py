"""The catalog of examples, and the commands that list and run them."""

import errno
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import nnd
from nnd.__main__ import main
from nnd.examples import load, names
from nnd.examples._demonstrations import print_worked_example

from ..cases import CASES, ROOT, build_python_path, call_without_warning, read_trace

NON_CONVERGING_EXAMPLES = "XOR", "E4.12i", "E4.8"


@pytest.mark.parametrize("name", names())
def test_example_reproduces_published_values(name):
    example = load(name.swapcase())
    ans = call_without_warning(example.solve)
    for published in example.published_steps or []:
        step = ans.steps[published["k"] - 1]
        for key, value in published.items():
            assert np.ravel(getattr(step, key)) == pytest.approx(np.ravel(value), abs=1e-12)
    if example.new_outputs:
        assert ans.predict(example.new_inputs).tolist() == example.new_outputs
    if example.p:
        assert (ans.predict(example.p).tolist() == example.t) == (
            name not in NON_CONVERGING_EXAMPLES
        )
    assert example.sources


def test_catalog_lists_all_examples():
    assert len(names()) == 21
    ans = load("test-problem").solve()
    assert ans.W[0] == pytest.approx([3, 0.2])
    assert ans.b == 0
    assert load("E4.12iii").solve().iterations == 161


def test_e4_8_presents_each_input_once():
    ans = call_without_warning(load("E4.8").solve)
    assert (ans.W.tolist(), ans.b.tolist(), ans.iterations) == ([[0, 1]], [[0.5]], 3)
    assert load("E4.8").solve(max_passes=None).b == load("E4.8").solve(max_iter=99).b == -0.5


def test_apple_banana_result_equals_r_result():
    ans = load("apple-banana").solve()
    assert (ans.W.tolist(), ans.b.tolist(), ans.iterations) == ([[-1.5, -1, -0.5]], [[0.5]], 2)


@pytest.mark.parametrize("name", ["XOR", "E4.8", "E4.12i", "E4.12iii"])
def test_example_command_prints_no_hints_for_python_only_options(name, capsys):
    main(["example", name])
    stdout = capsys.readouterr().out
    assert not re.search(r"max_|nnd\.|\.\.\.", stdout)
    assert f"at step {call_without_warning(load(name).solve).iterations}" in stdout


@pytest.mark.parametrize("name", ["E3.4", "E4.2"])
def test_example_plot_shows_new_inputs(name):
    main(["example", name, "--plot", "out.png"])
    [new_input_markers] = (line for line in pyplot.gca().lines if line.get_label() == "new input")
    assert new_input_markers.get_xydata().tolist() == load(name).new_inputs


def test_batch_demonstration_plot_has_axis_labels():
    main(["example", "batch-iris", "--plot", "out.png"])
    assert pyplot.gca().get_xlabel() == "sepal length, standardised"


def test_example_with_designed_in_title_has_design_field():
    assert all(load(name).design for name in names() if "designed" in load(name).title)


def test_load_error_suggests_only_loadable_names():
    with pytest.raises(ValueError, match=r"another rule.*example Batch-iris"):
        load("Batch-iris")
    with pytest.raises(ValueError, match=r"closest match is 'P4.5'; `nnd.examples.names"):
        load("p45")


def test_example_command_labels_inputs_net_inputs_and_outputs(capsys):
    main(["example", "E3.4"])
    assert "p = [1, -1]  n = [-2, -2]  a = [-1, -1]" in capsys.readouterr().out
    main(["example", "ch3-apple-orange"])
    assert "p = [1, 1, -1]   n = 1   a = 1" in capsys.readouterr().out
    print_worked_example(replace(load("E3.4"), p=[[3, 0]], t=[[1, -1]]), verbose=False)
    assert "p = [3, 0]  n = [1, -3]  a = [1, -1]" in capsys.readouterr().out
    main(["example", "E4.4"])
    assert "p = [-2, 0]   n = 3   a = 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("test-problem", "Transfer function hardlim, without a bias."),
        ("P4.5", "W = [-2, 0; 0, -2], b = [-1, 0]"),
        ("batch-iris", "true -1            50             0"),
    ],
)
def test_example_command_prints_expected_line(name, line, capsys):
    main(["example", name])
    assert line in capsys.readouterr().out.splitlines()


def test_solve_forwards_options_and_attributes_warning_to_caller():
    with pytest.warns(nnd.ConvergenceWarning) as caught:
        assert load("P4.5").solve(max_iter=2).iterations == 2
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match=r"has fixed weights.*got max_iter"):
        load("E3.4").solve(max_iter=2)


def test_iris_data_equals_r_dataset():
    measurements, species, _ = nnd.examples.iris()
    assert measurements.tolist() == CASES["iris-three-species"]["p"]
    assert np.unique(species, return_counts=True)[1].tolist() == [50, 50, 50]


@pytest.mark.parametrize("name", [*names(), "threshold-or", "batch-iris"])
def test_example_is_listed_runs_and_saves_plot(name, capsys):
    assert main(["list"]) == 0
    assert any(line.split()[0] == name for line in capsys.readouterr().out.splitlines())
    assert main(["example", name.lower(), "--verbose", "--plot", "out.svg"]) == 0
    stdout, stderr = capsys.readouterr()
    assert (stdout.split(":")[0], stderr) == (name, "")
    assert "</svg>" in Path("out.svg").read_text(encoding="utf-8")


def test_example_subprocess_prints_trace_and_table_and_saves_animation(tmp_path):
    command = [
        sys.executable,
        "-m",
        "nnd",
        "example",
        "P4.5",
        "--verbose",
        "--animate",
        tmp_path / "a.gif",
    ]
    process = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert read_trace("P4.5") in process.stdout
    assert str(load("P4.5").solve().table()) in process.stdout
    assert "Converged at step 9" in process.stdout
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("example", "required: NAME"),
        ("example p45", "The closest match is 'P4.5'"),
        ("example P4.5 --nope", "unrecognized"),
        ("example P4.5 --plot x.docx", "ends in .png"),
        ("example P4.5 --plot missing/x.png", "no directory missing"),
        ("example P4.5 --plot directory.png", "directory.png: "),
        ("example P4.5 --animate x.mp4", "ends in .gif"),
        ("example E3.4 --animate x.gif", "no steps"),
    ],
)
def test_usage_error_prints_one_line_and_exits_with_status_2(command, message, capsys):
    Path("directory.png").mkdir()
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(("option", "file"), [("--plot", "a.png"), ("--animate", "a.gif")])
def test_saving_plot_does_not_load_gui_backend(option, file):
    Path("broken.py").write_text("raise RuntimeError('no display')")
    environment = os.environ | {"MPLBACKEND": "module://broken", "PYTHONPATH": build_python_path()}
    command = [sys.executable, "-m", "nnd", "example", "P4.4", option, file]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert Path(file).stat().st_size > 10_000


OUTPUT_OPTIONS = [("--plot", "a.png"), ("--animate", "a.gif")]


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize(("option", "file"), OUTPUT_OPTIONS)
def test_failed_save_leaves_the_directory_unchanged(option, file, exists, monkeypatch, capsys):
    def write_partial_file_and_raise(self, path, **options):
        """Write incomplete data to `path`, then raise ENOSPC. `options` are ignored."""
        Path(path).write_bytes(b"partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", write_partial_file_and_raise)
    if option == "--animate":
        monkeypatch.setattr("matplotlib.animation.PillowWriter.grab_frame", lambda self, **_: None)
        monkeypatch.setattr(
            "matplotlib.animation.PillowWriter.finish",
            lambda self: write_partial_file_and_raise(self, self.outfile),
        )
    if exists:
        Path(file).write_bytes(b"previous")
    with pytest.raises(SystemExit, match="2"):
        main(["example", "P4.4", option, file])
    assert capsys.readouterr().err == f"nnd: {file}: No space left on device.\n"
    contents = {path.name: path.read_bytes() for path in Path().iterdir()}
    assert contents == ({file: b"previous"} if exists else {})


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
def test_save_follows_symlink_and_keeps_permissions():
    target, link = Path("target"), Path("link.png")
    target.touch()
    default_mode = target.stat().st_mode
    target.chmod(0o640)
    link.symlink_to(target)
    for file in "link.png", "new.png":
        assert main(["example", "P4.4", "--plot", file]) == 0
    assert link.is_symlink()
    assert target.read_bytes().startswith(b"\x89PNG")
    assert target.stat().st_mode & 0o777 == 0o640
    assert Path("new.png").stat().st_mode == default_mode


def test_temporary_file_is_created_beside_its_target(monkeypatch):
    saved_paths = []

    def write_empty_file(self, path, **options):
        """Record `path`, and create an empty file there. `options` are ignored."""
        saved_paths.append(path)
        path.touch()

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", write_empty_file)
    assert main(["example", "P4.4", "--plot", "a.png"]) == 0
    assert [(path.parent, path.suffix) for path in saved_paths] == [(Path.cwd().resolve(), ".png")]
    assert os.listdir() == ["a.png"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="requires os.mkfifo")
def test_pipe_is_refused_and_not_replaced(capsys):
    os.mkfifo("a.png")
    with pytest.raises(SystemExit, match="2"):
        main(["example", "P4.4", "--plot", "a.png"])
    assert "must be a regular file" in capsys.readouterr().err
    assert Path("a.png").is_fifo()
