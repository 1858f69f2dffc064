import pytest
from driver import dataset_files, write_files

SWEEP = """[defaults]
dataset = tiny
hidden = 8

[first]
variant = sequential
precision = all   # its own
batch = 4, 8

[second]
variant = v1
batch = 8, 16
"""
CELLS = [
    f"sequential {precision} batch={batch} hidden=8 dataset=tiny"
    for precision, batch in [("fp64", 4), ("fp64", 8), ("fp32", 4), ("fp32", 8), ("fp64", 16)]
]


@pytest.mark.parametrize(
    "saved",
    [
        SWEEP,
        "\ufeff" + SWEEP.replace("\n", "\r\n"),
        SWEEP.replace("\n", "\r"),
        SWEEP.encode("utf-16"),
        SWEEP.upper().replace("TINY", "tiny"),
        SWEEP.replace("\n", "\n\n  \t"),
        SWEEP.replace(", ", "; ").replace(" = ", ": "),
        SWEEP.replace("tiny", "\u201ctiny\u201d"),
        "# caf\xe9\n".encode("latin-1") + SWEEP.encode(),
        SWEEP[SWEEP.index("[first]") :] + SWEEP[: SWEEP.index("[first]")],
    ],
)
def test_a_file_as_people_save_it(mlpbench, saved):
    assert mlpbench.cells_of(saved) == CELLS


def test_keys_on_the_command_line_override_every_section(mlpbench):
    assert mlpbench.cells_of(SWEEP, "batch=3", "precision=fp32") == [
        "sequential fp32 batch=3 hidden=8 dataset=tiny"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]\nvariant = v1\n\nbach = 4", "s.conf:4: unknown key 'bach'; did you mean 'batch'?"),
        ("[a]\nvarient = v1", "s.conf:2: unknown key 'varient'; did you mean 'variant'?"),
        ("[a]\nvariant = v1\nrate = 1", "did you mean 'learning_rate'?"),
        (
            "[a]\nvariant = planted\nfalt = nan",
            "s.conf:3: unknown key 'falt'; did you mean 'fault'?",
        ),
        ("[a]\nvariant = v1\nfault = nan", "s.conf:3: unknown key 'fault'"),
        ("[defaults]\nepoch = 1\n[a]\nvariant = v1", "s.conf:2: unknown key 'epoch'"),
        ("[a]\n\nvariant = cublass", "s.conf:3: unknown variant 'cublass'; did you mean 'cublas'?"),
        (
            "[a]\nvariant = planted\nfault = stail",
            "s.conf:3: unknown fault 'stail'; did you mean 'stale'?",
        ),
        ("[a]\nvariant = v1\nbatch = 0", "s.conf:3: batch must be from 1 to"),
        ("[a]\nvariant = v1\nbatch = 4,\n  8", "s.conf:4: expected 'key = value'"),
        ("[a]\nvariant = v1\nVariant = v1", "s.conf:3: variant is already set (s.conf:2)"),
        ("[a]\nvariant = v1\n[empty]", "s.conf:3: the section names no variant"),
        ("variant = v1", "s.conf:1: 'variant' comes before any section"),
        ("[a\nvariant = v1", "s.conf:1: the section's name has no closing ']'"),
        ("[a] batch = 4\nvariant = v1", "s.conf:1: 'batch = 4' follows the section's name"),
        ("[defaults]\nvariant = v1", "there is nothing to run"),
        ("", "there is nothing to run"),
        ("[a]\0", "NUL bytes"),
        ("[a]\nvariant = v1\ndataset = gone", "s.conf:3: ./gone: no such folder"),
        ("[a]\nvariant = v1\ndataset = tiny\ntrain_samples = 41", "s.conf:4: train_samples is 41"),
        ("[a]\nvariant = v1\nseed = 1..9999\nbatch = 1..9999", "99980001 cells, and the limit is"),
        ("[a]\nvariant = v1\nbatch = 60000\nhidden = 65536", "more than the limit of"),
        pytest.param("[a]\nseed = " + "1," * 40000, "s.conf:2: the line is longer than", id="line"),
        pytest.param("#\n" * (3 << 20), "larger than the limit of 4 MiB", id="file"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(mlpbench, folder, text, message):
    (folder / "s.conf").write_text(text)
    assert message in mlpbench.refuses("sweep", "s.conf")
    assert not (folder / "results").exists()


def test_a_long_line_is_read_whole(mlpbench):
    seeds = ", ".join(map(str, range(2, 3002)))
    cells = mlpbench.cells_of(f"[{'x' * 300}]\nvariant = v1\ndataset = tiny\nseed = {seeds}\n")
    assert len(cells) == 3000 and "seed=3001" in cells[-1]


def test_paths_start_from_the_sweep_file(mlpbench, folder):
    write_files(folder / "else where/my data", dataset_files())
    (folder / "else where/p.so").symlink_to(mlpbench.prefix / "tests/plugins/planted.so")
    (folder / "else where/s.conf").write_text("[a]\nvariant = ./p.so\ndataset = my data\n")
    listed = mlpbench("sweep", "else where/s.conf", "--dry-run").stdout
    assert listed == "planted fp32 batch=64 dataset=my data\n"


def test_an_option_applies_to_the_variants_that_have_it(mlpbench):
    sweep = (
        "[defaults]\ndataset = tiny\nfault = nan\n[a]\nvariant = v1\n[b]\nvariant = v1, planted\n"
    )
    assert mlpbench.cells_of(sweep + "planted.fault = none, stale\nfault = nan") == [
        "sequential fp64 batch=64 dataset=tiny",
        "planted fp32 batch=64 dataset=tiny",
        "planted fp32 batch=64 dataset=tiny fault=stale",
    ]
