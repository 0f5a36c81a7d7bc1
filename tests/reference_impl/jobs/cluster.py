"""Enough of Slurm for submitit and for skillrun. A job really runs, and a test may script what Slurm says of it."""

import os
import sys

SLURM = '[jobs]\nbackend = "slurm"\nslurm = {partition = "gpu"}'

_SHARED = 'cd "$(dirname "$0")"; basename "$0" >> calls\n'
_NEXT_ANSWER = """
answer=$(head -n 1 "$0.answers" 2> /dev/null)
[ -n "$answer" ] && tail -n +2 "$0.answers" > rest && mv rest "$0.answers"
"""
_PROGRAMS = {
    "sbatch": 'cp "$1" $$.sh; ./launch $$; echo Submitted batch job $$',
    "squeue": _NEXT_ANSWER
    + """
        for last; do job=${last#--jobs=}; done
        await_end() { while [ "$(cat $job.state)" = RUNNING ]; do sleep 0.05; done; }
        case $answer in
            AFTER_ONE_RUN) await_end; echo COMPLETING ;;
            RUN_AGAIN) ./launch $job; await_end; echo COMPLETING ;;
            FORGOTTEN) echo "slurm_load_jobs error: Invalid job id specified" >&2; exit 1 ;;
            UNREACHABLE) echo "slurm_load_jobs error: Unable to contact slurm controller" >&2; exit 1 ;;
            "") cat $job.state ;;
            *) echo $answer ;;
        esac
    """,
    "sacct": _NEXT_ANSWER + 'echo "$answer"',
    "scancel": """
        echo $1 >> cancelled
        if [ "$(cat $1.state)" = RUNNING ]; then kill -9 -$(cat $1.pid); echo CANCELLED > $1.state; fi
    """,
}
_LAUNCH = """
import os, pathlib, re, subprocess, sys
job = sys.argv[1]
script = pathlib.Path(f"{job}.sh").read_text()
out, err = (open(re.search(f"--{name}=(.*)", script)[1].replace("%j", job), "a") for name in ("output", "error"))
env = {**os.environ, "SLURM_JOB_ID": job, "SLURM_PROCID": "0", "SLURM_NTASKS": "1"}
pathlib.Path(f"{job}.state").write_text("RUNNING")
line = f"if bash {job}.sh; then echo COMPLETED; else echo FAILED; fi > {job}.end; mv {job}.end {job}.state"
running = subprocess.Popen(["sh", "-c", line], env=env, stdout=out, stderr=err, start_new_session=True)
pathlib.Path(f"{job}.pid").write_text(str(running.pid))
"""
_SRUN = """
import os, sys
for descriptor, option in ((1, "--output"), (2, "--error")):
    path = sys.argv[sys.argv.index(option) + 1].replace("%j", os.environ["SLURM_JOB_ID"]).replace("%t", "0")
    os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
os.execv(sys.executable, [sys.executable, *sys.argv[sys.argv.index("-u"):]])
"""


class Cluster:
    def __init__(self, folder, monkeypatch):
        self._folder = folder
        folder.mkdir()
        programs = {name: f"#!/bin/sh\n{_SHARED}{code}\n" for name, code in _PROGRAMS.items()}
        programs |= {name: f"#!{sys.executable} -S\n{code}" for name, code in (("launch", _LAUNCH), ("srun", _SRUN))}
        for name, code in programs.items():
            (folder / name).write_text(code)
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def script(self, **answers):
        """What `squeue` or `sacct` says, call by call. After that, `squeue` tells the truth and `sacct` is empty."""
        for program, lines in answers.items():
            (self._folder / f"{program}.answers").write_text("".join(f"{line}\n" for line in lines))

    def calls(self, *programs):
        return [name for name in (self._folder / "calls").read_text().split() if name in programs]

    def cancelled(self):
        return (self._folder / "cancelled").read_text().split() if self.calls("scancel") else []
