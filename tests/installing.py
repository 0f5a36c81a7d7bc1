"""The package as users get it: built from the tree, and installed somewhere else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE_FOLDERS = ("skillspec", "schemas", "conformance", "reference_impl")
_GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")


def run(*command, cwd, check=True, **options):
    # A git hook that runs the tests exports GIT_DIR, which would aim git at the wrong repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON", "PYTEST"))}
    env.update(options.pop("env", {}))
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def git(*args, cwd, **options):
    return run(*_GIT, *args, cwd=cwd, **options)


def copy_as_repository(target):
    """The working tree, committed to a new repository, so that uncommitted work is tested too."""
    junk = (".git", ".venv*", ".*_cache", ".hypothesis", "__pycache__", "*.egg-info", "build", "dist", "mutants")
    shutil.copytree(ROOT, target, symlinks=True, ignore=shutil.ignore_patterns(*junk))
    git("init", "-q", cwd=target)
    git("add", "-A", cwd=target)
    git("commit", "-qm", "Snapshot", cwd=target)
    return target


def build_wheel(repository, folder):
    """Through an sdist, as a release is built."""
    run(sys.executable, "-m", "build", "--outdir", folder, repository, cwd=folder)
    return next(folder.glob("*.whl"))


def install(requirement, folder, *others):
    """A new environment with this in it. Returns its folder of commands."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env", cwd=folder)
    commands = folder / "env" / "bin"
    run(sys.executable, "-m", "pip", "--python", commands / "python", "install", "-q", requirement, *others, cwd=folder)
    return commands
