"""`nox` lints and tests in the current environment. `nox -l` lists the other sessions."""

import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

ROOT = Path(__file__).resolve().parent
USE_MYOPS = "from myops import ops; assert ops.scale_shift(1., 2.) == 4"

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "tests"]


def run_module(session: nox.Session, *arguments: str) -> None:
    session.run(sys.executable, "-m", *arguments)


def run_script(session: nox.Session, name: str, *arguments: str) -> None:
    session.run(str(Path(sysconfig.get_path("scripts"), name)), *arguments)


def build_every_isa(session: nox.Session) -> None:
    session.run(sys.executable, "-m", "opgen", "build", env={"OPGEN_BUILD_ISAS": "all"})


def cython_files(folder: str) -> list[str]:
    paths = sorted((ROOT / folder).rglob("*"))
    return [str(p.relative_to(ROOT)) for p in paths if p.suffix in (".pyx", ".pxd")]


@nox.session
def lint(session: nox.Session) -> None:
    """Style, types, the layers of imports, and whether generated/ matches the specs."""
    run_module(session, "ruff", "check", ".")
    run_module(session, "ruff", "format", "--check", ".")
    with ThreadPoolExecutor(1) as beside:
        types = beside.submit(run_module, session, "mypy")
        run_script(session, "cython-lint", *cython_files("opgen"))
        # All would take minutes, so `slow` has those. A line is as long as a spec's names make it.
        run_script(session, "cython-lint", *cython_files("generated")[::8], "--ignore", "E501")
        types.result()
    run_script(session, "lint-imports")
    run_module(session, "opgen", "build", "--check")


@nox.session
def tests(session: nox.Session) -> None:
    """The hand-written tests and a sample of the generated. Arguments after `--` go to pytest."""
    run_module(session, "opgen", "build")
    session.env["OPGEN_TEST_SAMPLE"] = "1"
    run_module(session, "pytest", "-n", "auto", *session.posargs)


@nox.session
def slow(session: nox.Session) -> None:
    """The tests that take too long for CI."""
    run_module(session, "opgen", "build")
    run_script(session, "cython-lint", *cython_files("generated"), "--ignore", "E501")
    run_module(session, "pytest", "-n", "auto", "-m", "slow", *session.posargs)


@nox.session
def matrix(session: nox.Session) -> None:
    """Every generated case on every ISA. Arguments after `--` replace generated/tests."""
    build_every_isa(session)
    session.env["OPGEN_TEST_FULL"] = "1"
    run_module(session, "pytest", "-n", "auto", *(session.posargs or ["generated/tests"]))


@nox.session
def sweep(session: nox.Session) -> None:
    """Each vector maths function on all 2^32 float32 inputs."""
    run_module(session, "tools.sweep_float32", *session.posargs)


@nox.session
def sanitize(session: nox.Session) -> None:
    """The suites under AddressSanitizer and UBSan. Arguments after `--` name ops."""
    run_module(session, "opgen", "build")
    run_module(session, "tools.platforms", "sanitize", *session.posargs)


@nox.session
def same_bits(session: nox.Session) -> None:
    """Compare results across threads, ISAs, gcc, clang and emulated CPUs."""
    build_every_isa(session)
    run_module(session, "tools.platforms", "same-bits", *session.posargs)


@nox.session
def versions(session: nox.Session) -> None:
    """Build and test with the other Pythons, and with the oldest dependencies."""
    run_module(session, "opgen", "build")
    run_module(session, "tools.platforms", "versions", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz the parsers, which needs `pip install atheris`. `-- --help` lists the options."""
    run_module(session, "tools.fuzz", *session.posargs)


@nox.session
def benchmark(session: nox.Session) -> None:
    """Time the ops beside their peers. `-- --help` lists the filters."""
    run_module(session, "opgen", "build")
    run_module(session, "benchmarks", *session.posargs)


@nox.session
def mutation(session: nox.Session) -> None:
    """Mutate every spec and plant faults in the runtime, and see that the suites fail."""
    run_module(session, "opgen", "build")
    run_module(session, "tools.mutation", *session.posargs)


@nox.session
def judges(session: nox.Session) -> None:
    """Put faulty and honest kernels before four judges, and write docs/judges.md."""
    run_module(session, "tools.judges", *session.posargs)


@nox.session
def peer_table(session: nox.Session) -> None:
    """Run conformance on NumPy and torch, and write docs/peers.md."""
    published = ["--max-size=1100", "--uncapped=linspace", "--uncapped=sum"]
    run_module(session, "tools.peer_table", *(session.posargs or published))


@nox.session(venv_backend="venv")
@nox.parametrize("way", ["editable", "sdist", "git"], ids=["editable", "sdist", "git"])
def install(session: nox.Session, way: str) -> None:
    """Install into a fresh environment, then use the ops and a new project from elsewhere."""
    with tempfile.TemporaryDirectory() as scratch:
        if way == "editable":
            session.install("-e", ".")
        elif way == "git":
            session.install(f"git+{ROOT.as_uri()}")
        else:
            # With no options, this makes the sdist and then the wheel from it.
            session.run(sys.executable, "-m", "build", "--outdir", scratch, external=True)
            session.install(*map(str, Path(scratch).glob("*.whl")))
        with session.chdir(scratch):
            session.run("python", str(ROOT / "tests" / "build" / "use_install.py"))
            session.run("opgen", "init", "myops")
            session.install("./myops")
        with session.chdir(session.create_tmp()):
            session.run("python", "-c", USE_MYOPS)
        if way == "sdist":
            with session.chdir(scratch):
                hand_out(session)


def hand_out(session: nox.Session) -> None:
    """The steps of "Handing a wheel out" in docs/building.md, beside myops/ and opgen's wheel."""
    session.install("auditwheel", "patchelf")
    every_isa = {"OPGEN_BUILD_ISAS": "all"}
    session.run("pip", "wheel", "--no-build-isolation", "-w", "dist", "./myops", env=every_isa)
    plain = [*Path().glob("opgen-*.whl"), *Path("dist").glob("myops-*.whl")]
    session.run("auditwheel", "repair", *map(str, plain))
    tagged = sorted(map(str, Path("wheelhouse").glob("*manylinux*.whl")))
    if len(tagged) != len(plain):
        session.error(f"expected {len(plain)} manylinux wheels, got {tagged}")
    session.run("python", "-m", "venv", "empty")
    session.run("empty/bin/pip", "install", *tagged, external=True)
    session.run("empty/bin/python", "-I", "-c", USE_MYOPS, external=True)
