"""The reference's runs on the disk."""

KEYS = "dataset=mnist", "train_samples=6000", "hidden=128", "batch=64", "epochs=2"


def judged(harness, *keys):
    return [cell["check_after"] for cell in harness.run("cpu-simd", *KEYS, *keys)]


def test_a_run_is_made_once_and_a_damaged_one_again(optimized, folder):
    optimized.env["XDG_CACHE_HOME"] = str(folder / "cache")
    first = judged(optimized, "seed=1,2")
    files = sorted((folder / "cache/mlpbench/references").iterdir())
    assert len(files) == 4  # for each seed, the exact run and one that is rounded

    def inodes():
        return [path.stat().st_ino for path in files]

    before = inodes()
    assert judged(optimized, "seed=1,2") == first and inodes() == before

    sound = [path.read_bytes() for path in files]
    files[0].write_bytes(b"")
    files[1].write_bytes(sound[1][:-8])
    files[2].write_bytes(sound[2][:-1] + b"\x7f")
    assert judged(optimized, "seed=1,2") == first
    assert [path.read_bytes() for path in files] == sound


def test_a_cache_that_cannot_be_written_is_done_without(optimized, folder):
    (folder / "file").write_text("")
    optimized.env["XDG_CACHE_HOME"] = str(folder / "file")
    assert judged(optimized)[0]["fault"] is None
