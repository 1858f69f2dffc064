"""What make decides from the tools and cards that it finds. The compilers here only touch files."""

import os
import re
import shutil
import subprocess

import pytest
from driver import BUILD, ROOT, compile_plugin

WRITES_ITS_OUTPUT = """
echo "${0##*/} $*" >>"$MOCK_LOG"
while [ "$1" != -o ]; do shift; done
echo '#!/bin/sh' >"$2" && chmod +x "$2"
"""
GCC = """#!/bin/sh
case $* in
--version) echo "gcc (Mock) $MOCK_GCC"; exit ;;
-print-file-name=*mkoffload) echo "${MOCK_MKOFFLOAD-$0}"; exit ;;
-print-* | *list-cards.c*) exec gcc "$@" ;;
*-foffload-options*) [ "$MOCK_GCC" -gt 11 ] || { echo "gcc: error: unknown '$2'"; exit 1; } ;;
esac"""
NVCC = """#!/bin/sh
case $1 in
--version) echo "Cuda compilation tools, release ${MOCK_CUDA%.*}, V$MOCK_CUDA"; exit ;;
--list-gpu-code) printf 'sm_%s\\n' 75 80 86 90; exit ;;
--dryrun) echo "$MOCK_PLAN" >&2; exit ;;
esac
[ -z "$MOCK_COMPLAINT" ] || { echo "$MOCK_COMPLAINT" >&2; exit 1; }"""
DRIVER = """
static const int cards[] = {CARDS};
int cuInit(void) { return 0; }
int cuDeviceGetCount(int *count) { return *count = sizeof cards / sizeof *cards, 0; }
int cuDeviceGet(int *card, int ordinal) { return *card = ordinal, 0; }
int cuDeviceGetAttribute(int *value, int which, int card) {
    return *value = which == 75 ? cards[card] / 10 : cards[card] % 10, 0;
}
"""
HEADERS = ["cublas_v2.h", "cupti.h", "nvtx3/nvToolsExt.h"]
LIBRARIES = ["libcudart_static.a", "libcublas.so", "libcupti.so", "stubs/libcublas.so"]
ON_CPU = {"sequential", "cpu-simd", "openblas", "libxsmm", "jax", "pytorch", "data-parallel"}
ON_CPU |= {"onnxruntime"}
EVERY = {path.parent.name for path in ROOT.glob("variants/*/about.c")}
FOLDERS = {
    "nvidia": ("cuda/include", "cuda/lib64"),
    "conda": ("env/targets/x86_64-linux/include", "env/targets/x86_64-linux/lib"),
    "distribution": ("usr/include", "usr/lib/x86_64-linux-gnu"),
}


class Machine:
    def __init__(self, folder):
        self.folder, self.build = folder, folder / "build"
        self.env = {"PATH": os.environ["PATH"], "MOCK_LOG": str(folder / "log")}
        self.env |= {"MOCK_GCC": "12", "MOCK_CUDA": "12.4.131", "LD_LIBRARY_PATH": str(folder)}
        mpicc = f"#!/bin/sh\necho -I{folder} -lmpi; exit"
        for name, text in (("CC", GCC), ("NVCC", NVCC), ("MPICC", mpicc)):
            self.env[name] = str(folder / name.lower())
            (folder / name.lower()).write_text(text + WRITES_ITS_OUTPUT)
            (folder / name.lower()).chmod(0o755)
        (folder / "mpi.h").touch()
        self.lay_out("nvidia")
        self.insert_cards()

    def lay_out(self, kind):
        self.headers, self.libraries = (self.folder / name for name in FOLDERS[kind])
        for path in [self.headers / h for h in HEADERS] + [self.libraries / n for n in LIBRARIES]:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        self.env["MOCK_PLAN"] = (
            f'#$ TOP={self.headers}/..\n#$ gcc -E "-I{self.headers}"\n'
            f'#$ LIBRARIES= "-L{self.libraries}/stubs" "-L{self.libraries}"'
        )

    def insert_cards(self, *cards):
        flag = "-DCARDS=" + ",".join(map(str, cards))
        compile_plugin(DRIVER, self.folder / "libcuda.so.1", flag)

    def make(self, *words):
        """What it prints."""
        (self.folder / "log").write_text("")
        command = ["make", f"BUILD={self.build}", *words]
        done = subprocess.run(command, cwd=ROOT, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def plan(self, *words):
        """The commands that it would run."""
        return self.make("--dry-run", *words).replace("\\\n", " ")

    def lacks(self):
        self.make(f"{self.build}/generated/build_tools.h")
        header = (self.build / "generated/build_tools.h").read_text()
        return dict(re.findall(r'BUILD_LACKS_(\w+) "(.+)"', header))

    def compiled(self):
        return re.findall(r"-c (\S+)", (self.folder / "log").read_text())

    def plugins(self):
        return {path.stem for path in self.build.glob("lib/mlpbench/*.so")}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def plugins_in(plan):
    return set(re.findall(r"LINK  \S+/lib/mlpbench/([\w-]+)\.so", plan))


def cards_in(plan):
    return set(re.findall(r"code=sm_(\d+)", plan))


@pytest.mark.parametrize("kind", FOLDERS)
def test_each_layout_of_toolkit_gives_every_part(machine, kind):
    machine.lay_out(kind)
    plan = machine.plan()
    assert machine.lacks() == {} and plugins_in(plan) == EVERY
    assert cards_in(plan) == {"75", "80", "90"}
    assert f"-L{machine.libraries} -lcudart_static" in plan and "stubs" not in plan
    assert f"-rpath,{machine.libraries}:" in plan
    assert f"-DHAVE_NVTX -isystem {machine.headers}" in plan
    assert f"""-DCUPTI_FOLDER='"{machine.libraries}"'""" in plan


def test_a_runtime_that_only_the_linker_finds_leaves_no_flag_empty(machine):
    (machine.libraries / "libcudart_static.a").unlink()
    (machine.libraries / "libcublas.so").unlink()
    assert not re.search(r"-L |rpath,:", machine.plan())


def test_cupti_is_found_among_the_extras(machine):
    extras = machine.folder / "cuda/extras/CUPTI"
    (extras / "include").mkdir(parents=True)
    (machine.headers / "cupti.h").rename(extras / "include/cupti.h")
    assert machine.lacks() == {} and f"-isystem {extras}/include" in machine.plan()


@pytest.mark.parametrize(
    ("variable", "value", "need", "reason"),
    [
        ("MOCK_GCC", "11", "offload", "needs GCC 12 or later with gcc-offload-nvptx: unknown"),
        ("MOCK_MKOFFLOAD", "nowhere", "offload", "gcc-offload-nvptx"),
        ("MOCK_CUDA", "11.5.119", "cuda", "nvcc is 11.5.119 and the least is 11.8"),
        ("MOCK_CUDA", "9.2.88", "cuda", "the least is 11.8"),
        ("MOCK_COMPLAINT", "a.h:1: error: #error -- gcc's `x` $(y) | 5%", "cuda", "gcc's x y 5"),
        ("NVCC", "/no/nvcc", "cuda", "/no/nvcc could not be run"),
    ],
)
def test_what_a_compiler_cannot_build_is_left_out(machine, variable, value, need, reason):
    machine.env[variable] = value
    offloaded = {"openacc", "openmp-target"}
    assert reason in machine.lacks()[need]
    kept = EVERY - offloaded if need == "offload" else ON_CPU | offloaded
    assert plugins_in(machine.plan()) == kept


@pytest.mark.parametrize(
    ("file", "need", "lost"), [("cublas_v2.h", "cublas", {"cublas"}), ("cupti.h", "cupti", set())]
)
def test_a_library_that_the_toolkit_lacks_costs_only_its_users(machine, file, need, lost):
    (machine.headers / file).unlink()
    plan = machine.plan()
    assert list(machine.lacks()) == [need] and plugins_in(plan) == EVERY - lost
    assert ("engine_gpu.cu" in plan) == (need != "cublas")


def test_the_least_cuda_builds_all_but_the_cluster(machine):
    machine.env["MOCK_CUDA"] = "11.8.89"
    plan = machine.plan()
    assert machine.lacks() == {} and "libcupti.so.11.8" in plan and "it needs CUDA 12.1" in plan


def test_the_compiler_of_an_active_conda_environment_is_not_used(machine):
    machine.env |= {"CC": "x86_64-conda-linux-gnu-cc", "CFLAGS": "-march=nocona", "NVCC": ""}
    plan = machine.plan()
    assert "\ngcc -std=c11" in plan and "conda-linux" not in plan and "nocona" not in plan


@pytest.mark.parametrize(
    ("cards", "archs"),
    [((), ""), ((61,), ""), ((75,), "75"), ((86, 89), "80"), ((120, 75), "75 90")],
)
def test_a_sweep_builds_for_the_cards_that_are_there(machine, cards, archs):
    machine.insert_cards(*cards)
    plan = machine.plan("sweep")
    assert cards_in(plan) == set(archs.split()) and plugins_in(plan) == (EVERY if archs else ON_CPU)


@pytest.mark.parametrize(
    ("words", "archs"),
    [
        (["sweep", "ARGS=--slurm 4"], "75 80 90"),
        (["sweep", "CUDA_ARCHS=86"], "86"),
        (["install", "PREFIX=/nowhere"], "75 80 90"),
        (["bundle"], "75 80 90"),
    ],
)
def test_what_may_run_elsewhere_is_not_narrowed(machine, words, archs):
    assert cards_in(machine.plan(*words)) == set(archs.split())


def test_going_from_a_sweep_to_every_card_and_back_repeats_no_work(machine):
    printed = machine.make("sweep")
    assert re.search(r"Left out cublas, .*wmma: .*a card; `make` builds for every card", printed)
    assert machine.plugins() == ON_CPU
    first = set(machine.compiled())
    machine.make()
    assert machine.plugins() == EVERY
    assert first.intersection(machine.compiled()) == {"variants/common/unavailable.c"}
    machine.make("sweep")
    assert machine.plugins() == EVERY and machine.compiled() == []
    machine.make("CUDA_ARCHS=")
    assert machine.plugins() == ON_CPU
    machine.make()
    assert machine.plugins() == EVERY and set(machine.compiled()) <= first


CARD_CHECK = r"""
#include "common/device.cuh"
static int capability;
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int) {
    *value = which == cudaDevAttrComputeCapabilityMajor ? capability / 10 : capability % 10;
    return cudaSuccess;
}
const char *cudaGetErrorString(cudaError_t) { return ""; }
static int decline(const char *format, ...) { return puts(format), 1; }
int main(int, char **words) {
    mlpbench_services services = {};
    services.decline = decline;
    capability = atoi(words[1]);
    return device_check_card(&services, 0);
}
"""


@pytest.mark.parametrize(
    ("built", "takes"),
    [
        ("750,800,900", [75, 80, 86, 90, 100, 120]),
        ("750", [75]),
        ("800", [80, 86]),
        ("900", [90, 100, 120]),
        ("860,1200", [86, 120]),
        ("900,1200", [90, 120]),
    ],
)
def test_a_narrow_build_declines_the_cards_that_it_was_not_made_for(tmp_path, built, takes):
    extras = (BUILD / "generated/extras.flags").read_text()
    record = re.search(r"-DHAVE_NVTX((?: -isystem \S+)*)", extras)
    if not record or not shutil.which("g++"):
        pytest.skip("needs the CUDA toolkit's headers")
    flags = [*record[1].split(), "-Iharness/include", "-Ivariants", f"-D__CUDA_ARCH_LIST__={built}"]
    command = ["g++", "-xc++", "-", *flags, "-o", tmp_path / "check"]
    subprocess.run(command, input=CARD_CHECK, text=True, cwd=ROOT, check=True)

    def reason(card, **env):
        command = [tmp_path / "check", str(card)]
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout

    reasons = {card: reason(card) for card in (75, 80, 86, 90, 100, 120)}
    assert [card for card, text in reasons.items() if not text] == takes
    assert all("`make` builds for every card" in text for text in reasons.values() if text)
    assert "7.5 is the least" in reason(70) and not reason(120, CUDA_FORCE_PTX_JIT="1")
